"""Retrieval metrics for a ranking of passages against labelled anomalies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import precision_recall_curve, roc_auc_score, roc_curve

from courtscribe.eval.plots import save_figure


@dataclass(frozen=True)
class Reading:
    """Where the targets occur when one document's passages are read in descending score order."""

    efforts: NDArray[np.float64]
    """For each target, the fraction of words read by the end of the first overlapping passage."""
    ranks: NDArray[np.int64]
    """For each target, that passage's rank, from 1."""

    @classmethod
    def of(cls, ranked: Sequence[slice], targets: Sequence[slice]) -> "Reading":
        """`ranked` and `targets` are slices of the document's word indices."""
        starts, stops = (
            np.array([getattr(span, bound) for span in ranked]) for bound in ("start", "stop")
        )
        first_indices = np.array(
            [((starts < target.stop) & (stops > target.start)).argmax() for target in targets], int
        )
        words_read = np.cumsum(stops - starts)
        return cls(words_read[first_indices] / words_read[-1], first_indices + 1)


def recall_at(readings: Sequence[Reading], effort: float) -> float:
    return float(np.mean(np.concatenate([reading.efforts for reading in readings]) <= effort))


def recall_in_top(readings: Sequence[Reading], k: int) -> float:
    return float(np.mean(np.concatenate([reading.ranks for reading in readings]) <= k))


def mean_reciprocal_rank(readings: Sequence[Reading]) -> float:
    """Uses each document's best-ranked target, since one is enough to send it for review."""
    return float(np.mean([1 / reading.ranks.min() for reading in readings if len(reading.ranks)]))


def best_f1(truth: ArrayLike, scores: ArrayLike) -> float:
    precision, recall, _ = precision_recall_curve(truth, scores)
    return float(np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)))


def area_under_roc(truth: ArrayLike, scores: ArrayLike) -> float:
    return float(roc_auc_score(truth, scores))


def plot_recall(methods: Mapping[str, Sequence[Reading]], path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    effort_axes, rank_axes = figure.subplots(1, 2, sharey=True)
    efforts, ranks = np.linspace(0, 1, 201), range(1, 101)
    for name, readings in methods.items():
        effort_axes.plot(efforts, [recall_at(readings, effort) for effort in efforts], label=name)
        rank_axes.plot(ranks, [recall_in_top(readings, k) for k in ranks])
    effort_axes.set(xlabel="share of the text read", ylabel="recall")
    rank_axes.set(xlabel="passages read in each document")
    effort_axes.legend()
    save_figure(figure, path)


def plot_roc(truth: ArrayLike, methods: Mapping[str, ArrayLike], path: Path) -> None:
    figure = Figure((4.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, scores in methods.items():
        axes.plot(*roc_curve(truth, scores)[:2], label=name)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="false positive rate", ylabel="true positive rate")
    axes.legend()
    save_figure(figure, path)
