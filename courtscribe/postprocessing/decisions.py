"""What is learned from earlier days: for each decision, its words, labels, features and prior.

The priors are the built-in court style. A case's classifier learns what to add to them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from courtscribe.postprocessing import features, word_classes
from courtscribe.postprocessing.classifier import Column, Mask, Scores, Template
from courtscribe.postprocessing.word_table import Mark, WordTable, bucket_counts
from courtscribe.text.numbers import parse_small_number
from courtscribe.transcript.model import Role

TERMINAL_MARKS = (Mark.FULL_STOP, Mark.QUESTION, Mark.DASH)
INNER_MARKS = (Mark.NONE, Mark.COMMA, Mark.DASH, Mark.SEMICOLON, Mark.COLON)
MAX_DISTANCE_BUCKET = 14
_MAX_NUMBER_IN_WORDS = 10
_FIGURE_UNITS = frozenset({"percent", "dollars", "am", "pm", "million", "billion"})


@dataclass(frozen=True)
class Decision:
    name: str
    select_rows: Callable[[WordTable], Mask]
    get_labels: Callable[[WordTable], Column | Mask]
    list_features: Callable[[WordTable], list[Template]]
    compute_prior: Callable[[WordTable], Scores]
    """The logits of each class, for every word."""


def _to_logits(log_odds: np.ndarray) -> Scores:
    return np.stack([np.zeros(len(log_odds)), log_odds], 1).astype(np.float32)


def _repeat_prior(*probabilities: float) -> Callable[[WordTable], Scores]:
    return lambda table: np.tile(np.log(probabilities, dtype=np.float32), (len(table.texts), 1))


def _label_marks(marks: tuple[Mark, ...]) -> Callable[[WordTable], Column]:
    labels = np.array([marks.index(mark) if mark in marks else 0 for mark in Mark])
    return lambda table: labels[table.marks]


def find_capitals(table: WordTable) -> Mask:
    return np.array([text[0].isupper() for text in table.texts], bool)


def find_ordinal_dates(table: WordTable) -> Mask:
    """The first word of each date such as "21st of May"."""
    shift = table.turn_spans.shift
    is_month = table.find_words(word_classes.MONTHS)
    return table.find_figures() & shift(table.find_words({"of"}), 1) & shift(is_month, 2)


def _select_plain_words(table: WordTable) -> Mask:
    """Words inside a sentence, other than those like "McCann" and "FBI" that have one form."""
    is_plain = np.array([text[0].isalpha() and text[1:].islower() for text in table.texts], bool)
    return is_plain & ~table.sentences.is_first & ~table.opens_quotation


def _compute_capital_prior(table: WordTable) -> Scores:
    def find(words: str | frozenset[str], offset: int = 0) -> Mask:
        mask = table.find_words(words.split() if isinstance(words, str) else words)
        return table.sentences.shift(mask, offset) if offset else mask

    honor, is_number = "honor honour honor's honour's", table.find_numbers()
    is_capital = (
        find(word_classes.PROPER_WORDS)
        | (find("your") & find(honor, 1))
        | (find(honor) & find("your", -1))
        | (find("court court's") & find("the", -1) & ~table.has_role(Role.WITNESS))
        | (find("exhibit") & table.sentences.shift(is_number, 1))
        | (find("may march") & table.sentences.shift(table.find_figures(), 1))
        | table.sentences.shift(find_ordinal_dates(table), -2)
    )
    return _to_logits(np.where(is_capital, 2.0, -4.0))


def _select_small_numbers(table: WordTable) -> Mask:
    """Not those of a longer number, such as "two hundred" or "one point five"."""
    is_small = np.array([parse_small_number(t.lower()) is not None for t in table.texts], bool)
    is_part = table.find_numbers() | table.find_words({"hundred", "thousand", "oh"})
    turns, is_open = table.turn_spans, table.marks == Mark.NONE
    is_point = table.find_words({"point"})
    precedes_part = turns.shift(is_part | (is_point & turns.shift(is_part, 1)), 1) & is_open
    follows_part = turns.shift((is_part | (is_point & turns.shift(is_part, -1))) & is_open, -1)
    selected: Mask = is_small & ~precedes_part & ~follows_part
    return selected


def _compute_figure_prior(table: WordTable) -> Scores:
    values = np.array([parse_small_number(text.lower()) or 0 for text in table.texts])
    is_open, shift = table.marks == Mark.NONE, table.sentences.shift
    labels = word_classes.NUMBERING_LABELS | (word_classes.MONTHS - {"may", "march"})
    is_number_sign = np.array([text == "No." for text in table.texts], bool)
    is_labelled = shift((table.find_words(labels) | is_number_sign) & is_open, -1)
    has_unit = shift(table.find_words(_FIGURE_UNITS), 1) & is_open
    log_odds = np.where((values > _MAX_NUMBER_IN_WORDS) | is_labelled | has_unit, 2.5, -1.5)
    return _to_logits(log_odds - 2 * (values == 1))


def find_cut_off_turns(table: WordTable) -> Mask:
    """The first word of each turn whose speaker was cut off two turns earlier."""
    is_cut_off = np.zeros(len(table.turns) + 2, bool)
    has_dash = table.turn_spans.is_last & (table.marks == Mark.DASH)
    is_cut_off[table.turn_indices[has_dash] + 2] = True
    speakers = np.array(["", "", *(turn.speaker for turn in table.turns)])
    is_resumed = is_cut_off[:-2] & (speakers[2:] == speakers[:-2])
    resumes: Mask = table.turn_spans.is_first & is_resumed[table.turn_indices]
    return resumes


def get_paragraph_starts(table: WordTable) -> Mask:
    return np.array([token.starts_paragraph for token in table.tokens], bool)


def _compute_paragraph_prior(table: WordTable) -> Scores:
    is_opener = table.find_words(word_classes.TOPIC_OPENERS)
    is_near_end = table.turn_spans.remaining < 10
    distance = _measure_distances(table, get_paragraph_starts(table))
    return _to_logits(0.7 * (distance - 13) + 2.0 * is_opener - 1.5 * is_near_end)


def _measure_distances(table: WordTable, starts: Mask) -> Column:
    """The bucket of each word's distance from the last of `starts` before it."""
    if table.assumed_distance is not None:
        return np.full(len(starts), table.assumed_distance)
    latest = np.roll(table.turn_spans.find_latest(starts), 1)
    return bucket_distances((np.arange(len(starts)) - latest).clip(0))


def bucket_distances(distances: Column) -> Column:
    return bucket_counts(distances).clip(max=MAX_DISTANCE_BUCKET)


def _find_quoted_words(table: WordTable) -> Mask:
    turns = table.turn_spans
    opened = turns.find_latest(table.opens_quotation)
    closed = turns.find_latest(turns.shift(table.closes_quotation, -1))
    quoted: Mask = table.opens_quotation[opened] & (opened >= closed)
    return quoted


def _select_quotation_starts(table: WordTable) -> Mask:
    """Text that is read out follows a mark, unlike a quoted phrase inside a sentence."""
    turns = table.turn_spans
    is_after_quoted = turns.shift(_find_quoted_words(table) & ~table.closes_quotation, -1)
    return turns.shift(np.isin(table.marks, (Mark.COMMA, Mark.COLON)), -1) & ~is_after_quoted


def _compute_quotation_prior(table: WordTable) -> Scores:
    is_reported = table.turn_spans.shift(table.find_words(word_classes.REPORTING_VERBS), -1)
    return _to_logits(np.where(is_reported & ~table.has_role(Role.WITNESS), 0.3, -4.0))


BOUNDARY = Decision(
    "boundary",
    lambda table: ~table.turn_spans.is_last,
    lambda table: np.sign(table.marks) + table.sentences.is_last,
    features.list_boundary_features,
    _repeat_prior(0.89, 0.06, 0.05),
)
"""No mark, a mark inside the sentence, or its end. A pause rules out only the first."""
TERMINAL = Decision(
    "terminal",
    lambda table: table.sentences.is_last,
    _label_marks(TERMINAL_MARKS),
    features.list_terminal_features,
    _repeat_prior(0.75, 0.23, 0.02),
)
INNER = Decision(
    "inner",
    lambda table: ~table.sentences.is_last,
    _label_marks(INNER_MARKS),
    features.list_inner_features,
    _repeat_prior(0.934, 0.06, 0.004, 0.001, 0.001),
)
CAPITAL = Decision(
    "capital",
    _select_plain_words,
    find_capitals,
    features.list_word_features,
    _compute_capital_prior,
)
FIGURE = Decision(
    "figure",
    _select_small_numbers,
    WordTable.find_figures,
    features.list_word_features,
    _compute_figure_prior,
)
RESUMPTION = Decision(
    "resumption",
    find_cut_off_turns,
    lambda table: table.follows_dash,
    lambda table: [(), *features.list_word_features(table)],
    _repeat_prior(0.7, 0.3),
)
PARAGRAPH = Decision(
    "paragraph",
    lambda table: table.sentences.is_first & ~table.turn_spans.is_first,
    get_paragraph_starts,
    lambda table: features.list_passage_features(
        table, _measure_distances(table, get_paragraph_starts(table))
    ),
    _compute_paragraph_prior,
)
QUOTATION_START = Decision(
    "quotation start",
    _select_quotation_starts,
    lambda table: table.opens_quotation,
    lambda table: features.list_passage_features(table, np.zeros_like(table.marks)),
    _compute_quotation_prior,
)
QUOTATION_END = Decision(
    "quotation end",
    lambda table: PARAGRAPH.select_rows(table) & np.roll(_find_quoted_words(table), 1),
    lambda table: np.roll(table.closes_quotation, 1),
    lambda table: features.list_passage_features(
        table, _measure_distances(table, table.opens_quotation)
    ),
    _repeat_prior(0.4, 0.6),
)
"""Whether a quotation closes before a sentence."""
DECISIONS = (
    BOUNDARY,
    TERMINAL,
    INNER,
    CAPITAL,
    FIGURE,
    RESUMPTION,
    PARAGRAPH,
    QUOTATION_START,
    QUOTATION_END,
)
