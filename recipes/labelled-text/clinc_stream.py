"""Freeman, Beaver and Mueen's task on a public data set: out-of-scope requests in a stream."""

import json
import random
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import f1_score

from courtscribe.anomaly.baselines import tonmf
from courtscribe.anomaly.iterative import score_stream
from courtscribe.anomaly.regression import fit_ridge_bounds
from courtscribe.anomaly.settings import IterativeSettings
from courtscribe.text.normalise import normalise_word
from courtscribe.transcript.model import Role, Turn, create_turn

_PAPER_SETTINGS = IterativeSettings()
_INTENT_COUNT, _OUTLIER_COUNT = 50, 375


def build_stream(path: Path) -> list[Turn]:
    """A third of the intents, each peaking at a random time, plus 5% uniform out-of-scope turns."""
    splits, generator = json.loads(path.read_bytes()), random.Random(0)
    requests = [request for name in sorted(splits) for request in splits[name]]
    intents = generator.sample(sorted({intent for _, intent in requests} - {"oos"}), _INTENT_COUNT)
    peaks = {intent: generator.random() for intent in intents}
    timed_requests = [
        (generator.gauss(peaks[intent], 0.3) % 1, text, intent)
        for text, intent in requests
        if intent in peaks
    ]
    outliers = generator.sample(
        [text for text, intent in requests if intent == "oos"], _OUTLIER_COUNT
    )
    timed_requests += [(generator.random(), text, "oos") for text in outliers]
    return [
        create_turn(intent, Role.OTHER, text, time_fraction * 30 * 86400)
        for time_fraction, text, intent in sorted(timed_requests)
    ]


def evaluate_iterative(turns: list[Turn], settings: IterativeSettings) -> tuple[float, float]:
    normalise_word.cache_clear()
    start_time = time.perf_counter()
    scored = score_stream(turns, settings)
    turns_per_second = len(turns) / (time.perf_counter() - start_time)
    return f1_score(
        [result.turn.speaker == "oos" for result in scored],
        [result.is_anomaly for result in scored],
    ), turns_per_second


def evaluate_tonmf(turns: list[Turn], rank: int, alpha: float) -> tuple[float, float]:
    """Run TONMF on each window, with the iterative model's regression and evaluation turns."""
    start_time, evaluation_turns = time.perf_counter(), turns[_PAPER_SETTINGS.window :]
    windows = (
        evaluation_turns[start : start + _PAPER_SETTINGS.window]
        for start in range(0, len(evaluation_turns), _PAPER_SETTINGS.window)
    )
    scores = np.concatenate(
        [tonmf([turn.text for turn in window], rank, alpha) for window in windows]
    )
    flagged = scores > fit_ridge_bounds(
        np.array([turn.start for turn in evaluation_turns]), scores, _PAPER_SETTINGS.interval
    )
    turns_per_second = len(evaluation_turns) / (time.perf_counter() - start_time)
    return f1_score([turn.speaker == "oos" for turn in evaluation_turns], flagged), turns_per_second


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option("--prophet", is_flag=True, help="Also try Prophet at the best setting.")
def main(data_directory: Path, prophet: bool) -> None:
    turns = build_stream(data_directory / "labelled-text/clinc150.json")
    grid = [
        replace(_PAPER_SETTINGS, threshold=threshold, order=order)
        for threshold, order in product((2.5, 30, 300, 3000), (1, 2, 3))
    ]
    iterative_results = {settings: evaluate_iterative(turns, settings) for settings in grid}
    best = max(iterative_results, key=iterative_results.get)
    tonmf_results = {
        parameters: evaluate_tonmf(turns, *parameters)
        for parameters in product((10, 25, 45), (0.5, 2, 3))
    }
    results = {
        f"iterative, best (threshold {best.threshold}, order {best.order})": iterative_results[
            best
        ],
        "iterative, the paper's setting": iterative_results[_PAPER_SETTINGS],
        f"TONMF, best (rank and alpha {max(tonmf_results, key=tonmf_results.get)})": max(
            tonmf_results.values()
        ),
    }
    if prophet:
        results["iterative, best, with Prophet"] = evaluate_iterative(
            turns, replace(best, regression="prophet")
        )
    click.echo(f"{len(turns)} turns")
    for name, (f1, turns_per_second) in results.items():
        click.echo(f"{name}: F1 {f1:.3f}, {turns_per_second:,.0f} turns a second")


if __name__ == "__main__":
    main()
