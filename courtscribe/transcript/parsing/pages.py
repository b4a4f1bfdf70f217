"""Separating page images into lines of text, and the pages and furniture around them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

from courtscribe.text.timecodes import CLOCK_TIME
from courtscribe.transcript.model import SourcePage, SourceRow
from courtscribe.transcript.parsing.lines import PAGE_BREAK, Line, get_indent
from courtscribe.transcript.parsing.markers import starts_turn
from courtscribe.transcript.parsing.numbering import NumberedRow, find_page_numbers, get_gaps
from courtscribe.transcript.tokens import Position

_MARGIN_TIME = re.compile(rf"^\s*+({CLOCK_TIME})(?:\s\s|$)|\s\s({CLOCK_TIME})$")
_MAX_FURNITURE_ROWS = 6
# Fewer of a file's rows than this share can end in a time that was spoken.
_MIN_TIMED_SHARE = 1 / 12


@dataclass
class _Row:
    text: str
    number: int | None = None
    margin_time: str = ""


@dataclass
class _Sheet:
    rows: list[_Row]
    number: int | None = None
    """None on a sheet without numbered lines."""
    margin: int = 0
    """The columns that hold the line numbers."""
    header: list[str] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)


def split_pages(
    rows: list[str], numbered_pages: list[list[NumberedRow]]
) -> tuple[list[Line], tuple[SourcePage, ...]]:
    """Every row of `rows` that is not blank ends as a line, or as a page's header or footer."""
    gaps = get_gaps(numbered_pages, rows)
    numbers, is_number_at_foot = find_page_numbers(gaps)
    counts = Counter(key for gap in gaps for key in set(map(_get_furniture_key, gap)))
    repeated = {key for key, count in counts.items() if count > 1}
    pages = [_read_page(rows, *page) for page in zip(numbered_pages, numbers, strict=True)]
    sheets: list[_Sheet] = []
    for previous, gap, page in zip([None, *pages], gaps, [*pages, None], strict=True):
        footer, whole_sheets, header = _split_gap(gap, previous, page, is_number_at_foot)
        if previous:
            previous.footer, overflow = _separate_furniture(footer, repeated)
            previous.rows += overflow
            sheets.append(previous)
        sheets += (_Sheet(list(map(_Row, sheet))) for sheet in whole_sheets)
        if page:
            page.header, overflow = _separate_furniture(header, repeated)
            page.rows[:0] = overflow
    _extract_margin_times([row for page in pages for row in page.rows])
    return _create_lines(sheets, numbers[0])


def _read_page(rows: list[str], numbered_rows: list[NumberedRow], number: int) -> _Sheet:
    by_index = {row.index_in_file: row for row in numbered_rows}
    is_ruled = sum(rows[index].rstrip().endswith("|") for index in by_index) > len(by_index) / 2
    page_rows = []
    for index in range(numbered_rows[0].index_in_file, numbered_rows[-1].index_in_file + 1):
        text = rows[index].rstrip()
        text = text.removesuffix("|").rstrip() if is_ruled else text
        if row := by_index.get(index):
            text = " " * row.text_start + text[row.text_start :]
            page_rows.append(_Row(text.rstrip(), row.number, row.margin_time))
        # Single-spaced text has unnumbered rows between the numbered ones.
        elif text.strip(" |"):
            page_rows.append(_Row(re.sub(r"^(\s*)\|", r"\1 ", text)))
    return _Sheet(page_rows, number, max(row.number_end for row in numbered_rows))


def _split_gap(
    gap: list[str], previous: _Sheet | None, following: _Sheet | None, is_number_at_foot: bool
) -> tuple[list[str], list[list[str]], list[str]]:
    """The footer of `previous`, the unnumbered sheets, and the header of `following`."""
    parts: list[list[str]] = [[]]
    for row in gap:
        if row == PAGE_BREAK:
            parts.append([])
        elif row.strip():
            parts[-1].append(row.rstrip())
    if len(parts) == 1 and previous and following:
        parts = [parts[0], []] if is_number_at_foot else [[], parts[0]]
    footer = parts.pop(0) if previous else []
    header = parts.pop() if following else []
    # Without form feeds, a cover or an index runs into the furniture of the page next to it.
    if not previous and len(header) > _MAX_FURNITURE_ROWS:
        parts, header = [*parts, header[:-2]], header[-2:]
    if not following and len(footer) > _MAX_FURNITURE_ROWS:
        footer, parts = footer[:2], [footer[2:], *parts]
    # A blank sheet between two pages stays, so that each page keeps its ordinal.
    return footer, [part for part in parts if part or (previous and following)], header


def _get_furniture_key(row: str) -> str:
    return re.sub(r"[\W\d]", "", row[:200])


def _separate_furniture(rows: list[str], repeated: set[str]) -> tuple[list[str], list[_Row]]:
    """A row outside the numbered lines is text if it is a turn, a sentence or an index entry."""
    furniture, overflow = [], list[_Row]()
    for row in rows:
        words = row.split()
        is_sentence = sum(word[0].islower() for word in words) > len(words) / 2
        is_text = starts_turn(row.strip()) or ("....." in row and row[-1].isdecimal())
        if is_text or (is_sentence and _get_furniture_key(row) not in repeated):
            overflow.append(_Row(row))
        else:
            furniture.append(row)
    return furniture, overflow


def _extract_margin_times(rows: list[_Row]) -> None:
    matches = [
        (row, match) for row in rows if ":" in row.text if (match := _MARGIN_TIME.search(row.text))
    ]
    if len(matches) >= _MIN_TIMED_SHARE * sum(bool(row.text) for row in rows):
        for row, match in matches:
            row.margin_time = match[1] or match[2]
            blank = " " * len(match[0])
            row.text = (row.text[: match.start()] + blank + row.text[match.end() :]).rstrip()


def _measure_gutter(sheets: list[_Sheet]) -> int:
    """The columns between the line numbers and the text. A few sheets may have fewer."""
    gutters = sorted(
        min(indents) - sheet.margin
        for sheet in sheets
        if (indents := [get_indent(row.text) for row in sheet.rows if row.number and row.text])
    )
    return gutters[len(gutters) // 10] if gutters else 0


def _create_lines(
    sheets: list[_Sheet], first_number: int
) -> tuple[list[Line], tuple[SourcePage, ...]]:
    gutter = _measure_gutter(sheets)
    lines: list[Line] = []
    pages: list[SourcePage] = []
    leading_count = len(list(next(groupby(sheets, lambda sheet: sheet.number is None))[1]))
    for page_index, sheet in enumerate(sheets):
        page_number = sheet.number or (
            pages[-1].number + 1 if pages else max(first_number - leading_count, 0)
        )
        is_verbatim = (
            sheet.number is None and sum(starts_turn(row.text.strip()) for row in sheet.rows) < 2
        )
        margin = sheet.margin + gutter if sheet.number else 0
        source_rows, line_number, width = [], 0, 0
        for row_index, row in enumerate(sheet.rows):
            text = row.text[min(get_indent(row.text), max(margin, 0)) :]
            source_rows.append(SourceRow(row.number, get_indent(text), row.margin_time))
            line_number, width = row.number or line_number, max(width, len(text))
            if text:
                position = Position(page_number, line_number, page_index, row_index)
                lines.append(Line(text, None, position, is_verbatim=is_verbatim))
        pages.append(
            SourcePage(
                page_number, tuple(source_rows), width, tuple(sheet.header), tuple(sheet.footer)
            )
        )
    return lines, tuple(pages)
