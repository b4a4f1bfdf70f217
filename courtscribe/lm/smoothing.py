"""From counts to probabilities: modified Kneser-Ney, and the paper's linear back-off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from courtscribe.lm.counts import IntArray, NgramCounts

FloatArray = NDArray[np.float64]

# For text too small to estimate discounts from; the same as lmplz's --discount_fallback.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


@dataclass(frozen=True)
class Estimate:
    """One order of a back-off model."""

    probability: FloatArray
    """The probability of each n-gram's last word, given its context."""
    backoff: FloatArray
    """For each context, the weight on the order below for words not seen there."""


def estimate_kneser_ney(orders: list[NgramCounts]) -> list[Estimate]:
    """Interpolated modified Kneser-Ney, after Chen and Goodman."""
    lower = _build_uniform_distribution(orders)
    estimates = []
    for ngrams, higher_order in zip(orders, [*orders[1:], None], strict=True):
        counts = ngrams.count
        if higher_order is not None:
            left_contexts = np.bincount(higher_order.suffix, minlength=len(counts))
            counts = left_contexts + ngrams.initial_count
        discounts = _estimate_discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(ngrams.context, counts, len(lower))
        discounted_mass = np.bincount(ngrams.context, discounts, len(lower))
        backoff = np.where(totals > 0, discounted_mass / np.maximum(totals, 1), 1)
        discounted = (counts - discounts) / np.maximum(totals, 1)[ngrams.context]
        lower = discounted + backoff[ngrams.context] * lower[ngrams.suffix]
        estimates.append(Estimate(lower, backoff))
    return estimates


def estimate_linear_backoff(orders: list[NgramCounts]) -> list[Estimate]:
    """Seen words share 1 - λ by their counts, and unseen ones share λ by the order below.

    λ is the leaving-one-out estimate: the fraction of the order's tokens that occur once.
    """
    lower = _build_uniform_distribution(orders)
    estimates = []
    for ngrams in orders:
        is_seen = ngrams.count > 0
        discount = np.clip((ngrams.count == 1).sum() / max(int(ngrams.count.sum()), 1), 0.01, 0.99)
        totals = np.bincount(ngrams.context, ngrams.count, len(lower))
        seen_mass = np.bincount(ngrams.context, lower[ngrams.suffix] * is_seen, len(lower))
        backoff = np.where(totals > 0, discount / (1 - seen_mass), 1)
        discounted = (1 - discount) * ngrams.count / np.maximum(totals, 1)[ngrams.context]
        lower = np.where(is_seen, discounted, backoff[ngrams.context] * lower[ngrams.suffix])
        estimates.append(Estimate(lower, backoff))
    return estimates


SMOOTHINGS: dict[str, Callable[[list[NgramCounts]], list[Estimate]]] = {
    "kneser-ney": estimate_kneser_ney,
    "linear": estimate_linear_backoff,
}


def _build_uniform_distribution(orders: list[NgramCounts]) -> FloatArray:
    """Order zero: every word but the start marker is equally likely."""
    return np.array([1 / (len(orders[0].word) - 1)])


def _estimate_discounts(counts: IntArray) -> FloatArray:
    """The discounts for a count of 0, 1, 2, and 3 or more."""
    count_of_counts = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not count_of_counts[:3].all():
        return _FALLBACK_DISCOUNTS
    ratio = count_of_counts[0] / (count_of_counts[0] + 2 * count_of_counts[1])
    count = np.arange(1, 4)
    discounts = count - (count + 1) * ratio * count_of_counts[1:] / count_of_counts[:3]
    return np.append(0.0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
