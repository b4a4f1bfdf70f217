"""Effective perplexity: each word is scored by the model that is active at that word."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from courtscribe.errors import CourtscribeError
from courtscribe.lm.estimate import Day, Utterance, extract_utterances
from courtscribe.lm.folder import MAIN_MODELS, CaseModels
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.registry import StrategyFactory, find_strategy
from courtscribe.switching.strategies import Strategy
from courtscribe.transcript.model import Transcript

DEFAULT_STRATEGIES = ("combined", "role", "hybrid", "adaptive")


class ScoredTurn(NamedTuple):
    utterance: Utterance
    model_name: str
    log_probabilities: list[float]
    """The natural log probability of each word that is in the vocabulary."""


@dataclass
class PerplexityAccumulator:
    """Sums log probabilities and counts, so that perplexities are pooled and never averaged."""

    log_probability: float = 0.0
    word_count: int = 0
    oov_count: int = 0

    def add_turn(self, turn: ScoredTurn) -> None:
        self.log_probability += sum(turn.log_probabilities)
        self.word_count += len(turn.log_probabilities)
        self.oov_count += len(turn.utterance.words) - len(turn.log_probabilities)

    @property
    def perplexity(self) -> float | None:
        return math.exp(-self.log_probability / self.word_count) if self.word_count else None

    @property
    def oov_rate(self) -> float:
        return self.oov_count / max(self.word_count + self.oov_count, 1)

    def to_dict(self) -> dict[str, Any]:
        return {"perplexity": self.perplexity, "words": self.word_count, "oov_rate": self.oov_rate}


@dataclass
class PerplexityReport:
    total: PerplexityAccumulator = field(default_factory=PerplexityAccumulator)
    roles: defaultdict[str, PerplexityAccumulator] = field(
        default_factory=lambda: defaultdict(PerplexityAccumulator)
    )
    speakers: defaultdict[str, PerplexityAccumulator] = field(
        default_factory=lambda: defaultdict(PerplexityAccumulator)
    )
    words_by_model: Counter[str] = field(default_factory=Counter)

    @classmethod
    def from_turns(cls, turns: Iterable[ScoredTurn]) -> "PerplexityReport":
        report = cls()
        for turn in turns:
            speaker, role, _ = turn.utterance
            for accumulator in (report.total, report.roles[role], report.speakers[speaker]):
                accumulator.add_turn(turn)
            report.words_by_model[turn.model_name] += len(turn.log_probabilities)
        return report

    def to_dict(self) -> dict[str, Any]:
        word_count = max(self.total.word_count, 1)
        return {
            **self.total.to_dict(),
            "model_shares": {
                name: count / word_count for name, count in self.words_by_model.items()
            },
            "roles": {role: accumulator.to_dict() for role, accumulator in self.roles.items()},
            "speakers": {
                name: accumulator.to_dict() for name, accumulator in self.speakers.items()
            },
        }


def score_day(day: Day, strategy: Strategy, hypothesis: Day | None = None) -> Iterator[ScoredTurn]:
    """Words outside the earlier days' vocabulary are excluded, even if a cache contains them.

    If `hypothesis` is set, the strategy is updated with its words instead of those of `day`.
    """
    main_models = [strategy.models[model_name] for model_name in MAIN_MODELS]
    distinct_words = {word for utterance in day for word in utterance.words}
    vocabulary = {word for word in distinct_words if all(word in model for model in main_models)}
    for utterance, history_utterance in zip(day, hypothesis or day, strict=True):
        speaker, role, words = utterance
        model, model_name, _ = strategy.choose(speaker, role)
        probabilities = [
            model.predict(words[:index])(word)
            for index, word in enumerate(words)
            if word in vocabulary
        ]
        if not all(probabilities):
            raise CourtscribeError(
                f"The model {model_name} assigns zero probability to a word in its vocabulary. "
                "Use a smoothed model."
            )
        yield ScoredTurn(
            utterance, model_name, [math.log(probability) for probability in probabilities]
        )
        strategy.hear(history_utterance)


def compute_perplexity(
    transcripts: Sequence[Transcript],
    models: CaseModels,
    strategies: Iterable[str] | Mapping[str, StrategyFactory] = DEFAULT_STRATEGIES,
    settings: MonitorSettings = MonitorSettings(),
) -> dict[str, PerplexityReport]:
    """Pooled over `transcripts`. Each is one day, and starts with an empty monitor and cache."""
    if not isinstance(strategies, Mapping):
        strategies = {name: find_strategy(name) for name in strategies}
    days = [extract_utterances(transcript) for transcript in transcripts]
    return {
        name: PerplexityReport.from_turns(
            turn for day in days for turn in score_day(day, create_strategy(models, settings))
        )
        for name, create_strategy in strategies.items()
    }


def apply_paper_baseline(
    settings: MonitorSettings, transcripts: Sequence[Transcript], models: CaseModels
) -> MonitorSettings:
    """The paper's baseline is the test set's own perplexity, unavailable during decoding."""
    report = compute_perplexity(transcripts, models, ["combined"])["combined"]
    return replace(settings, baseline=report.total.perplexity)
