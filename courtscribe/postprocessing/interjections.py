"""Ordering a short turn inside another speaker's turn that did not pause for it."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.model import Turn

# The outer turn splits at a sentence end this near the interjection, if it then lasts this long.
_MAX_DISTANCE_SECONDS = 1.0


def interleave_turns(turns: Iterable[Turn]) -> list[Turn]:
    """A "Yes." between two questions belongs to the first, and must not come after both."""
    pending = sorted(turns, key=_get_start, reverse=True)
    ordered: list[Turn] = []
    while pending:
        turn = pending.pop()
        if ordered and turn.words and (split_index := _find_sentence_end(ordered[-1], turn)):
            outer_turn = ordered.pop()
            before = outer_turn.slice_words(0, split_index)
            after = outer_turn.slice_words(split_index, None)
            resume_time = max(_get_start(after), _get_start(turn) + 0.01)
            tokens = (structs.replace(after.tokens[0], starts_paragraph=False), *after.tokens[1:])
            ordered.append(replace(before, start=_get_start(outer_turn)))
            pending.append(replace(after, tokens=tokens, start=resume_time, end=outer_turn.end))
            pending.sort(key=_get_start, reverse=True)
        ordered.append(turn)
    return ordered


def _find_sentence_end(outer_turn: Turn, interjection: Turn) -> int | None:
    if (
        not outer_turn.words
        or outer_turn.words[-1].end < interjection.words[-1].end + _MAX_DISTANCE_SECONDS
    ):
        return None
    ends = [
        (abs(word.end - interjection.words[0].start), index)
        for index, word in enumerate(outer_turn.words[:-1], 1)
        if set(split_punctuation(word.text)[2]) & set(".?")
    ]
    distance, index = min(ends, default=(_MAX_DISTANCE_SECONDS, None))
    return index if distance < _MAX_DISTANCE_SECONDS else None


def _get_start(turn: Turn) -> float:
    return turn.start or 0.0
