"""The papers' baselines that need no language model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

_MAX_TOPICS = 50
_TONMF_ITERATIONS = 30


class TopicDistance:
    """The Mahalanobis distance of a text's LDA topics from those of held-out `ordinary` text."""

    def __init__(self, ordinary: Sequence[str]) -> None:
        training_texts = [text for index, text in enumerate(ordinary) if index % 5]
        topic_model = LatentDirichletAllocation(
            min(_MAX_TOPICS, len(ordinary) // 10 + 2), random_state=0
        )
        self._topic_pipeline = make_pipeline(
            CountVectorizer(stop_words="english"), topic_model
        ).fit(training_texts)
        self._covariance = EmpiricalCovariance().fit(self._topic_pipeline.transform(ordinary[::5]))

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float64]:
        squared_distances = self._covariance.mahalanobis(self._topic_pipeline.transform(texts))
        return np.asarray(np.sqrt(np.maximum(squared_distances, 0)))


def tonmf(texts: Sequence[str], rank: int, alpha: float, beta: float = 1) -> NDArray[np.float64]:
    """Kannan, Woo, Aggarwal and Park's outlier scores: the norms of Z's columns in A = WC + Z.

    Block coordinate descent on |A - WC - Z|^2 / 2 + alpha |Z|_1,2 + beta |C|_1.
    """
    counts = CountVectorizer(token_pattern=r"\S+").fit_transform(texts)
    term_matrix = counts.T.toarray().astype(np.float32)
    generator = np.random.default_rng(0)
    topics = generator.random((len(term_matrix), rank), np.float32)
    topic_weights = generator.random((rank, len(texts)), np.float32) * term_matrix.mean() / rank
    outliers = np.zeros_like(term_matrix)
    for _ in range(_TONMF_ITERATIONS):
        inliers = term_matrix - outliers
        _update_factor(topics.T, topic_weights @ topic_weights.T, topic_weights @ inliers.T)
        _update_factor(topic_weights, topics.T @ topics, topics.T @ inliers - beta)
        residual = term_matrix - topics @ topic_weights
        norms = np.linalg.norm(residual, axis=0)
        outliers = residual * (np.maximum(norms - alpha, 0) / np.maximum(norms, 1e-9))
    return np.asarray(np.linalg.norm(outliers, axis=0), float)


def _update_factor(rows: np.ndarray, gram: np.ndarray, target: np.ndarray) -> None:
    """One coordinate descent pass of non-negative least squares. Updates `rows` in place."""
    for index, row in enumerate(rows):
        step = (target[index] - gram[index] @ rows) / max(gram[index, index], 1e-9)
        np.maximum(row + step, 1e-9, out=row)
