"""The paper's Tables 4 to 9, extended; the parameter sweep; the recognised-word cache test."""

from collections import defaultdict
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from courtscribe.eval.perplexity import (
    PerplexityReport,
    apply_paper_baseline,
    compute_perplexity,
    score_day,
)
from courtscribe.eval.wer import compute_wer
from courtscribe.lm.estimate import NgramOptions, Utterance, extract_utterances
from courtscribe.study.plan import Row, Session, Workspace
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.registry import STRATEGIES, StrategyFactory
from courtscribe.switching.strategies import ExpertsAsLawyers
from courtscribe.text.normalise import normalise
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.speakers import read_speakers

if TYPE_CHECKING:
    from courtscribe.asr.engine import Engine
    from courtscribe.audio.segmenter import Segmenter

_PHRASE_COUNT = 300
MODEL_TYPES = {
    f"{name}, {smoothing}": NgramOptions(order, smoothing, phrases)
    for smoothing in ("linear", "kneser-ney")
    for name, order, phrases in (
        ("word bigram", 2, 0),
        ("word trigram", 3, 0),
        ("word-phrase bigram", 2, _PHRASE_COUNT),
    )
} | {"word 4-gram, kneser-ney": NgramOptions()}
_STRATEGY_BY_COLUMN = {
    "Both": "combined",
    "L+W": "role",
    "Hybrid": "hybrid",
    "adaptive": "adaptive",
}


class SessionEvaluator:
    """Transcribes one session under several settings, running the encoder only once."""

    def __init__(self, workspace: Workspace, session: Session, engine_name: str) -> None:
        self.session = session
        self._workspace = workspace
        self._engine_name = engine_name
        self.reference = read_transcript(session.directory / "reference.json")

    @cached_property
    def _segmenter_and_engine(self) -> tuple["Segmenter", "Engine"]:
        from courtscribe.asr.registry import load_engine
        from courtscribe.audio.segmenter import Segmenter

        speakers = read_speakers(self.session.directory / "speakers.csv")
        return Segmenter(self.session.tracks, speakers).cache_segments(), load_engine(
            self._engine_name
        )

    def transcribe_session(
        self,
        strategy: str | StrategyFactory,
        ngrams: NgramOptions = NgramOptions(),
        monitor: MonitorSettings = MonitorSettings(),
        weight: float | None = None,
    ) -> Transcript:
        from courtscribe.case.transcribe import TranscribeOptions, transcribe_segments

        segmenter, engine = self._segmenter_and_engine
        cache_directory = self._workspace.output_directory / "encoded"
        options = TranscribeOptions(
            "fast", engine, None, strategy, monitor, weight, cache_directory, detect_language=False
        )
        return transcribe_segments(
            segmenter, self._workspace.get_models(self.session.earlier_days, ngrams), options
        )

    def measure_wer(
        self,
        strategy: str,
        ngrams: NgramOptions = NgramOptions(),
        monitor: MonitorSettings = MonitorSettings(),
        weight: float | None = None,
    ) -> float:
        def compute_rate() -> float:
            strategy_factory = (
                strategy if strategy == "none" else _get_strategies(self._workspace)[strategy]
            )
            hypothesis = self.transcribe_session(strategy_factory, ngrams, monitor, weight)
            return 100 * compute_wer(self.reference, hypothesis, "whisper").total.rate

        key = (self.session.directory.name, self._engine_name, strategy, ngrams, monitor, weight)
        return float(self._workspace.get_or_compute(key, compute_rate))


def _get_strategies(workspace: Workspace) -> dict[str, StrategyFactory]:
    return {**STRATEGIES, "experts": partial(ExpertsAsLawyers, experts=workspace.study.experts)}


def build_perplexity_table(workspace: Workspace) -> list[Row]:
    def compute_row(name: str, options: NgramOptions) -> Row:
        models = workspace.get_models(workspace.study.training_days, options)
        default_monitor = MonitorSettings()
        runs = {
            column: (strategy, default_monitor) for column, strategy in _STRATEGY_BY_COLUMN.items()
        }
        runs["Hybrid, 1,200 words"] = ("hybrid", replace(default_monitor, window=1200))
        runs["Hybrid, paper's baseline"] = (
            "hybrid",
            apply_paper_baseline(default_monitor, workspace.test_transcripts, models),
        )
        runs["single speakers"] = ("speaker", default_monitor)
        runs["experts as lawyers"] = ("experts", default_monitor)
        cells: Row = {"model": name}
        for column, (strategy, monitor) in runs.items():
            report = compute_perplexity(
                workspace.test_transcripts,
                models,
                {column: _get_strategies(workspace)[strategy]},
                monitor,
            )
            cells[column] = report[column].total.perplexity
        return cells

    return [
        workspace.get_or_compute(item, partial(compute_row, *item)) for item in MODEL_TYPES.items()
    ]


def build_wer_table(evaluator: SessionEvaluator) -> list[Row]:
    """WER of the paper's three models with linear smoothing, then the default by strategy."""
    rows: list[Row] = []
    for name, options in MODEL_TYPES.items():
        if options == NgramOptions():
            columns = _STRATEGY_BY_COLUMN | {
                "single speakers": "speaker",
                "experts as lawyers": "experts",
            }
            columns["no model"] = "none"
        elif options.smoothing == "linear":
            columns = {column: _STRATEGY_BY_COLUMN[column] for column in ("Both", "L+W", "Hybrid")}
        else:
            continue
        rows.append(
            {"model": name}
            | {
                column: evaluator.measure_wer(strategy, options)
                for column, strategy in columns.items()
            }
        )
    return rows


def build_sweep_table(workspace: Workspace, evaluator: SessionEvaluator) -> list[Row]:
    """`hybrid` on the tuning session, one setting at a time."""
    default_monitor = MonitorSettings()
    trials: list[tuple[MonitorSettings, float | None]] = [(default_monitor, None)]
    trials += ((replace(default_monitor, window=window), None) for window in (300, 1200))
    trials += ((replace(default_monitor, overlap=overlap), None) for overlap in (0.5,))
    trials += ((replace(default_monitor, margin=margin), None) for margin in (0.0, 0.25))
    trials += ((default_monitor, weight) for weight in (0.2, 0.6))
    models = workspace.get_models(evaluator.session.earlier_days)
    return [
        {
            **{name: value for name, value in asdict(monitor).items() if name != "baseline"},
            "fusion weight": weight or "fitted",
            "WER, %": evaluator.measure_wer("hybrid", monitor=monitor, weight=weight),
            "perplexity": compute_perplexity([evaluator.reference], models, ["hybrid"], monitor)[
                "hybrid"
            ].total.perplexity,
        }
        for monitor, weight in trials
    ]


def build_recognised_cache_table(workspace: Workspace, evaluator: SessionEvaluator) -> list[Row]:
    """The reference's perplexity when the cache holds reference words, or recognised words."""
    day = extract_utterances(evaluator.reference)
    nonempty_reference = replace(
        evaluator.reference,
        elements=tuple(turn for turn in evaluator.reference.turns if normalise(turn.text)),
    )
    recognised_words: defaultdict[int, list[str]] = defaultdict(list)
    turn_index = 0
    for pair in compute_wer(nonempty_reference, evaluator.transcribe_session("adaptive")).pairs:
        turn_index = pair.reference.turn_index if pair.reference else turn_index
        recognised_words[turn_index] += [pair.hypothesis.word] if pair.hypothesis else []
    hypothesis = [
        Utterance(utterance.speaker, utterance.role, tuple(recognised_words[index]))
        for index, utterance in enumerate(day)
    ]
    models = workspace.get_models(evaluator.session.earlier_days)
    runs = {
        "combined": ("combined", day),
        "adaptive, true words": ("adaptive", day),
        "adaptive, recognised words": ("adaptive", hypothesis),
    }
    scored = {
        name: score_day(day, STRATEGIES[strategy](models, MonitorSettings()), history)
        for name, (strategy, history) in runs.items()
    }
    return [
        {
            name: PerplexityReport.from_turns(turns).total.perplexity
            for name, turns in scored.items()
        }
    ]
