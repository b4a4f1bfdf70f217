"""Finding a version 1 seal, which stores words, their context and their times."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from courtscribe.runtime.files import read_versioned_json
from courtscribe.text.normalise import normalise_word
from courtscribe.text.numbers import NUMBER_WORDS
from courtscribe.transcript.model import Turn

VERSION = 1
TokenIndex = tuple[int, int]
"""A turn's index, and the index of a whitespace-separated token in that turn."""
_CONTEXT_WORD_COUNT = 8
_MIN_SIMILARITY = 70
_NUMERIC_WORDS = NUMBER_WORDS | set(
    "oh point minus o'clock dollar dollars cent cents pound pounds penny pence euro euros".split()
)


@dataclass(frozen=True)
class Version1Seal:
    """The redacted `words` and their context, all normalised, with times where available."""

    before: list[str]
    words: list[str]
    after: list[str]
    start: float | None = None
    end: float | None = None


def read_version1_seals(path: Path) -> list[Version1Seal]:
    return read_versioned_json(path, VERSION, "seals", list[Version1Seal])


class WordSequence:
    """A day's normalised words as one flat sequence."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns

    @cached_property
    def _indexed_words(self) -> list[tuple[str, TokenIndex]]:
        return [
            (word, (turn_index, index))
            for turn_index, turn in enumerate(self._turns)
            for index, token in enumerate(turn.text.split())
            for word in normalise_word(token)
        ]

    @cached_property
    def _words(self) -> list[str]:
        return [word for word, _ in self._indexed_words]

    def find_seal(self, seal: Version1Seal) -> list[TokenIndex] | None:
        """Match by time range if it still contains the passage, and otherwise by text."""
        if token_indices := self._find_by_time(seal):
            return token_indices
        words_with_context = [*seal.before, *seal.words, *seal.after]
        starts = [start + len(seal.before) for start in self._find_exact(words_with_context)]
        spans = [range(start, start + len(seal.words)) for start in starts]
        spans = spans or self._find_ignoring_numbers(seal)
        # A corrected transcript may have reworded the passage, or already removed it.
        for middle in (seal.words, []):
            spans = spans or self._find_fuzzy(seal, middle)
        return (
            [self._indexed_words[position][1] for span in spans for position in span]
            if spans
            else None
        )

    def _find_by_time(self, seal: Version1Seal) -> list[TokenIndex]:
        if seal.start is None or seal.end is None:
            return []
        token_indices, matched_words = [], list[str]()
        for turn_index, turn in enumerate(self._turns):
            if (turn.start or 0) <= seal.end and (turn.end or 0) >= seal.start:
                if turn.text and not turn.words:
                    return []
                for index, word in enumerate(turn.words):
                    if seal.start <= (word.start + word.end) / 2 <= seal.end:
                        token_indices.append((turn_index, index))
                        matched_words += normalise_word(word.text)
        has_boundary_words = {seal.words[0], seal.words[-1]} <= set(matched_words)
        return (
            token_indices
            if has_boundary_words and fuzz.ratio(seal.words, matched_words) >= _MIN_SIMILARITY
            else []
        )

    def _find_exact(self, query: list[str]) -> list[int]:
        words = self._words
        starts = (position for position, word in enumerate(words) if [word] == query[:1])
        return [position for position in starts if words[position : position + len(query)] == query]

    def _find_ignoring_numbers(self, seal: Version1Seal) -> list[range]:
        """The same words and context, however each number in them is spelled."""
        query = _collapse_numbers([*seal.before, *seal.words, *seal.after])
        start, stop = len(seal.before), len(seal.before) + len(seal.words)
        inside = [i for i, (_, span) in enumerate(query) if span.start < stop and span.stop > start]
        collapsed = _collapse_numbers(self._words)
        keys, query_keys = ([key for key, _ in entries] for entries in (collapsed, query))
        return [
            range(collapsed[index + inside[0]][1].start, collapsed[index + inside[-1]][1].stop)
            for index in range(len(keys))
            if keys[index : index + len(query_keys)] == query_keys
        ]

    def _find_fuzzy(self, seal: Version1Seal, middle: list[str]) -> list[range]:
        """The range between fuzzy matches of `seal.before` and `seal.after`."""
        query = [*seal.before, *middle, *seal.after]
        alignment = fuzz.partial_ratio_alignment(query, self._words, score_cutoff=_MIN_SIMILARITY)
        if alignment is None or not query:
            return []
        margin = _CONTEXT_WORD_COUNT + len(query) // 3
        low, high = max(0, alignment.dest_start - margin), alignment.dest_end + margin
        blocks = Levenshtein.opcodes(query, self._words[low:high]).as_matching_blocks()
        matched = {
            block.a + offset: low + block.b + offset
            for block in blocks
            for offset in range(block.size)
        }
        before = (
            position + 1
            for query_index, position in matched.items()
            if query_index < len(seal.before)
        )
        after = (
            position
            for query_index, position in matched.items()
            if query_index >= len(seal.before) + len(middle)
        )
        return [range(max(before, default=low), min(after, default=min(high, len(self._words))))]


def _collapse_numbers(words: Sequence[str]) -> list[tuple[str, range]]:
    """Each word with its index range. A run of number words becomes one "#"."""
    collapsed: list[tuple[str, range]] = []
    for index, word in enumerate(words):
        key = "#" if word in _NUMERIC_WORDS else word
        is_continuation = key == "#" and collapsed and collapsed[-1][0] == "#"
        start = collapsed.pop()[1].start if is_continuation else index
        collapsed.append((key, range(start, index + 1)))
    return collapsed
