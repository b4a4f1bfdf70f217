"""Simulated active learning on labelled texts, split evenly into a pool and a test set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support
from xlsxwriter import Workbook

from courtscribe.anomaly.learning.learner import ActiveLearner, LabelsByIndex
from courtscribe.anomaly.learning.settings import LearningSettings
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_atomically

METRICS = ("precision", "recall", "F1")


@dataclass(frozen=True)
class LearningCurve:
    """Means over the runs, after each round."""

    classes: list[str]
    label_counts: list[int]
    accuracy: NDArray[np.float64]
    class_metrics: NDArray[np.float64]
    """Shape (rounds, METRICS, classes)."""
    full_pool_accuracy: float
    """The accuracy of training on the whole pool."""

    def count_labels_needed(self, accuracy_fraction: float = 0.95) -> int | None:
        reached = np.flatnonzero(self.accuracy >= accuracy_fraction * self.full_pool_accuracy)
        return self.label_counts[reached[0]] if len(reached) else None


def simulate_learning(
    texts: Sequence[str], labels: Sequence[str], settings: LearningSettings, run_count: int = 5
) -> LearningCurve:
    """Every run continues to `max_rounds`, so that the runs can be averaged round by round."""
    classes = sorted(set(labels))
    if len(classes) < 2 or len(texts) < 2 * settings.seed_set:
        raise CourtscribeError(
            f"Simulation needs two labels or more, on {2 * settings.seed_set} texts or more. "
            "Add labelled texts, or lower --seed-set."
        )
    seeded_settings = (replace(settings, seed=settings.seed + run) for run in range(run_count))
    label_counts, accuracy, class_metrics = zip(
        *(_simulate_run(texts, labels, classes, run_settings) for run_settings in seeded_settings),
        strict=True,
    )
    accuracies = np.mean(accuracy, 0)
    return LearningCurve(
        classes, label_counts[0], accuracies[:-1], np.mean(class_metrics, 0)[:-1], accuracies[-1]
    )


def _simulate_run(
    texts: Sequence[str], labels: Sequence[str], classes: list[str], settings: LearningSettings
) -> tuple[list[int], list[float], list[NDArray[np.float64]]]:
    """Label counts and metrics by round. The final metrics are from training on the whole pool."""
    order: list[int] = np.random.default_rng(settings.seed).permutation(len(texts)).tolist()
    pool_indices, test_indices = order[::2], order[1::2]
    learner = ActiveLearner([texts[index] for index in pool_indices], settings)
    test_features = learner.vectoriser([texts[i] for i in test_indices])
    true_labels = np.array([labels[i] for i in test_indices])
    label_counts, accuracy, class_metrics = list[int](), [], []

    def record_metrics(revealed_labels: LabelsByIndex) -> None:
        predicted = np.array(
            [label for label, _ in learner.get_classifier(revealed_labels).predict(test_features)]
        )
        accuracy.append(float(np.mean(predicted == true_labels)))
        scores = precision_recall_fscore_support(
            true_labels, predicted, labels=classes, average=None, zero_division=0
        )
        class_metrics.append(np.array(scores[:3]))

    revealed_labels: dict[int, str] = {}
    while len(label_counts) <= settings.max_rounds and (
        queried_indices := learner.select_queries(revealed_labels)
    ):
        revealed_labels |= {index: labels[pool_indices[index]] for index in queried_indices}
        label_counts.append(len(revealed_labels))
        record_metrics(revealed_labels)
    record_metrics({pool_index: labels[index] for pool_index, index in enumerate(pool_indices)})
    return label_counts, accuracy, class_metrics


def write_workbook(curves: Mapping[str, LearningCurve], path: Path) -> None:
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with write_atomically(path) as temporary_path, Workbook(temporary_path, options) as workbook:
        summary = workbook.add_worksheet("summary")
        summary.write_row(0, 0, ["learner", "accuracy on everything", "labels for 95% of that"])
        for curve_number, (name, curve) in enumerate(curves.items(), 1):
            summary.write_row(
                curve_number, 0, [name, curve.full_pool_accuracy, curve.count_labels_needed()]
            )
            sheet = workbook.add_worksheet(f"{curve_number} {name}"[:31])
            columns = (f"{label} {metric}" for metric in METRICS for label in curve.classes)
            sheet.write_row(0, 0, ["round", "labels", "accuracy", *columns])
            for round_index, label_count in enumerate(curve.label_counts):
                cells = [
                    round_index,
                    label_count,
                    curve.accuracy[round_index],
                    *curve.class_metrics[round_index].flat,
                ]
                sheet.write_row(round_index + 1, 0, cells)


def plot_learning_curves(curves: Mapping[str, LearningCurve]) -> Figure:
    """Plot every learner's accuracy, and the first learner's per-class metrics."""
    figure = Figure((11, 7.5), layout="constrained")
    accuracy_axes, *panels = figure.subplots(2, 2).flat
    for name, curve in curves.items():
        accuracy_axes.plot(curve.label_counts, curve.accuracy, label=name)
    accuracy_axes.set(xlabel="labels", ylabel="accuracy")
    accuracy_axes.legend(fontsize="small")
    name, curve = next(iter(curves.items()))
    for index, (axes, metric) in enumerate(zip(panels, METRICS, strict=True)):
        lines = axes.plot(curve.label_counts, curve.class_metrics[:, index])
        axes.set(xlabel="labels", ylabel=metric, title=name)
    for text in panels[0].legend(lines, curve.classes, fontsize="small").get_texts():
        text.set_parse_math(False)
    return figure
