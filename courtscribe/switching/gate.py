"""The adaptive mixture's weights: a small network from features to a softmax over the sources.

It has two output layers: one for local perplexity at or under the monitor's threshold, and one for
local perplexity above it.
"""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from courtscribe.lm.folder import MANIFEST_FILE, RETRAIN_FIX
from courtscribe.runtime.validation import validate_value
from courtscribe.switching.sources import FEATURE_GROUPS, SOURCES, STATIC_SOURCES

Array = NDArray[np.float32]

_HIDDEN_SIZE = 48
_STEP_COUNT = 1500
_BATCH_SIZE = 256
# Initial logits: most weight on the combined model, and a little on each cache.
_PRIOR_LOGITS = np.array(
    [3.0, 2, 1.5, 1] + [0.0] * (len(SOURCES) - len(STATIC_SOURCES)), np.float32
)


@dataclass(frozen=True)
class Observations:
    """One row for each held-out word."""

    features: Array
    available: NDArray[np.bool_]
    exceeded: NDArray[np.bool_]
    probabilities: Array
    in_vocabulary: NDArray[np.bool_]
    """False for the end of a turn, and for a new word that occurs only in a cache."""


def _get_weight_shapes(hidden_size: int) -> list[tuple[int, ...]]:
    """The shape of each field of `Gate`."""
    return [
        (len(FEATURE_GROUPS), hidden_size),
        (hidden_size,),
        (2, hidden_size, len(SOURCES)),
        (2, len(SOURCES)),
    ]


@dataclass(frozen=True)
class _StoredGate:
    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[list[list[float]]]
    output_bias: list[list[float]]

    def __post_init__(self) -> None:
        expected = _get_weight_shapes(len(self.hidden_bias))
        if [np.shape(values) for values in astuple(self)] != expected:
            raise ValueError(f"the weights must have the shapes {expected}")


@dataclass(frozen=True)
class Gate:
    hidden: Array
    """(features, hidden units)"""
    hidden_bias: Array
    output: Array
    """(2, hidden units, sources): under the threshold, then above it."""
    output_bias: Array

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> "Gate":
        if stored is None:
            hidden, bias, output, _ = (
                np.zeros(shape, np.float32) for shape in _get_weight_shapes(1)
            )
            return cls(hidden, bias, output, np.stack([_PRIOR_LOGITS, _PRIOR_LOGITS]))
        weights = validate_value(stored, _StoredGate, MANIFEST_FILE, RETRAIN_FIX, "gate")
        return cls(**{name: np.array(values, np.float32) for name, values in vars(weights).items()})

    def to_dict(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in vars(self).items()}

    def compute_weights(
        self, features: ArrayLike, available: ArrayLike, is_exceeded: bool
    ) -> list[float]:
        activations = np.tanh(np.array(features, np.float32) @ self.hidden + self.hidden_bias)
        logits = activations @ self.output[int(is_exceeded)] + self.output_bias[int(is_exceeded)]
        unnormalised = np.exp(logits, dtype=np.float64) * np.asarray(available)
        return list((unnormalised / unnormalised.sum()).tolist())

    def compute_perplexity(self, observations: Observations) -> float:
        rows = zip(
            observations.features, observations.available, observations.exceeded, strict=True
        )
        mixture_probabilities = (
            np.array([self.compute_weights(*row) for row in rows]) * observations.probabilities
        ).sum(1)
        return float(np.exp(-np.log(mixture_probabilities[observations.in_vocabulary]).mean()))


# The matrix products are small, so on a busy machine BLAS threads mostly wait for one another.
@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def fit_gate(observations: Observations) -> Gate:
    """Maximise the likelihood of the held-out words, with Adam."""
    rng = np.random.default_rng(0)
    # The minimum scale stops a feature that barely varied here from dominating on a day when it
    # does.
    mean, scale = observations.features.mean(0), np.maximum(observations.features.std(0), 0.25)
    inputs = np.column_stack(
        [(observations.features - mean) / scale, np.ones(len(observations.features), np.float32)]
    )
    hidden = rng.normal(0, 0.05, (len(FEATURE_GROUPS) + 1, _HIDDEN_SIZE)).astype(np.float32)
    # Each output layer is `shared` plus or minus `difference`, so the rarer monitor state also
    # learns from the other's data.
    shared, difference = np.zeros((2, _HIDDEN_SIZE + 1, len(SOURCES)), np.float32)
    shared[-1] = _PRIOR_LOGITS
    parameters = (hidden, shared, difference)
    decays = np.array([3, 3, 30]) / len(inputs)
    moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in parameters]
    for step in range(1, _STEP_COUNT + 1):
        rows = rng.integers(len(inputs), size=_BATCH_SIZE)
        activations = np.tanh(inputs[rows] @ hidden)
        hidden_outputs = np.column_stack([activations, np.ones(_BATCH_SIZE, np.float32)])
        sign = np.where(observations.exceeded[rows], 1, -1).astype(np.float32)[:, None]
        weights = (
            np.exp(hidden_outputs @ shared + sign * (hidden_outputs @ difference))
            * observations.available[rows]
        )
        posterior = weights * observations.probabilities[rows]
        error = weights / weights.sum(1)[:, None] - posterior / posterior.sum(1)[:, None]
        error /= _BATCH_SIZE
        hidden_gradient = (error @ shared[:-1].T + sign * error @ difference[:-1].T) * (
            1 - activations**2
        )
        gradients = (
            inputs[rows].T @ hidden_gradient,
            hidden_outputs.T @ error,
            hidden_outputs.T @ (sign * error),
        )
        learning_rate = 0.01 * min(step / 50, 1 - step / _STEP_COUNT)
        for parameter, gradient, moment, decay in zip(
            parameters, gradients, moments, decays, strict=True
        ):
            gradient[:-1] += decay * parameter[:-1]
            moment[0] += 0.1 * (gradient - moment[0])
            moment[1] += max(0.01, 1 / step) * (gradient**2 - moment[1])
            parameter -= learning_rate * moment[0] / (np.sqrt(moment[1]) + 1e-8)
    output = np.stack([shared - difference, shared + difference])
    scaled = hidden[:-1] / scale[:, None]
    return Gate(scaled, hidden[-1] - mean @ scaled, output[:, :-1], output[:, -1])
