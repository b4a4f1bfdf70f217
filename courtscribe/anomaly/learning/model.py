"""A text classifier as plain arrays, so that it is stored without pickle."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import require_file, require_version, write_atomically
from courtscribe.runtime.validation import parse_json

VERSION = "1"
Layer = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Weights of shape (inputs, outputs), and biases."""
_MAX_SMALL_POOL_SIZE = 100
_HASHING_VECTORISER = HashingVectorizer(
    token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), binary=True, norm=None, alternate_sign=False
)


@dataclass(frozen=True)
class TfidfVectoriser:
    """TF-IDF of unigrams and bigrams. They are hashed, so a stored model contains no words."""

    columns: NDArray[np.int64]
    rarities: NDArray[np.float64]
    """Inverse document frequencies. The field names are tensor keys in the model file."""

    @classmethod
    def fit(cls, texts: Sequence[str]) -> "TfidfVectoriser":
        columns, document_counts = np.unique(
            _HASHING_VECTORISER.transform(texts).indices, return_counts=True
        )
        # In a large pool, drop features that occur in only one text: they do not generalise.
        keep_mask = document_counts > (len(texts) > _MAX_SMALL_POOL_SIZE)
        return cls(
            columns[keep_mask], 1 + np.log((1 + len(texts)) / (1 + document_counts[keep_mask]))
        )

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return normalize(
            _HASHING_VECTORISER.transform(texts)[:, self.columns].multiply(self.rarities).tocsr()
        )


@dataclass(frozen=True)
class Classifier:
    """Naive Bayes and logistic regression are one layer, and the perceptron two."""

    labels: list[str]
    layers: list[Layer]

    def predict_probabilities(self, rows: sparse.csr_matrix) -> NDArray[np.float64]:
        for index, (weights, biases) in enumerate(self.layers):
            rows = (np.maximum(rows, 0) if index else rows) @ weights + biases
        return np.asarray(softmax(rows, 1))

    def predict(self, rows: sparse.csr_matrix) -> list[tuple[str, float]]:
        """Each row's likeliest label, and its probability."""
        probabilities = self.predict_probabilities(rows)
        return [(self.labels[row.argmax()], float(row.max())) for row in probabilities]


def save_model(vectoriser: TfidfVectoriser, classifier: Classifier, path: Path) -> None:
    arrays = dict(vars(vectoriser))
    for index, (weights, biases) in enumerate(classifier.layers):
        arrays |= {f"weights{index}": np.ascontiguousarray(weights), f"biases{index}": biases}
    with write_atomically(path) as temporary_path:
        save_file(
            arrays,
            temporary_path,
            {"format_version": VERSION, "labels": json.dumps(classifier.labels)},
        )


def load_model(path: Path) -> tuple[TfidfVectoriser, Classifier]:
    require_file(path)
    fix = "Create one with `courtscribe label --save-model`."
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
        require_version(path, metadata["format_version"], VERSION)
        labels = parse_json(metadata["labels"], list[str], path, fix, "labels")
        arrays = load_file(path)
        layers = [
            (arrays[f"weights{i}"], arrays[f"biases{i}"]) for i in range(len(arrays) // 2 - 1)
        ]
        return TfidfVectoriser(arrays["columns"], arrays["rarities"]), Classifier(labels, layers)
    except (SafetensorError, KeyError, ValueError) as error:
        raise CourtscribeError(f"{path} is not a label model. {fix}") from error
