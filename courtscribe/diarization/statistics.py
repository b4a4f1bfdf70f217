"""The sufficient statistics of a stretch of speech, and the distance between two voices."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from courtscribe.transcript.model import Speaker

# A voice drifts within a turn, so the error of its mean falls more slowly than 1 / seconds.
_NOISE_AT_ONE_SECOND, _NOISE_EXPONENT = 0.4, -0.55


def estimate_noise(seconds: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """The allowance for the squared error of the mean embedding of `seconds` of speech."""
    return np.asarray(_NOISE_AT_ONE_SECOND * seconds**_NOISE_EXPONENT)


@dataclass(frozen=True, slots=True)
class VoiceStatistics:
    total: NDArray[np.float32]
    """The sum of the frames' embeddings, each weighted by its seconds of speech."""
    seconds: float

    @classmethod
    def from_frames(
        cls, embeddings: NDArray[np.floating], weights: NDArray[np.floating]
    ) -> "VoiceStatistics":
        return cls((weights @ embeddings).astype(np.float32), max(float(weights.sum()), 1e-4))

    def __add__(self, other: "VoiceStatistics") -> "VoiceStatistics":
        return VoiceStatistics(self.total + other.total, self.seconds + other.seconds)

    @property
    def mean(self) -> NDArray[np.float32]:
        return self.total / np.float32(self.seconds)

    def measure_distance(self, other: "VoiceStatistics") -> float:
        """The squared distance less the allowance for noise. Over 1 means two people."""
        noise = estimate_noise(self.seconds) + estimate_noise(other.seconds)
        return float(np.square(self.mean - other.mean).sum() - noise)


@dataclass(frozen=True)
class Voice:
    statistics: VoiceStatistics
    witness_log_odds: float = 0.0
    """The sum of its words' `DialogueEvidence.witness_log_odds`."""
    word_count: int = 0
    lone_answer_count: int = 0
    track: int = 0
    speaker: Speaker | None = None
    """The one speaker whom the channel map lists for it. Such a voice is not diarized."""

    def __add__(self, other: "Voice") -> "Voice":
        return replace(
            self,
            statistics=self.statistics + other.statistics,
            witness_log_odds=self.witness_log_odds + other.witness_log_odds,
            word_count=self.word_count + other.word_count,
            lone_answer_count=self.lone_answer_count + other.lone_answer_count,
        )


def sum_statistics(statistics: Iterable[VoiceStatistics]) -> VoiceStatistics:
    return reduce(add, statistics)
