"""Multinomial logistic regression on hashed features, which trains in about a second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

type Column = NDArray[np.int64]
"""One categorical value for each word."""
type Mask = NDArray[np.bool_]
type Scores = NDArray[np.float32]
type Template = Sequence[Column | Mask]
"""Columns whose values together make one feature."""

_HASH_BITS = 21
_HASH_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)
_BATCH_SIZE = 512
_LEARNING_RATE = 0.16
_INITIAL_SQUARED_GRADIENT = 0.5
# With more rows than this, a second epoch gains nothing.
_MAX_TWO_EPOCH_ROWS = 100_000
_MIN_STORED_WEIGHT = 0.03


@dataclass(frozen=True)
class Classifier:
    indices: NDArray[np.int32]
    """The hashes that have weights, in ascending order."""
    weights: NDArray[np.float16]
    """A row for each of `indices`, and a column for each class."""

    def compute_logits(self, features: NDArray[np.int32]) -> Scores:
        if not len(self.indices):
            return np.zeros((len(features), self.weights.shape[1]), np.float32)
        rows = np.searchsorted(self.indices, features).clip(max=len(self.indices) - 1)
        is_known = self.indices[rows] == features
        logits: Scores = (self.weights[rows] * is_known[..., None]).sum(1, np.float32)
        return logits


def hash_features(templates: Sequence[Template], rows: Mask) -> NDArray[np.int32]:
    """One row of feature hashes for each word in `rows`."""
    features = np.empty((len(templates), rows.sum()), np.int32)
    for index, columns in enumerate(templates):
        hashes = np.full(len(rows), index + 1) * _HASH_MULTIPLIER
        for column in columns:
            hashes = (hashes ^ (hashes >> 32) ^ column) * _HASH_MULTIPLIER
        features[index] = hashes[rows].view(np.uint64) >> (64 - _HASH_BITS)
    return np.ascontiguousarray(features.T)


def fit_classifier(features: NDArray[np.int32], labels: Column, prior_logits: Scores) -> Classifier:
    """AdaGrad, for the weights to add to `prior_logits`.

    scikit-learn's SGD has one learning rate for all features, which suits no n-gram feature.
    """
    class_count = prior_logits.shape[1]
    weights = np.zeros((2**_HASH_BITS, class_count), np.float32)
    squared_gradients = np.full(2**_HASH_BITS, _INITIAL_SQUARED_GRADIENT, np.float32)
    targets, generator = np.eye(class_count, dtype=np.float32)[labels], np.random.default_rng(0)
    batch_size = min(_BATCH_SIZE, 8 + len(labels) // 200)
    for _ in range(1 if len(labels) > _MAX_TWO_EPOCH_ROWS else 2):
        order = generator.permutation(len(labels))
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            hashes = features[batch].T
            logits = prior_logits[batch] + weights.take(hashes, 0).sum(0)
            errors = targets[batch] - softmax(logits, 1)
            squared_errors = np.tile(np.square(errors).sum(1), len(hashes))
            np.add.at(squared_gradients, hashes.ravel(), squared_errors)
            rates = _LEARNING_RATE / np.sqrt(squared_gradients[hashes])
            for label in range(class_count):
                np.add.at(weights[:, label], hashes.ravel(), (rates * errors[:, label]).ravel())
    seen = np.flatnonzero(squared_gradients > _INITIAL_SQUARED_GRADIENT)
    indices = seen[np.abs(weights[seen]).max(1) >= _MIN_STORED_WEIGHT]
    return Classifier(indices.astype(np.int32), weights[indices].astype(np.float16))
