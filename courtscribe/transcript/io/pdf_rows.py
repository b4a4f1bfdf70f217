"""Positioned spans as rows of monospaced text."""

import re
from bisect import bisect
from collections import Counter
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median_low
from typing import NamedTuple

from courtscribe.text.timecodes import CLOCK_TIME
from courtscribe.transcript.io.pdf_objects import get_font_address
from courtscribe.transcript.io.pdf_spans import HIDDEN_CHARACTER, RIGHT_TO_LEFT, Span

REDACTED = "[***]"

# Distances in units of the font size.
_MAX_BASELINE_OFFSET = 0.6
_MAX_ROUNDING_ERROR = 0.03
_MIN_WORD_GAP = 0.1
_MAX_LETTER_SPACING = 0.5
_MAX_KERNING_OVERLAP = 0.35
_MIN_WIDE_GAP = 0.9
_COURIER_PITCH = 0.6
# Below the mean of common fonts, so that text ends before the column of what follows it.
_PROPORTIONAL_PITCH = 0.38

_MAX_COLUMN = 1000
_CLOCK_TIME = re.compile(CLOCK_TIME)
# Visible punctuation at either end of a covered word stays.
_PUNCTUATION = ".,;:?!\"'()[]-\u2013\u2014\u2018\u2019\u201c\u201d"


class _Grid(NamedTuple):
    origin: float
    pitch: float
    is_monospaced: bool


def format_rows(spans: list[Span]) -> list[str]:
    if not spans:
        return []
    characters = "".join([span.text for span in spans])
    has_right_to_left = not characters.isascii() and bool(RIGHT_TO_LEFT.search(characters))
    if has_right_to_left:
        # Rows are assembled in visual order, then reversed back to logical order.
        for span in spans:
            span.text = _reverse_right_to_left(span.text)
    grid, margin_time_indices = _fit_grid(spans), _find_margin_times(spans)
    rows = [_format_row(row, grid, margin_time_indices) for row in _group_rows(spans)]
    if has_right_to_left:
        rows = [_reverse_right_to_left(row) for row in rows]
    return [_replace_hidden_words(row) for row in rows]


def format_watermarks(spans: list[Span]) -> list[str]:
    """At most one row, in which a tiled watermark appears once."""
    parts = [span.text for span in spans[:1]]
    for previous, span in pairwise(spans):
        if span.source is previous.source:
            parts.append(" " if previous.separator else "")
        else:
            distance = abs(complex(span.left - previous.left, span.baseline - previous.baseline))
            # Some programs draw each letter of a rotated word as an object of its own.
            is_next_letter = len(previous.text) == 1 and distance < 1.1 * span.source.size
            parts.append((" " if previous.separator == " " else "") if is_next_letter else "\n")
        parts.append(span.text)
    row = "  ".join(dict.fromkeys("".join(parts).split("\n")))
    return [_replace_hidden_words(row)] if row else []


def _group_rows(spans: list[Span]) -> list[list[Span]]:
    """Baselines with more text start rows, so a line number joins the nearest line of text."""
    levels: dict[int, list[Span]] = {}
    for baseline, group in groupby(spans, attrgetter("baseline")):
        levels.setdefault(round(baseline * 2), []).extend(group)
    baselines: list[float] = []
    rows: list[list[Span]] = []
    for level in sorted(levels.values(), key=_measure_level, reverse=True):
        baseline, size = level[0].baseline, level[-1].source.size
        index = nearest = bisect(baselines, baseline)
        if index == len(rows) or (index and 2 * baseline < baselines[index - 1] + baselines[index]):
            nearest -= 1
        if rows and abs(baselines[nearest] - baseline) <= _MAX_BASELINE_OFFSET * min(
            max(size, rows[nearest][0].source.size), 1.5 * size
        ):
            rows[nearest] += level
        else:
            baselines.insert(index, baseline)
            rows.insert(index, level)
    return [sorted(row, key=attrgetter("left")) for row in reversed(rows)]


def _measure_level(level: list[Span]) -> tuple[int, float]:
    return len(level), level[0].right - level[0].left


def _fit_grid(spans: list[Span]) -> _Grid:
    size = median_low([span.source.size for span in spans])
    # The advance and the character count from each span to the next, across at most one space.
    samples = [
        (advance, len(one.text) + other.start - one.stop, one.left)
        for one, other in pairwise(spans)
        if one.baseline == other.baseline
        and 0 <= other.start - one.stop <= 1
        and other.left - one.right < _MIN_WIDE_GAP * size
        and (advance := other.left - one.left) > 0.1 * size
    ]
    leftmost = min([span.left for span in spans])
    if not samples:
        return _Grid(leftmost, _COURIER_PITCH * size, True)
    median_pitch = median_low([advance / count for advance, count, _ in samples])
    low, high = 0.975 * median_pitch, 1.025 * median_pitch
    inliers = [sample for sample in samples if low < sample[0] / sample[1] < high]
    if len(inliers) < 0.6 * len(samples):
        return _Grid(leftmost, _PROPORTIONAL_PITCH * size, False)
    advances, counts, lefts = zip(*inliers, strict=True)
    pitch = sum(advances) / sum(counts)
    # The grid follows the body text: the line numbers may be a fraction of a column off it.
    body_left = median_low(lefts)
    return _Grid(body_left - round((body_left - leftmost) / pitch) * pitch, pitch, True)


def _find_margin_times(spans: list[Span]) -> set[int]:
    """The `start` of each time that begins a text object and is aligned with two more."""
    times = [
        span
        for index, span in enumerate(spans)
        if span.source is not spans[index - 1].source
        and span.text[0].isdigit()
        and (len(span.text) > 2 or not span.separator)
        # An irregular word has one span per glyph.
        and _CLOCK_TIME.match("".join([s.text + s.separator for s in spans[index : index + 5]]))
    ]
    counts = Counter(round(span.left) for span in times)
    return {span.start for span in times if counts[round(span.left)] >= 3}


def _format_row(row: list[Span], grid: _Grid, margin_time_indices: set[int]) -> str:
    origin, pitch, is_monospaced = grid
    previous = row[0]
    text = " " * min(round((previous.left - origin) / pitch), _MAX_COLUMN) + previous.text
    for span in row[1:]:
        gap, size = span.left - previous.right, span.source.size
        if gap < 0 and _is_overprint(previous, span):
            if len(span.text) > len(previous.text):
                text, previous = text.removesuffix(previous.text) + span.text, span
            continue
        is_margin_time = span.start in margin_time_indices
        if gap > _MIN_WIDE_GAP * size and gap > 1.5 * pitch:
            minimum = 2
        elif is_monospaced and gap > 1.1 * pitch and span.source is not previous.source:
            minimum = 1
        else:
            minimum = 0
        if minimum or is_margin_time:
            column = min(round((span.left - origin) / pitch), _MAX_COLUMN)
            text += " " * max(column - len(text), 2 if is_margin_time else minimum)
        elif (previous.separator == " " and span.start == previous.stop + 1) or not _is_same_word(
            previous, span
        ):
            text += " "
        text += span.text
        previous = span
    return text


def _is_same_word(previous: Span, span: Span) -> bool:
    gap = (span.left - previous.right) / max(previous.source.size, span.source.size)
    if span.source is previous.source and span.start == previous.stop:
        return gap < _MAX_LETTER_SPACING
    # A word index may set a page number almost against its bold entry.
    if (
        gap > _MAX_ROUNDING_ERROR
        and previous.text[-1].isalpha()
        and span.text[0].isdigit()
        and get_font_address(previous.source) != get_font_address(span.source)
    ):
        return False
    # A combining accent lies wholly over the glyph before it.
    is_glyph = len(span.text) == 1 or len(previous.text) == 1
    return gap < _MIN_WORD_GAP and (is_glyph or gap > -_MAX_KERNING_OVERLAP)


def _is_overprint(previous: Span, span: Span) -> bool:
    """Whether one span repeats all or part of the other, at nearly the same position."""
    shorter, longer = sorted((previous, span), key=lambda each: len(each.text))
    overlap = min(previous.right, span.right) - span.left
    return shorter.text in longer.text and overlap > 0.5 * (shorter.right - shorter.left)


def _reverse_right_to_left(text: str) -> str:
    return RIGHT_TO_LEFT.sub(lambda run: run[0][::-1], text)


def _replace_hidden_words(row: str) -> str:
    if HIDDEN_CHARACTER not in row:
        return row
    result, column = "", 0
    for gap, word in re.findall(r"( *)([^ ]+)", row):
        column += len(gap)
        # Text after a wide gap keeps its column, whatever the length of a replaced word.
        result += " " * max(column - len(result), 2) if len(gap) > 2 else gap
        column += len(word)
        if HIDDEN_CHARACTER in word:
            word = word.replace(word.strip(_PUNCTUATION), REDACTED)
        result += word
    return result
