"""Operations on sequences of timed words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from courtscribe.text.normalise import normalise
from courtscribe.transcript.tokens import Word


def get_texts(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words]


def normalise_words(words: Iterable[Word]) -> tuple[str, ...]:
    return tuple(normalise(" ".join(get_texts(words))))


def merge_words(words: Sequence[Word], text: str) -> Word:
    confidence = min(word.confidence for word in words)
    return Word(text, words[0].start, words[-1].end, confidence, words[0].alternatives)


def make_times_monotonic(words: list[Word]) -> list[Word]:
    """Two engines' timestamps differ by a few frames."""
    ordered: list[Word] = []
    for word in words:
        start = max(word.start, ordered[-1].start) if ordered else word.start
        ordered.append(replace(word, start=start, end=max(word.end, start)))
    return ordered
