"""A reporter's style: learning it from earlier days, and storing it in the models directory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import RETRAIN_FIX, STYLE_FILE, CaseModels
from courtscribe.postprocessing.classifier import (
    Classifier,
    Mask,
    Scores,
    fit_classifier,
    hash_features,
)
from courtscribe.postprocessing.corrections import Correction
from courtscribe.postprocessing.decisions import DECISIONS, Decision
from courtscribe.postprocessing.exhibits import learn_exhibit_forms
from courtscribe.postprocessing.number_formats import NumberFormats, learn_number_formats
from courtscribe.postprocessing.word_table import WordTable, build_word_table
from courtscribe.runtime.files import parse_versioned_json
from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.model import Status, Transcript, Turn

STYLE_VERSION = 1
"""Raise it when a feature, a word class or a prior changes: stored weights depend on them."""
# More text gains little, and the latest days are the likeliest to be this reporter's.
_MAX_TRAINING_WORDS = 500_000


class Conventions(Struct, frozen=True):
    word_count: int = 0
    """Of the text that the classifiers learned from."""
    numbers: NumberFormats = NumberFormats()
    exhibits: dict[str, str] = {}
    """See `learn_exhibit_forms`."""
    corrections: tuple[Correction, ...] = ()


@dataclass(frozen=True)
class CaseStyle:
    """Without arguments, the built-in court style."""

    conventions: Conventions = field(default_factory=Conventions)
    classifiers: Mapping[str, Classifier] = field(default_factory=dict)

    def compute_logits(self, decision: Decision, table: WordTable, rows: Mask) -> Scores:
        logits = decision.compute_prior(table)[rows]
        if classifier := self.classifiers.get(decision.name):
            logits += classifier.compute_logits(hash_features(decision.list_features(table), rows))
        return logits

    def compute_log_odds(self, decision: Decision, table: WordTable, rows: Mask) -> Scores:
        """For a decision with two classes: a value for every word, -inf outside `rows`."""
        log_odds = np.full(len(rows), -np.inf, np.float32)
        log_odds[rows] = np.diff(self.compute_logits(decision, table, rows))[:, 0]
        return log_odds


def learn_style(
    transcripts: Sequence[Transcript],
    terms: Sequence[str] = (),
    corrections: Iterable[Correction] = (),
) -> CaseStyle:
    """`transcripts` are oldest first. An unedited draft shows the engine's style, so is skipped."""
    turns = _take_latest([t for d in transcripts if d.status is not Status.DRAFT for t in d.turns])
    table, text = build_word_table(turns), "\n".join(turn.text for turn in turns)
    # Text without punctuation, such as an STM file, would teach that there is none.
    is_written = np.count_nonzero(table.marks) > len(table.marks) / 50 and not text.isupper()
    conventions = Conventions(
        len(table.texts) * bool(is_written),
        learn_number_formats(text),
        learn_exhibit_forms(text, terms),
        tuple(corrections),
    )
    decisions = DECISIONS if is_written else ()
    return CaseStyle(conventions, {each.name: _fit_decision(each, table) for each in decisions})


def write_style(style: CaseStyle, directory: Path) -> None:
    arrays = {
        f"{name}.{part}": array
        for name, classifier in style.classifiers.items()
        for part, array in vars(classifier).items()
    }
    conventions = {"format_version": STYLE_VERSION, **msgspec.to_builtins(style.conventions)}
    metadata = {"conventions": msgspec.json.encode(conventions).decode()}
    (directory / STYLE_FILE).write_bytes(save(arrays, metadata))


@lru_cache(maxsize=1)
def read_style(models: CaseModels | None) -> CaseStyle:
    """Models without a style file, such as one ARPA file, have the built-in style."""
    if models is None or not (path := models.path / STYLE_FILE).exists():
        return CaseStyle()
    try:
        with safe_open(path, "numpy") as file:
            stored, array_names = (file.metadata() or {}).get("conventions", ""), file.keys()
            classifiers = {
                name: Classifier(*(file.get_tensor(f"{name}.{p}") for p in ("indices", "weights")))
                for name in {array_name.partition(".")[0] for array_name in array_names}
            }
    except SafetensorError as error:
        raise CourtscribeError(f"{path} is damaged. {RETRAIN_FIX}") from error
    fields = parse_versioned_json(stored, STYLE_VERSION, path, RETRAIN_FIX)
    return CaseStyle(validate_value(fields, Conventions, path, RETRAIN_FIX), classifiers)


def _take_latest(turns: list[Turn]) -> list[Turn]:
    word_counts = np.cumsum([len(turn.tokens) for turn in reversed(turns)])
    return turns[-1 - int(np.searchsorted(word_counts, _MAX_TRAINING_WORDS)) :]


def _fit_decision(decision: Decision, table: WordTable) -> Classifier:
    rows = decision.select_rows(table)
    return fit_classifier(
        hash_features(decision.list_features(table), rows),
        decision.get_labels(table)[rows].astype(np.int64),
        decision.compute_prior(table)[rows],
    )
