"""Keeping the hypotheses that lost, for a reporter to choose from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from courtscribe.text.alignment import align_words
from courtscribe.text.normalise import normalise
from courtscribe.text.polarity import is_reversal
from courtscribe.transcript.tokens import Alternative, Word
from courtscribe.transcript.words import get_texts, normalise_words

UNSETTLED_PROBABILITY = 0.15

_MAX_ALTERNATIVES = 4
_MAX_SPAN_WORDS = 5
_TIME_TOLERANCE = 0.3
_get_probability = attrgetter("probability")


def add_alternative(
    words: list[Word], span: slice, other: Sequence[Word], probability: float
) -> None:
    """Record `other` for `words[span]`. If either is empty, both take in an adjacent word."""
    start, stop, texts = span.start, span.stop, get_texts(other)
    if start == stop or not other:
        if start:
            start, texts = start - 1, [words[start - 1].text, *texts]
        elif stop < len(words):
            stop, texts = stop + 1, [*texts, words[stop].text]
        else:
            return
    replaces = " ".join(normalise_words(words[start:stop]))
    added = Alternative(" ".join(texts), replaces, probability)
    if max(stop - start, len(texts)) <= _MAX_SPAN_WORDS and _get_key(added)[0] != replaces:
        ascending = sorted((*words[start].alternatives, added), key=_get_probability)
        distinct = {_get_key(alternative): alternative for alternative in ascending}
        best = sorted(distinct.values(), key=_get_probability, reverse=True)[:_MAX_ALTERNATIVES]
        words[start] = replace(words[start], alternatives=tuple(best))


def attach_alternatives(
    words: list[Word], comparisons: Iterable[tuple[list[Word], list[Word], float]]
) -> list[Word]:
    """Each comparison is a search's best hypothesis so far, a worse one, and the gap in nats."""
    for winner, loser, margin in comparisons:
        for region in align_words(get_texts(winner), get_texts(loser)):
            # `winner` may have been pruned later, and its last word may be incomplete.
            span = None if region.is_equal else _find_span(words, winner, region.first)
            if span is not None:
                add_alternative(words, span, loser[region.second], 1 / (1 + math.exp(margin)))
    return words


def get_effective_confidence(word: Word) -> float:
    """An engine can be confident of each piece of "was", and yet nearly have output "wasn't"."""
    return min([word.confidence, *(1 - other.probability for other in word.alternatives)])


def get_reversal_probability(word: Word) -> float:
    """The total probability of the alternatives that add or drop a negation."""
    return sum(
        other.probability
        for other in word.alternatives
        if is_reversal(normalise(other.text), other.replaces.split())
    )


def is_polarity_unsettled(word: Word) -> bool:
    """Whether a reporter must listen to `word`, since the opposite may have been said."""
    return not word.checked and get_reversal_probability(word) >= UNSETTLED_PROBABILITY


def count_replaced_words(words: Sequence[Word], index: int, alternative: Alternative) -> int:
    """Count the words from `index` that `alternative` replaces; 0 if they no longer match."""
    expected, following = tuple(normalise(alternative.replaces)), words[index : index + 8]
    lengths = range(1, len(following) + 1)
    return next((n for n in lengths if normalise_words(following[:n]) == expected), 0)


def apply_alternative(words: list[Word], index: int, alternative: Alternative) -> list[Word]:
    stop = index + count_replaced_words(words, index, alternative)
    if stop == index:
        return words
    return words[:index] + spread_words(alternative.text, words[index:stop]) + words[stop:]


def spread_words(text: str, replaced: Sequence[Word]) -> list[Word]:
    """The words of `text`, evenly spaced over the time of `replaced`."""
    texts, start = text.split(), replaced[0].start
    step = (replaced[-1].end - start) / max(len(texts), 1)
    confidence = min(word.confidence for word in replaced)
    return [
        Word(part, start + index * step, start + (index + 1) * step, confidence)
        for index, part in enumerate(texts)
    ]


def _find_span(words: list[Word], winner: list[Word], span: slice) -> slice | None:
    """Where `winner[span]` lies in `words`, matched by text and time."""
    if span.start >= len(winner):
        return None
    length = span.stop - span.start
    expected = normalise_words(winner[span.start : span.start + max(length, 1)])
    for index, word in enumerate(words):
        is_near = abs(word.start - winner[span.start].start) < _TIME_TOLERANCE
        if is_near and normalise_words(words[index : index + max(length, 1)]) == expected:
            return slice(index, index + length)
    return None


def _get_key(alternative: Alternative) -> tuple[str, str]:
    return " ".join(normalise(alternative.text)), alternative.replaces
