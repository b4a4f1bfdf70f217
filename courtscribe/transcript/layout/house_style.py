"""Which words of an element are printed. The stored transcript keeps every word."""

from itertools import pairwise
from typing import NamedTuple

from courtscribe.text.normalise import FILLERS
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Element, Role, Turn

# Only words that are never doubled on purpose, as "had", "that", "no" and numbers are.
_STUTTERED_WORDS = frozenset(
    "i the a an and we to of in for if but my your our they he she".split()
)
_NON_FINAL_WORDS = frozenset("the a an and but or because if my your our their".split())
_MAX_REPEATED_WORDS = 4
DASHES = "--"


class PrintedWord(NamedTuple):
    text: str
    start: float | None = None
    end: float | None = None
    position: int | None = None
    """Its index among the turn's spoken tokens. None for notes and generated text."""
    token_index: int | None = None
    """Its index among all tokens of its element. None for generated text."""
    spaces: int = 1
    """Before it, unless it starts its line."""


def list_words(element: Element) -> list[PrintedWord]:
    """One word for each token. A turn's untimed words are spread evenly over its time."""
    if not isinstance(element, Turn):
        return [PrintedWord(t.text, token_index=index) for index, t in enumerate(element.tokens)]
    origin, position, words = element.start, 0, []
    duration = max((element.end or 0) - (origin or 0), 0) / max(len(element.spoken_tokens), 1)
    previous_end = origin
    for index, token in enumerate(element.tokens):
        if not token.is_spoken:
            words.append(PrintedWord(token.text, previous_end, previous_end, None, index))
            continue
        start, previous_end = token.start, token.end
        if start is None and origin is not None:
            start, previous_end = origin + position * duration, origin + (position + 1) * duration
        words.append(PrintedWord(token.text, start, previous_end, position, index))
        position += 1
    return words


def apply_house_style(turn: Turn, next_turn: Turn | None, layout: Layout) -> list[PrintedWord]:
    words = list_words(turn)
    if not layout.fillers:
        fillers = {index for index, word in enumerate(words) if _strip_word(word) in FILLERS}
        words = _remove_words(words, fillers)
    if not layout.lawyers_false_starts and turn.role in (Role.LAWYER, Role.JUDGE):
        words = _remove_words(words, _find_false_starts(words))
    if turn.text and _is_interrupted(turn, next_turn):
        words[-1] = words[-1]._replace(text=words[-1].text.rstrip(",.") or ",")
        words.append(PrintedWord(DASHES, turn.end, turn.end))
    return words


def space_sentences(words: list[PrintedWord], layout: Layout) -> list[PrintedWord]:
    if layout.spaces_after_sentence == 1:
        return words
    return words[:1] + [
        word._replace(spaces=layout.spaces_after_sentence)
        if is_sentence_boundary(previous.text, word.text)
        else word
        for previous, word in pairwise(words)
    ]


def is_sentence_boundary(previous: str, following: str) -> bool:
    """False after an abbreviation or an initial, as in "Mr. Lee", "No. 5" and "J. Kay"."""
    if previous[-1].isalnum():
        return False
    # Labels and by-lines have their abbreviations in capitals.
    _, word, ending = split_punctuation(previous.capitalize() if previous.isupper() else previous)
    first = split_punctuation(following)[1][:1]
    is_abbreviation = ending == "." and (
        (len(word) == 1 and word.isalpha()) or (word in ("No", "Nos") and first.isdigit())
    )
    has_stop = not {*".?!"}.isdisjoint(ending)
    return has_stop and not is_abbreviation and (first.isupper() or first.isdigit())


def _is_interrupted(turn: Turn, next_turn: Turn | None) -> bool:
    """Another speaker starts before it ends, and outlasts it, and its sentence is unfinished."""
    if next_turn is None or next_turn.speaker == turn.speaker or turn.end is None:
        return False
    if not (next_turn.start or 0) < turn.end < (next_turn.end or 0):
        return False
    last = turn.tokens[-1].text
    # Engines put a full stop after any last word.
    return last[-1].isalnum() or last.endswith(",") or last.removesuffix(".") in _NON_FINAL_WORDS


def _strip_word(word: PrintedWord) -> str:
    """An upper-case word keeps its case, since "UM" and "ER" are abbreviations."""
    return word.text.strip(",.").lower() if not word.text.isupper() else word.text.strip(",")


def _find_false_starts(words: list[PrintedWord]) -> set[int]:
    """Such as "the the", "did -- did" and "wh- what"."""
    indices: set[int] = set()
    for index, word in enumerate(words[:-1]):
        text, following = word.text.rstrip(",").lower(), words[index + 1].text.lower()
        is_repeated = text == following and text in _STUTTERED_WORDS and word.text != "A"
        is_fragment = text.endswith("-") and text[:-1].isalpha() and following.startswith(text[:-1])
        if is_repeated or is_fragment:
            indices.add(index)
        elif word.text == DASHES:
            for length in range(min(index, _MAX_REPEATED_WORDS), 0, -1):
                sides = (words[index - length : index], words[index + 1 : index + 1 + length])
                before, after = ([_strip_word(other).lower() for other in side] for side in sides)
                if before == after:
                    indices.update(range(index - length, index + 1))
                    break
    return indices


def _remove_words(words: list[PrintedWord], indices: set[int]) -> list[PrintedWord]:
    """A removed word passes on its capital and its full stop. A turn is never emptied."""
    kept: list[PrintedWord] = []
    needs_capital = False
    for index, word in enumerate(words):
        if index not in indices:
            text = word.text[0].upper() + word.text[1:] if needs_capital else word.text
            kept.append(word._replace(text=text))
            needs_capital = False
        elif not kept or kept[-1].text.endswith((".", "?")):
            needs_capital |= word.text[0].isupper()
        elif word.text.endswith("."):
            kept[-1] = kept[-1]._replace(text=kept[-1].text.rstrip(",") + ".")
    return kept or words
