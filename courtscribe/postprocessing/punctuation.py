"""Choosing the mark after each word: first the sentences, then their final and inner marks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from scipy.special import softmax

from courtscribe.postprocessing import cues
from courtscribe.postprocessing.classifier import Column, Mask
from courtscribe.postprocessing.decisions import (
    BOUNDARY,
    INNER,
    INNER_MARKS,
    RESUMPTION,
    TERMINAL,
    TERMINAL_MARKS,
    Decision,
    find_ordinal_dates,
)
from courtscribe.postprocessing.style import CaseStyle
from courtscribe.postprocessing.word_classes import TITLES
from courtscribe.postprocessing.word_table import Mark, WordTable
from courtscribe.text.numbers import SCALES

WEIGHTS_FILE = "cue_weights.json"
TEXT_SCALE = "text model"
"""The weights of the classifier's log odds, stored like those of a cue."""
CUE_FUNCTIONS: dict[Decision, Callable[[WordTable], cues.Cues]] = {
    BOUNDARY: cues.list_boundary_cues,
    TERMINAL: cues.list_terminal_cues,
    INNER: cues.list_inner_cues,
}
# With this many words of earlier days, the case's style and the built-in one count equally.
_EQUAL_WEIGHT_WORD_COUNT = 10_000


def punctuate_words(table: WordTable, style: CaseStyle, punctuates: bool) -> WordTable:
    """`table` has the engine's marks, which count as evidence if the engine `punctuates`."""
    engine_cues = cues.list_engine_cues(table) if punctuates else {}

    def score_classes(decision: Decision, current: WordTable) -> tuple[Mask, np.ndarray]:
        rows = decision.select_rows(current)
        return rows, _combine_evidence(decision, current, rows, style, engine_cues)

    rows, scores = score_classes(BOUNDARY, table)
    marks = np.full(len(rows), Mark.FULL_STOP.value)
    is_title = table.find_words(TITLES)
    # A question that ran on into the next sentence would change the record's sense.
    thresholds = np.where(table.marks[rows] == Mark.QUESTION, 0.2, 0.5)
    ends_sentence = (softmax(scores, 1)[:, -1] > thresholds) & ~is_title[rows]
    marks[rows] = np.where(ends_sentence, Mark.FULL_STOP, Mark.NONE)
    segmented = replace(table, marks=marks.copy())

    rows, scores = score_classes(TERMINAL, segmented)
    is_final = table.turn_spans.is_last[rows]
    scores[~is_final, TERMINAL_MARKS.index(Mark.DASH)] = -np.inf
    marks[rows] = np.take(TERMINAL_MARKS, scores.argmax(1))

    rows, scores = score_classes(INNER, segmented)
    marks[rows] = np.take(INNER_MARKS, scores.argmax(1)) * ~is_title[rows]
    marks[cues.find_false_starts(segmented)] = Mark.DASH
    marks[find_ordinal_dates(table)] = Mark.NONE

    punctuated = replace(table, marks=_protect_meaning(table, marks, punctuates))
    resumption_odds = style.compute_log_odds(
        RESUMPTION, punctuated, RESUMPTION.select_rows(punctuated)
    )
    return replace(punctuated, follows_dash=resumption_odds > 0)


def _protect_meaning(engine_table: WordTable, marks: Column, punctuates: bool) -> Column:
    """A mark tells "twenty, five" from "twenty five", and "no, one did" from "no one did"."""
    if not punctuates:
        return marks
    is_number = engine_table.find_numbers() | engine_table.find_words(SCALES)
    is_protected = is_number & engine_table.turn_spans.shift(is_number, 1)
    is_protected |= engine_table.find_words({"no"}) & (marks == Mark.NONE)
    is_changed = (marks == Mark.NONE) != (engine_table.marks == Mark.NONE)
    return np.where(is_protected & is_changed, engine_table.marks.clip(max=Mark.COMMA), marks)


def list_cues(decision: Decision, table: WordTable, engine_cues: cues.Cues) -> cues.Cues:
    return {"bias": np.ones(len(table.texts)), **engine_cues, **CUE_FUNCTIONS[decision](table)}


def compute_text_scores(
    style: CaseStyle, decision: Decision, table: WordTable, rows: Mask
) -> np.ndarray:
    """Log odds against the second class, the comma, so that each contrast has its own weight."""
    logits = style.compute_logits(decision, table, rows)
    return logits - logits[:, 1:2]


def format_weights_key(decision: Decision, is_learned: bool, punctuates: bool) -> str:
    style, engine = "learned" if is_learned else "built-in", "" if punctuates else "un"
    return f"{decision.name}, {style}, {engine}punctuated"


def _combine_evidence(
    decision: Decision, table: WordTable, rows: Mask, style: CaseStyle, engine_cues: cues.Cues
) -> np.ndarray:
    values = list_cues(decision, table, engine_cues)
    matrix = np.stack(list(values.values()), 1)[rows]

    def score_classes(source: CaseStyle, is_learned: bool) -> np.ndarray:
        weights = _load_weights()[format_weights_key(decision, is_learned, bool(engine_cues))]
        text_scores = compute_text_scores(source, decision, table, rows)
        scores: np.ndarray = matrix @ [weights[name] for name in values]
        return scores + text_scores * weights[TEXT_SCALE]  # type: ignore[no-any-return]

    word_count = style.conventions.word_count
    share = word_count / (word_count + _EQUAL_WEIGHT_WORD_COUNT)
    return share * score_classes(style, True) + (1 - share) * score_classes(CaseStyle(), False)


@cache
def _load_weights() -> dict[str, dict[str, list[float]]]:
    content = files(__package__).joinpath(WEIGHTS_FILE).read_bytes()
    return msgspec.json.decode(content, type=dict[str, dict[str, list[float]]])
