"""Replaying held-out days, to fit the monitor's baseline and the mixture's weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from courtscribe.lm.estimate import Day, NgramOptions, estimate_models
from courtscribe.lm.folder import CaseModels
from courtscribe.lm.forms import WrittenForms
from courtscribe.lm.model import END, History
from courtscribe.switching.adaptive import Adaptive
from courtscribe.switching.gate import Observations
from courtscribe.switching.monitor import Monitor, MonitorSettings
from courtscribe.transcript.speakers import get_speaker_key

_MIN_WORD_COUNT = 2000


@dataclass(frozen=True)
class HeldOutResult:
    baseline: float
    observations: Observations


def observe_held_out(
    days: Sequence[Day],
    terms: Sequence[History],
    options: NgramOptions,
    settings: MonitorSettings,
    temporary_directory: Path,
) -> HeldOutResult | None:
    """Score the last `days` with models of the rest. None if a split is under `_MIN_WORD_COUNT`."""
    if len(days) == 1:
        split_index = len(days[0]) * 2 // 3
        days = [days[0][:split_index], days[0][split_index:]]
    held_out_count = 2 if len(days) >= 5 else 1
    training_days, held_out_days = days[:-held_out_count], days[-held_out_count:]
    word_counts = (
        sum(len(turn.words) for day in split for turn in day)
        for split in (training_days, held_out_days)
    )
    if min(word_counts) < _MIN_WORD_COUNT:
        return None
    speaker_keys = {get_speaker_key(turn.speaker) for day in held_out_days for turn in day}
    temporary_directory.mkdir()
    estimate_models(
        training_days, terms, options, temporary_directory, WrittenForms(), speaker_keys
    ).write(temporary_directory)
    models = CaseModels(temporary_directory)
    monitor = Monitor(models["combined"], None, MonitorSettings())
    for day in held_out_days:
        for turn in day:
            monitor.add_words(turn.words)
    baseline = monitor.baseline
    return HeldOutResult(
        baseline, collect_observations(models, held_out_days, replace(settings, baseline=baseline))
    )


def collect_observations(
    models: CaseModels, days: Iterable[Day], settings: MonitorSettings
) -> Observations:
    """Return each source's probability for each word of `days`, held out from `models`."""
    rows = []
    for day in days:
        strategy = Adaptive(models, settings)
        for utterance in day:
            sources = strategy.day_state.get_turn_sources(utterance.speaker, utterance.role)
            is_exceeded = strategy.monitor.is_exceeded
            for index, word in enumerate((*utterance.words, END)):
                predictions = sources.predict_sources(utterance.words[:index])
                if any(probabilities := predictions.get_probabilities(word)):
                    features, values = (
                        np.array(row, np.float32) for row in (predictions.features, probabilities)
                    )
                    in_vocabulary = probabilities[0] > 0 and word != END
                    rows.append(
                        (
                            features,
                            predictions.get_availability(),
                            is_exceeded,
                            values,
                            in_vocabulary,
                        )
                    )
            strategy.hear(utterance)
    return Observations(*map(np.array, zip(*rows, strict=True)))
