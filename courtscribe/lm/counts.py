"""Counting n-grams, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from courtscribe.lm.model import END, START, UNKNOWN

IntArray = NDArray[np.int64]


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = [UNKNOWN, START, END, *sorted(set(words) - {UNKNOWN, START, END})]
        self.ids = {word: index for index, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)


@dataclass(frozen=True)
class NgramCounts:
    """The n-grams of one order. `context` and `suffix` index the order below."""

    context: IntArray
    """The n-gram without its last word."""
    suffix: IntArray
    """The n-gram without its first word."""
    word: IntArray
    count: IntArray
    initial_count: IntArray
    """The number of occurrences at the start of a sequence."""


def count_ngrams(
    turns: Iterable[Sequence[str]],
    vocabulary: Vocabulary,
    order: int,
    terms: Iterable[Sequence[str]] = (),
) -> list[NgramCounts]:
    """Count orders 1 to `order`. Each of `terms` is counted without START and END markers."""
    sequences = [*([START, *turn, END] for turn in turns), *terms]
    tokens = np.array([vocabulary.ids[word] for words in sequences for word in words], np.int64)
    lengths = np.array([len(words) for words in sequences], np.int64)
    position = np.arange(len(tokens)) - np.repeat(lengths.cumsum() - lengths, lengths)

    vocabulary_size = len(vocabulary)
    root_indices = np.zeros(vocabulary_size, np.int64)
    counts, initial_counts = (
        np.bincount(ids, minlength=vocabulary_size) for ids in (tokens, tokens[position == 0])
    )
    counts[vocabulary.ids[START]] = initial_counts[vocabulary.ids[START]] = 0
    orders = [
        NgramCounts(root_indices, root_indices, np.arange(vocabulary_size), counts, initial_counts)
    ]
    # The id of the n-gram of the previous order that ends at each token.
    ngram_ids = tokens
    for length in range(2, order + 1):
        end_indices = np.flatnonzero(position >= length - 1)
        keys, inverse, counts = np.unique(
            ngram_ids[end_indices - 1] * vocabulary_size + tokens[end_indices],
            return_inverse=True,
            return_counts=True,
        )
        suffix = np.empty_like(keys)
        suffix[inverse] = ngram_ids[end_indices]
        initial_counts = np.bincount(
            inverse[position[end_indices] == length - 1], minlength=len(keys)
        )
        orders.append(
            NgramCounts(
                keys // vocabulary_size, suffix, keys % vocabulary_size, counts, initial_counts
            )
        )
        ngram_ids = np.zeros_like(tokens)
        ngram_ids[end_indices] = inverse
    return orders
