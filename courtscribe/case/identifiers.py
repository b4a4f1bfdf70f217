"""Finding the identifiers that Federal Rule of Civil Procedure 5.2(a) keeps out of a filing."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from courtscribe.text.numbers import CARDINAL_WORDS
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.model import Turn, TurnKind
from courtscribe.transcript.tokens import Token

MINOR_NAME = "a minor's name"
_MONTH = (
    "(?:Jan(?:uary|\\.)?|Feb(?:ruary|\\.)?|March|April|May|June|July|Aug(?:ust|\\.)?"
    "|Sept?(?:ember|\\.)?|Oct(?:ober|\\.)?|Nov(?:ember|\\.)?|Dec(?:ember|\\.)?)"
)
_DAY = r"(?:\d\d?(?:st|nd|rd|th)?|(?:twenty|thirty)?[ -]?[a-z]*(?:first|second|third|th))\b"
# The rule allows the year, so it is matched only where it is part of the same word.
_DATE = re.compile(
    rf"\b{_MONTH} (?:the )?{_DAY}|\b{_DAY} (?:of )?{_MONTH}"
    r"|\b\d{1,4}[/.-]\d\d?[/.-]\d{1,4}\b"
)
_NUMBER_WORD = "|".join(sorted({*CARDINAL_WORDS, "oh"}, key=len, reverse=True))
_NUMBER_PART = rf"(?:[A-Z]{{0,4}}\d+[A-Z]{{0,4}}|(?i:{_NUMBER_WORD}))\b"
_NUMBER = re.compile(
    rf"(?<![\w$.,]){_NUMBER_PART}(?:(?:-|,? (?:-- |dash,? )?){_NUMBER_PART})*+(?![.,]\d)"
)
_TAX_NUMBER_FORM = re.compile(r"\d{3}-\d\d-\d{4}|\d\d-\d{7}")
_PERMITTED_DIGIT_COUNT = 4
_NUMBER_CUES = {
    "a social-security or taxpayer number": re.compile(
        r"\b(social[ -]security|your social|SSN|I?TIN|EIN|tax(payer)?[ -](ID|identification|number)"
        r"|employer identification)\b",
        re.I,
    ),
    "an account number": re.compile(
        r"\b((account|card|loan|routing) (numbers?|no\.)|IBAN|account,? (?=\d)|(credit|debit) card"
        r"|(bank|checking|savings|brokerage) account|number (of|on) (that|the|your) account)",
        re.I,
    ),
}
_BIRTH_CUE = re.compile(r"\b(born|birth|birthday|birthdate|DOB|D\.O\.B)\b", re.I)
_AGE_WORDS = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven)teen"
)
_AGE = rf"(?<![\w-])(?:1[0-7]|[1-9]|{_AGE_WORDS})"
_MINOR_CUE = re.compile(
    rf"{_AGE}[ -](?:years?|months?)[ -]old|\baged? {_AGE}\b|\b(?:who|s?he)(?: is|'s) {_AGE}(?=[.,])"
    rf"|\bhow old (?:is|are) [^.?]{{1,40}}\? {_AGE}\b"
    r"|\b(?:a|the) (?:minor|juvenile)(?=[.,?]| named)|\bminor (?:child|children|son|daughter)\b",
    re.I,
)
_NAME = r"[A-Z][a-z][\w-]+(?: [A-Z][a-z][\w-]+){0,2}"
_CHILD_NAME = re.compile(
    r"\b(?:(?:step|grand)?(?:son|daughter|child)|boy|girl|baby|niece|nephew|brother|sister|minor"
    rf"|juvenile|old|old is|named|name is|name's),? ({_NAME})"
    rf"|({_NAME}),? (?:who )?(?:is |aged? |an? )(?:only |just )?(?:{_AGE}\b|(?:a )?minor\b)"
)
_ASKS_NAME = re.compile(r"^(?=.*\bnames?\b).*\b(?:son|daughter|child|children|minor)\b")
_NOT_NAMES = frozenset(
    "He She They There That This What Which Who Yes Mine The His Her Our One".split()
)
# A cue counts this many characters before an identifier.
_CUE_DISTANCE = 120


class Identifier(NamedTuple):
    kind: str
    turn: Turn
    tokens: Sequence[Token]


def find_identifiers(turns: Sequence[Turn]) -> Iterator[Identifier]:
    """A cue may be in the turn itself, or in the question that it answers."""
    question = ""
    for index, turn in enumerate(turns):
        previous = turns[index - 1].text if index else ""
        # An objection may stand between a question and its answer.
        prompt = question if turn.kind is TurnKind.ANSWER else previous * previous.endswith("?")
        question = turn.text if turn.kind is TurnKind.QUESTION else question
        nearby = " ".join(each.text for each in turns[max(index - 2, 0) : index + 3])
        spans = _find_spans(turn.text, prompt[-_CUE_DISTANCE:], nearby)
        for kind, start, stop in sorted(spans, key=lambda span: span[1]):
            ends = accumulate(len(word) + 1 for word in turn.text.split(" "))
            tokens = [
                token
                for token, end in zip(turn.spoken_tokens, ends, strict=True)
                if start < end - 1 and end - 1 - len(token.text) < stop
            ]
            yield Identifier(kind, turn, tokens)


def find_name_tokens(turns: Sequence[Turn], name: Sequence[Token]) -> list[Token]:
    """Each spoken token that is one of the words of `name`, with its capital."""

    def get_word(token: Token) -> str:
        return split_punctuation(token.text)[1].removesuffix("'s")

    words = set(map(get_word, name))
    return [token for turn in turns for token in turn.spoken_tokens if get_word(token) in words]


def _find_spans(text: str, prompt: str, nearby: str) -> Iterator[tuple[str, int, int]]:
    def get_context(start: int) -> str:
        return f"{prompt} {text[max(start - _CUE_DISTANCE, 0) : start + 1]}"

    for match in _NUMBER.finditer(text):
        if _count_digits(match[0]) > _PERMITTED_DIGIT_COUNT:
            kinds = [k for k, cue in _NUMBER_CUES.items() if cue.search(get_context(match.start()))]
            if kinds or _TAX_NUMBER_FORM.search(match[0]):
                yield (kinds or list(_NUMBER_CUES))[0], *match.span()
    for match in _DATE.finditer(text) if _BIRTH_CUE.search(f"{prompt} {text}") else ():
        if _BIRTH_CUE.search(get_context(match.start()) + text[match.end() : match.end() + 30]):
            yield "a birth date", *match.span()
    spans = [match.span(match.lastindex or 0) for match in _CHILD_NAME.finditer(text)]
    if _ASKS_NAME.search(prompt) and (answer := re.match(_NAME, text)):
        spans.append(answer.span())
    for start, stop in dict.fromkeys(spans) if spans and _MINOR_CUE.search(nearby) else ():
        if text[start:stop].split()[0] not in _NOT_NAMES:
            yield MINOR_NAME, start, stop


def _count_digits(number: str) -> int:
    """An amount such as "two hundred thousand" is no identifier, so it counts as none."""
    if re.search(r"hundred|thousand|illion", number, re.I):
        return 0
    return len(re.findall(rf"\d|\b(?:{_NUMBER_WORD})\b", number, re.I))
