"""Query strategies and the stopping criterion of active learning."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from courtscribe.anomaly.learning.model import Classifier, TfidfVectoriser
from courtscribe.anomaly.learning.settings import LearningSettings
from courtscribe.anomaly.learning.training import fit_classifier
from courtscribe.errors import CourtscribeError

FloatArray = NDArray[np.float64]
LabelsByIndex = Mapping[int, str]
"""Labels by index in the pool, oldest first."""
_COMMITTEE_SIZE = 5
_MAX_CANDIDATES = 600
_UNCERTAINTY_EXPONENT = 2


def compute_margin(probabilities: FloatArray) -> FloatArray:
    """(texts, labels) -> higher where the two likeliest labels are closer."""
    ordered = np.sort(probabilities, 1)
    return np.asarray(ordered[:, -2] - ordered[:, -1])


def compute_entropy(probabilities: FloatArray) -> FloatArray:
    return np.asarray(entr(probabilities).sum(1))


def compute_vote_entropy(committee: FloatArray) -> FloatArray:
    """(members, texts, labels) -> the entropy of the members' votes."""
    return compute_entropy(np.eye(committee.shape[2])[committee.argmax(2)].mean(0))


def compute_soft_vote_entropy(committee: FloatArray) -> FloatArray:
    return compute_entropy(committee.mean(0))


class ActiveLearner:
    """Labels are passed to each call, so any may be changed or removed between rounds."""

    def __init__(self, texts: Sequence[str], settings: LearningSettings = LearningSettings()):
        self.settings = settings
        self.vectoriser = TfidfVectoriser.fit(texts)
        if not len(self.vectoriser.columns):
            raise CourtscribeError("There are no words to label. Pass files that contain text.")
        self.feature_matrix = self.vectoriser(texts)
        self._cached_fit: tuple[LabelsByIndex, Classifier] | None = None

    def get_classifier(self, labels: LabelsByIndex) -> Classifier:
        if not labels:
            raise CourtscribeError("Nothing has a label yet. Label some texts first.")
        if self._cached_fit is None or self._cached_fit[0] != labels:
            self._cached_fit = dict(labels), self._fit_classifier(labels)
        return self._cached_fit[1]

    def select_queries(
        self, labels: LabelsByIndex, skipped_indices: Sequence[int] = ()
    ) -> list[int]:
        settings = self.settings
        generator = np.random.default_rng([settings.seed, len(labels)])
        unlabelled_indices = generator.permutation(
            np.setdiff1d(range(self.feature_matrix.shape[0]), [*labels, *skipped_indices])
        )
        is_seeding = len(labels) < settings.seed_set
        query_count = settings.seed_set - len(labels) if is_seeding else settings.query_size
        uncertainties = np.zeros(len(unlabelled_indices))
        if (
            len(unlabelled_indices)
            and settings.strategy != "random"
            and len(set(labels.values())) > 1
        ):
            uncertainties = (
                uncertainties
                if is_seeding
                else self._compute_uncertainties(labels, unlabelled_indices, generator)
            )
        order = np.argsort(-uncertainties, kind="stable")
        if len(unlabelled_indices) and settings.strategy == "coverage":
            order = order[:_MAX_CANDIDATES]
            weights = (1 + uncertainties[order]) ** _UNCERTAINTY_EXPONENT
            order = order[
                self._select_by_coverage(
                    unlabelled_indices[order], weights, list(labels), query_count
                )
            ]
        return list(unlabelled_indices[order[:query_count]].tolist())

    def _select_by_coverage(
        self,
        candidate_indices: np.ndarray,
        weights: FloatArray,
        labelled_indices: list[int],
        query_count: int,
    ) -> list[int]:
        """Greedily select the candidates that most increase uncertainty-weighted coverage."""
        rows = self.feature_matrix[candidate_indices]
        similarities = (rows @ rows.T).toarray()
        coverage = (rows @ self.feature_matrix[labelled_indices].T).toarray().max(1, initial=0)
        selected: list[int] = []
        for _ in range(min(query_count, len(candidate_indices))):
            gains = np.maximum(similarities - coverage, 0) @ weights
            gains[selected] = -1
            selected.append(int(gains.argmax()))
            coverage = np.maximum(coverage, similarities[selected[-1]])
        return selected

    def count_rounds(self, labels: LabelsByIndex) -> int:
        return max(0, len(labels) - self.settings.seed_set) // self.settings.query_size

    def get_stop_reason(self, labels: LabelsByIndex) -> str | None:
        settings, round_count = self.settings, self.count_rounds(labels)
        if len(labels) == self.feature_matrix.shape[0]:
            return "everything has a label"
        if round_count >= settings.max_rounds:
            return f"{round_count} rounds are done"
        if round_count < max(settings.min_rounds, 1) or len(set(labels.values())) < 2:
            return None
        previous_classifier = self._fit_classifier(
            dict(islice(labels.items(), len(labels) - settings.query_size))
        )
        previous_predictions, current_predictions = (
            classifier.predict(self.feature_matrix)
            for classifier in (previous_classifier, self.get_classifier(labels))
        )
        agreement = np.mean(
            [
                previous[0] == current[0]
                for previous, current in zip(previous_predictions, current_predictions, strict=True)
            ]
        )
        return (
            f"{agreement:.1%} of the predictions held" if agreement >= settings.stability else None
        )

    def _fit_classifier(self, labels: LabelsByIndex) -> Classifier:
        return fit_classifier(
            self.settings.classifier, self.feature_matrix[list(labels)], list(labels.values())
        )

    def _compute_uncertainties(
        self, labels: LabelsByIndex, unlabelled_indices: np.ndarray, generator: np.random.Generator
    ) -> FloatArray:
        strategy, rows = self.settings.strategy, self.feature_matrix[unlabelled_indices]
        if strategy in ("coverage", "margin", "entropy"):
            probabilities = self.get_classifier(labels).predict_probabilities(rows)
            return (
                compute_entropy(probabilities)
                if strategy == "entropy"
                else compute_margin(probabilities)
            )
        # Each bootstrap sample includes every label, so that the members' output columns match.
        class_representatives = list({label: index for index, label in labels.items()}.values())
        member_probabilities = []
        for _ in range(_COMMITTEE_SIZE):
            sample_indices = [*generator.choice(list(labels), len(labels)), *class_representatives]
            member = fit_classifier(
                self.settings.classifier,
                self.feature_matrix[sample_indices],
                [labels[i] for i in sample_indices],
            )
            member_probabilities.append(member.predict_probabilities(rows))
        compute_disagreement = (
            compute_vote_entropy if strategy == "vote-entropy" else compute_soft_vote_entropy
        )
        return compute_disagreement(np.stack(member_probabilities))
