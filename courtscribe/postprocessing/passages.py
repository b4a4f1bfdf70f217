"""Paragraphs, and quotation marks around text that is read out."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from courtscribe.postprocessing.classifier import Mask
from courtscribe.postprocessing.cues import measure_pauses
from courtscribe.postprocessing.decisions import (
    MAX_DISTANCE_BUCKET,
    PARAGRAPH,
    QUOTATION_END,
    QUOTATION_START,
    Decision,
    bucket_distances,
)
from courtscribe.postprocessing.style import CaseStyle
from courtscribe.postprocessing.word_table import Mark, WordTable

# Log odds for each second by which the pause before a sentence exceeds a usual one.
_PAUSE_WEIGHT = 1.0
_USUAL_PAUSE_SECONDS = 1.0


def mark_paragraphs(table: WordTable, style: CaseStyle) -> WordTable:
    rows = PARAGRAPH.select_rows(table)
    pauses = (np.roll(measure_pauses(table), 1) - _USUAL_PAUSE_SECONDS).clip(0, 2)
    log_odds = _score_distances(PARAGRAPH, table, style, rows) + _PAUSE_WEIGHT * pauses
    tokens, start = list(table.tokens), 0
    for index in np.flatnonzero(rows).tolist():
        start = max(start, int(table.turn_spans.first_indices[index]))
        if _look_up(log_odds, start, index) > 0:
            tokens[index], start = structs.replace(tokens[index], starts_paragraph=True), index
    return replace(table, tokens=tokens)


def mark_quotations(table: WordTable, style: CaseStyle) -> WordTable:
    """A turn in which the engine wrote quotation marks keeps those."""
    turns, opens, closes = table.turn_spans, *_find_announced_quotations(table)
    needs_comma = np.roll(opens, -1) | closes
    table = replace(table, marks=np.where(needs_comma, table.marks.clip(Mark.COMMA), table.marks))
    opens, closes = opens | table.opens_quotation, closes | table.closes_quotation
    rows = QUOTATION_START.select_rows(table) & ~np.isin(turns.ids, turns.ids[opens | closes])
    starts = np.flatnonzero(style.compute_log_odds(QUOTATION_START, table, rows) > 0)
    if len(starts):
        end_odds = _score_distances(QUOTATION_END, table, style, PARAGRAPH.select_rows(table))
    end = -1
    last_indices = table.sentences.last_indices.tolist()
    for start in starts.tolist():
        if start > end:
            end = last_indices[start]
            while not turns.is_last[end] and _look_up(end_odds, start, end + 1) < 0:
                end = last_indices[end + 1]
            opens[start] = closes[end] = True
    return replace(table, opens_quotation=opens, closes_quotation=closes)


def _score_distances(
    decision: Decision, table: WordTable, style: CaseStyle, rows: Mask
) -> np.ndarray:
    """Log odds by distance bucket and word, since each break depends on the one before it."""
    tables = (replace(table, assumed_distance=each) for each in range(MAX_DISTANCE_BUCKET + 1))
    return np.stack([style.compute_log_odds(decision, each, rows) for each in tables])


def _look_up(log_odds: np.ndarray, start: int, index: int) -> float:
    """The log odds of a break before the word at `index`, in a passage that began at `start`."""
    return float(log_odds[bucket_distances(np.array([index - start]))[0], index])


def _find_announced_quotations(table: WordTable) -> tuple[Mask, Mask]:
    """The words between "quote" and "end quote", "close quote" or "unquote"."""
    turns, is_quote = table.turn_spans, table.find_words({"quote"})
    ends_quotation = table.find_words({"end", "close", "closed"}) & turns.shift(is_quote, 1)
    is_announcement = is_quote & ~turns.shift(ends_quotation, -1)
    announcements = turns.find_latest(is_announcement)
    opens, closes = np.zeros((2, len(is_quote)), bool)
    for end in np.flatnonzero(ends_quotation | table.find_words({"unquote"})):
        start = announcements[end] + 1
        is_unmarked = not (opens[start] or table.opens_quotation[start]) if start < end else False
        if is_unmarked and is_announcement[start - 1] and table.marks[start - 1] != Mark.DASH:
            opens[start] = closes[end - 1] = True
    return opens, closes
