"""The features of the default ranking, for each passage of a day."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from courtscribe.anomaly.passages import Passage
from courtscribe.lm.lexicon import Lexicon, load_english_lexicon
from courtscribe.text.normalise import normalise_word

FloatArray = NDArray[np.float64]
_NEIGHBOUR_COUNT = 5
_CONTEXT_RADIUS = 10
# Passages this close belong to the same exchange, and are excluded from the `from_case` neighbours.
_EXCHANGE_RADIUS = 10
_SEARCH_RADIUS = 3000
_BLOCK_SIZE = 500
_MAX_FLUENT_SURPRISAL, _SURPRISAL_CAP = 9, 20
_MIN_WORD_FREQUENCY, _COMMON_WORD_FREQUENCY = 3e-7, 1e-3
# Added to each passage's length, so that one rare word does not rank a two-word passage first.
LENGTH_PRIOR_WORDS = 4


@dataclass(frozen=True)
class WordFeatures:
    """Arrays with one value for each written word of the day."""

    novelty: FloatArray
    """Nats by which the word is rarer in the case than in general English."""
    shock: FloatArray
    """The word's surprisal under plain GPT-2 in excess of `_MAX_FLUENT_SURPRISAL`."""
    misspelt: FloatArray
    salience: FloatArray
    """The weight for highlighting the word as an explanation of its passage's score."""

    @classmethod
    def from_passages(
        cls, passages: Sequence[Passage], surprisals: FloatArray, lexicon: Lexicon
    ) -> "WordFeatures":
        normalised_passages = [
            [normalise_word(word) for word in passage.text.split()] for passage in passages
        ]
        day_counts = Counter(
            part for words in normalised_passages for word in words for part in word
        )
        total_word_count = sum(lexicon.counts.values()) + day_counts.total()
        english = load_english_lexicon()
        novelty, misspelt, salience = [], [], []
        for words in normalised_passages:
            passage_counts = Counter(part for word in words for part in word)
            for word in (parts[0] if parts else "" for parts in words):
                count_elsewhere = (
                    lexicon.counts.get(word, 0) + day_counts[word] - passage_counts[word]
                )
                english_frequency = english.get_frequency(word)
                novelty.append(
                    max(
                        0,
                        math.log(
                            (english_frequency * total_word_count + 1) / (count_elsewhere + 1)
                        ),
                    )
                )
                misspelt.append(
                    bool(word) and not count_elsewhere and english_frequency < _MIN_WORD_FREQUENCY
                )
                salience.append(
                    (novelty[-1] + 2 * (not count_elsewhere))
                    * (0 < english_frequency < _COMMON_WORD_FREQUENCY)
                )
        excess_surprisals = (
            np.clip(surprisals, _MAX_FLUENT_SURPRISAL, _SURPRISAL_CAP) - _MAX_FLUENT_SURPRISAL
        )
        return cls(
            np.array(novelty), excess_surprisals, np.array(misspelt, float), np.array(salience)
        )


def compute_passage_features(
    passages: Sequence[Passage],
    word_features: WordFeatures,
    vectors: np.ndarray,
    reference_vectors: np.ndarray,
) -> dict[str, FloatArray]:
    lengths = np.array([passage.span.stop - passage.span.start for passage in passages])
    starts = [passage.span.start for passage in passages]
    features = {
        name: np.add.reduceat(getattr(word_features, name), starts) / (lengths + LENGTH_PRIOR_WORDS)
        for name in ("novelty", "shock", "misspelt")
    }
    # Use one BLAS thread: rounding depends on the thread count, which is lower on a Ray worker.
    with threadpool_limits(1, "blas"):
        blocks = [
            _compute_distances(vectors, reference_vectors, start_index)
            for start_index in range(0, len(vectors), _BLOCK_SIZE)
        ]
    from_case, from_surroundings = np.concatenate(blocks, 1)
    return features | {
        "from_case": from_case,
        "from_surroundings": from_surroundings,
        "length": np.log(lengths),
    }


def _compute_distances(
    vectors: np.ndarray, reference_vectors: np.ndarray, start_index: int
) -> FloatArray:
    """Cosine distances to the nearest neighbours in the case and among the surrounding passages.

    Covers `_BLOCK_SIZE` rows of `vectors`, starting at `start_index`.
    """
    block = vectors[start_index : start_index + _BLOCK_SIZE]
    other_indices = np.arange(
        max(0, start_index - _SEARCH_RADIUS),
        min(len(vectors), start_index + _BLOCK_SIZE + _SEARCH_RADIUS),
    )
    index_gaps = abs(np.arange(start_index, start_index + len(block))[:, None] - other_indices)
    day_similarities = block @ vectors[other_indices].T
    case_similarities = np.hstack(
        [block @ reference_vectors.T, np.where(index_gaps > _EXCHANGE_RADIUS, day_similarities, 0)]
    )
    context_similarities = np.where(
        (index_gaps > 0) & (index_gaps <= _CONTEXT_RADIUS), day_similarities, 0
    )
    return 1 - np.array(
        [
            _compute_top_k_mean(case_similarities, _NEIGHBOUR_COUNT),
            _compute_top_k_mean(context_similarities, 3),
        ]
    )


def _compute_top_k_mean(similarities: np.ndarray, k: int) -> FloatArray:
    k = min(k, similarities.shape[1])
    return np.asarray(np.partition(similarities, -k, 1)[:, -k:].mean(1))
