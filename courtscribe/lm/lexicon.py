"""Relative word frequencies, by whole word and by prefix."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import accumulate


class Lexicon:
    def __init__(self, counts: Mapping[str, float]) -> None:
        self.counts = counts
        self._words = sorted(counts)
        self._total = sum(counts.values()) or 1.0
        self._cumulative = [0.0, *accumulate(map(counts.__getitem__, self._words))]
        self.get_prefix_frequency = lru_cache(maxsize=2**16)(self._compute_prefix_frequency)

    def get_frequency(self, word: str) -> float:
        return self.counts.get(word, 0.0) / self._total

    def _compute_prefix_frequency(self, prefix: str) -> float:
        """The total frequency of the words that start with `prefix` and are longer than it."""
        start = bisect_right(self._words, prefix)
        end = bisect_left(self._words, prefix + "\U0010ffff", start)
        return (self._cumulative[end] - self._cumulative[start]) / self._total


@cache
def load_english_lexicon() -> Lexicon:
    import wordfreq

    return Lexicon(wordfreq.get_frequency_dict("en"))
