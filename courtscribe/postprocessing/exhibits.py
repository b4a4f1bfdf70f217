"""Exhibit numbers in the case's own forms, such as "P121" for "pea 121". Digits never change."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from courtscribe.text.numbers import parse_small_number
from courtscribe.text.phonetics import LETTER_NAMES, get_phonetic_key
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.alternatives import add_alternative
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import merge_words

_EXHIBIT = re.compile(r"(?<![\w-])(?![AI] )([A-Z]{1,4})([ -]?)\d{1,4}(\.\d+)?\b")
_NUMBER = re.compile(r"([A-Za-z]{0,4})-?(\d{1,4}(\.\d+)?)")
_MIN_COUNT = 3
_MAX_PREFIX_WORDS = 3
_LABELS = frozenset({"exhibit", "exhibits", "demonstrative", "plaintiff's", "defendant's"})
_LETTERS = {name: letter for letter, name in LETTER_NAMES.items()} | {
    "sea": "c",
    "pea": "p",
    "tea": "t",
    "be": "b",
}
# Before a number these are usually words, as in "we see 121 cases".
_AMBIGUOUS_LETTERS = frozenset("a i see be are you why oh eye cue".split())
_CLEAR_CONFIDENCE = 0.8
_HEARD_PROBABILITY = 0.1


def learn_exhibit_forms(text: str, terms: Sequence[str] = ()) -> dict[str, str]:
    """Prefix -> what separates it from its number. For a decimal number, the key ends in "."."""
    separators = defaultdict[str, Counter[str]](Counter)
    for source, weight in ((text, 1), ("\n".join(terms), _MIN_COUNT)):
        for prefix, separator, fraction in _EXHIBIT.findall(source):
            separators[prefix + fraction[:1]][separator] += weight
    commonest = {key: counts.most_common(1)[0] for key, counts in separators.items()}
    return {key: separator for key, (separator, count) in commonest.items() if count >= _MIN_COUNT}


def format_exhibits(words: Sequence[Word], forms: Mapping[str, str]) -> list[Word]:
    result: list[Word] = []
    for word in words:
        result.append(word)
        for length in range(min(_MAX_PREFIX_WORDS + 1, len(result)), 0, -1) if forms else ():
            previous = result[-length - 1].text if length < len(result) else ""
            if written := _format_exhibit(result[-length:], previous, forms):
                result[-length:] = written
                break
    return result


def _format_exhibit(run: list[Word], previous: str, forms: Mapping[str, str]) -> list[Word]:
    """`run` as an exhibit number, or an empty list if it is none."""
    _, last, trail = split_punctuation(run[-1].text)
    value = parse_small_number(last)
    if not (number := _NUMBER.fullmatch(last if value is None else str(value))):
        return []
    parts = [word.text for word in run[:-1]] + [number[1]] * bool(number[1])
    # A letter before `run` would belong to the prefix too.
    follows_letter = len(previous) == 1 and previous.isupper() and previous not in "AI"
    if follows_letter or not re.fullmatch(r"([^\W\d]+[ -]|(\w\.){2,} )+", " ".join(parts) + " "):
        return []
    parts = re.split("[ -]", " ".join(parts).replace(".", ""))
    is_labelled, decimal_mark = previous.lower() in _LABELS, (number[3] or "")[:1]
    letters = "".join(_read_letters(part, is_labelled or len(parts) > 1) for part in parts)
    prefix = letters.upper() if letters.upper() + decimal_mark in forms else None
    is_doubtful = is_labelled or min(word.confidence for word in run) < _CLEAR_CONFIDENCE
    if prefix is None and value is None and (is_doubtful or parts[-1].isupper()):
        prefix = _find_homophone(parts, forms, decimal_mark)
    if prefix is None:
        return []
    text = f"{prefix}{forms[prefix + decimal_mark]}{number[2]}{trail}"
    *head, tail = text.split()
    if head and len(run) > 1:
        written = [merge_words(run[:-1], head[0]), merge_words(run[-1:], tail)]
    else:
        written = [merge_words(run, part) for part in (*head, tail)]
    add_alternative(written, slice(0, len(written)), run, _HEARD_PROBABILITY)
    return written


def _read_letters(part: str, is_expected: bool) -> str:
    """The letters that `part` spells or names. Anything else gives "?"."""
    key = part.lower()
    if key in _AMBIGUOUS_LETTERS and not is_expected:
        return "?"
    return _LETTERS.get(key) or (key if part.isupper() or len(key) == 1 or "x" in key else "?")


def _find_homophone(parts: list[str], forms: Mapping[str, str], decimal_mark: str) -> str | None:
    """A prefix of several letters whose names sound like `parts`, as "DD" does like "did E"."""
    if all(part.isupper() for part in parts) or (len(parts) == 1 and len(parts[0]) > 4):
        return None
    heard = get_phonetic_key("".join(LETTER_NAMES.get(p.lower(), p.lower()) for p in parts))
    for key in forms:
        prefix = key.rstrip(".")
        names = "".join(LETTER_NAMES.get(letter, "") for letter in prefix.lower())
        if key == prefix + decimal_mark and len(prefix) > 1 and get_phonetic_key(names) == heard:
            return prefix
    return None
