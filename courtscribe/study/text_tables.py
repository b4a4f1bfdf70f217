"""The tables that need no audio: sizes, speakers, and the ablation of the adaptive mixture."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from courtscribe.lm.estimate import NgramOptions, extract_utterances
from courtscribe.study.plan import Row, Workspace
from courtscribe.switching.gate import Observations, fit_gate
from courtscribe.switching.held_out import collect_observations, observe_held_out
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.sources import CACHE_ORDERS, FEATURE_GROUPS, SOURCES, STATIC_SOURCES
from courtscribe.text.normalise import normalise

_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.?!]+[\"']?(?:\s+|$)")


def build_size_table(workspace: Workspace) -> list[Row]:
    """The paper's Table 1."""
    training_counts, test_counts = (
        Counter(word for day in days for turn in extract_utterances(day) for word in turn.words)
        for days in (workspace.training_transcripts, workspace.test_transcripts)
    )
    covered_count = sum(count for word, count in test_counts.items() if word in training_counts)
    return [
        {
            "training words": training_counts.total(),
            "test words": test_counts.total(),
            "coverage of test words, %": 100 * covered_count / test_counts.total(),
            "coverage of distinct test words, %": 100
            * len(test_counts.keys() & training_counts)
            / len(test_counts),
        }
    ]


def build_speaker_table(workspace: Workspace) -> list[Row]:
    """The paper's Tables 2 and 3, over training and test days. An utterance is a sentence."""
    counts_by_speaker: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for turn in (
        turn
        for day in (*workspace.training_transcripts, *workspace.test_transcripts)
        for turn in day.turns
    ):
        counts = counts_by_speaker[turn.role, turn.speaker]
        terminators = _SENTENCE_END.findall(turn.text)
        question_count = sum("?" in terminator for terminator in terminators)
        counts.update(words=len(normalise(turn.text)), questions=question_count)
        counts.update(statements=max(len(terminators), 1) - question_count)
    total_word_count = sum(counts["words"] for counts in counts_by_speaker.values())
    return [
        {
            "speaker": speaker,
            "role": role,
            **counts,
            "share of words, %": 100 * counts["words"] / total_word_count,
            "words per utterance": counts["words"] / (counts["questions"] + counts["statements"]),
        }
        for (role, speaker), counts in sorted(counts_by_speaker.items())
    ]


def build_ablation_table(workspace: Workspace) -> list[Row]:
    """Each variant's weights are refitted on the last training days."""
    options, settings = NgramOptions(), MonitorSettings()
    models = workspace.get_models(workspace.study.training_days)
    with TemporaryDirectory(dir=workspace.output_directory) as temporary_directory:
        days = [extract_utterances(day) for day in workspace.training_transcripts]
        held_out = observe_held_out(
            days, [], options, settings, Path(temporary_directory, "models")
        )
    if held_out is None:
        return []
    test = collect_observations(
        models, map(extract_utterances, workspace.test_transcripts), settings
    )
    return [
        {
            "mixture": name,
            "perplexity": fit_gate(training_observations).compute_perplexity(test_observations),
        }
        for (name, training_observations), (_, test_observations) in zip(
            _generate_variants(held_out.observations), _generate_variants(test), strict=True
        )
    ]


def _generate_variants(observations: Observations) -> Iterator[tuple[str, Observations]]:
    def mask_inputs(*names: str) -> Observations:
        masked = replace(
            observations,
            features=observations.features * ~np.isin(FEATURE_GROUPS, names),
            available=observations.available & ~np.isin(SOURCES, names),
        )
        usable_rows = (masked.probabilities * masked.available).any(1)
        return Observations(*(column[usable_rows] for column in vars(masked).values()))

    yield "whole", observations
    for name in (*STATIC_SOURCES[1:], *CACHE_ORDERS):
        yield f"without {name}", mask_inputs(name)
    yield "without any of today's words", mask_inputs(*CACHE_ORDERS)
    yield (
        "one set of weights, no monitor",
        replace(observations, exceeded=np.zeros_like(observations.exceeded)),
    )
    yield (
        "fixed weights, no cues",
        replace(observations, features=np.zeros_like(observations.features)),
    )
    yield "combined alone", mask_inputs(*SOURCES[1:])
