"""Bootstrap intervals and the paired test. Errors cluster, so whole turns are resampled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RESAMPLE_COUNT = 2000


@dataclass(frozen=True)
class Comparison:
    difference: float
    """The first system's rate minus the second's."""
    interval: tuple[float, float]
    p_value: float


def compute_confidence_interval(
    error_counts: Sequence[int], word_counts: Sequence[int]
) -> tuple[float, float]:
    """The 95% interval of sum(`error_counts`) / sum(`word_counts`). Both are per turn."""
    return _compute_percentile_interval(_resample_rates(error_counts, word_counts))


def run_paired_test(
    first_errors: Sequence[int], second_errors: Sequence[int], word_counts: Sequence[int]
) -> Comparison:
    """A two-sided paired bootstrap test of two systems' error counts on the same turns."""
    differences = [a - b for a, b in zip(first_errors, second_errors, strict=True)]
    rates = _resample_rates(differences, word_counts)
    tail_count = min((rates <= 0).sum(), (rates >= 0).sum())
    p_value = min(1.0, 2 * (int(tail_count) + 1) / (_RESAMPLE_COUNT + 1))
    return Comparison(
        sum(differences) / max(sum(word_counts), 1), _compute_percentile_interval(rates), p_value
    )


def _resample_rates(error_counts: Sequence[int], word_counts: Sequence[int]) -> NDArray[np.float64]:
    generator = np.random.default_rng(0)
    counts = np.array([error_counts, word_counts]) if word_counts else np.zeros((2, 1))
    turn_count = counts.shape[1]
    sums = np.array(
        [
            counts[:, generator.integers(turn_count, size=turn_count)].sum(1)
            for _ in range(_RESAMPLE_COUNT)
        ]
    )
    return np.asarray(sums[:, 0] / np.maximum(sums[:, 1], 1))


def _compute_percentile_interval(rates: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.quantile(rates, [0.025, 0.975])
    return float(low), float(high)
