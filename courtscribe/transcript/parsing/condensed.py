"""Unfolding condensed sheets, which have pages side by side."""

import re
from statistics import median

from courtscribe.text.timecodes import CLOCK_TIME
from courtscribe.transcript.parsing.lines import PAGE_BREAK
from courtscribe.transcript.parsing.numbering import MAX_ROW_WIDTH, NumberedRow, get_gaps


def unfold_sheets(rows: list[str], bands: list[list[NumberedRow]]) -> list[str] | None:
    """The rows of one page after another, or None if `rows` are not condensed.

    `bands` are the runs of numbered rows, each of which spans two pages here.
    """
    numbered_rows = [row for band in bands for row in band]
    # Pages that lie side by side have the same line number twice in one row.
    columns = [_find_second_numbers(rows, row) for row in numbered_rows]
    if sum(map(bool, columns)) <= len(numbered_rows) / 3:
        return None
    gutter = median(found[-1] for found in columns if found)
    gaps = get_gaps(bands, rows)
    is_number_above = bool(_find_page_numbers(gaps[0][::-1]))
    pages: list[tuple[int, list[str]]] = []
    for index, band in enumerate(bands):
        sides = [_split_row(rows, row, gutter) for row in band]
        is_paired = sum(bool(right) for _, right in sides) > len(band) / 2
        halves = _split_band(rows, band, sides) if is_paired else [_get_rows(rows, band)]
        numbers = _find_page_numbers(gaps[index][::-1] if is_number_above else gaps[index + 1])
        for side, half in enumerate(halves):
            # Without printed numbers, a sheet is read down its left half first.
            default_number = index // 2 * 4 + index % 2 + 2 * side + 1
            pages.append((numbers[side] if side < len(numbers) else default_number, half))
    pages.sort(key=lambda page: page[0])
    body = [row for number, page in pages for row in (PAGE_BREAK, f"Page {number}", *page)]
    # Whole sheets before and after the pages hold a cover or a word index.
    front, back = gaps[0], gaps[-1]
    front = front[: len(front) - front[::-1].index(PAGE_BREAK)] if PAGE_BREAK in front else []
    return front + body + (back[back.index(PAGE_BREAK) :] if PAGE_BREAK in back else [])


def _get_rows(rows: list[str], band: list[NumberedRow]) -> list[str]:
    return rows[band[0].index_in_file : band[-1].index_in_file + 1]


def _split_band(
    rows: list[str], band: list[NumberedRow], sides: list[tuple[str, str]]
) -> list[list[str]]:
    """An unnumbered row is split at the last space before the right page's line numbers."""
    by_index = {row.index_in_file: pair for row, pair in zip(band, sides, strict=True)}
    gutter = int(median(len(left) for left, right in sides if right))
    halves: list[list[str]] = [[], []]
    for index, text in enumerate(_get_rows(rows, band), band[0].index_in_file):
        column = text.rfind(" ", 0, gutter + 1) + 1 if len(text) > gutter else len(text)
        left, right = by_index.get(index) or (text[:column], text[column:])
        halves[0].append(left)
        halves[1].append(re.sub(r"^\d(?!\d)", r" \g<0>", right) if index in by_index else right)
    return halves


def _find_second_numbers(rows: list[str], row: NumberedRow) -> list[int]:
    text, number = rows[row.index_in_file], str(row.number)
    if text.find(number, row.text_start) < 0:
        return []
    pattern = re.compile(rf"(?<![^\s|])(?:{CLOCK_TIME}\s+)?{number}(?![^\s|])")
    return [match.start() for match in pattern.finditer(text, max(row.text_start, 1))]


def _split_row(rows: list[str], row: NumberedRow, gutter: float) -> tuple[str, str]:
    text = rows[row.index_in_file]
    column = min(
        _find_second_numbers(rows, row),
        key=lambda start: (text[start - 2 : start] != "  ", abs(start - gutter)),
        default=len(text),
    )
    return text[:column], text[column:]


def _find_page_numbers(furniture: list[str]) -> list[int]:
    for row in [row[:MAX_ROW_WIDTH].replace("|", " ") for row in furniture if row.strip()][:3]:
        numbers = re.findall(r"\bpage ([0-9]{1,5})\b(?! of)", row, re.I)
        if not numbers and re.fullmatch(r"\s*+[0-9]{1,5}(\s++[0-9]{1,5})?\s*+", row):
            numbers = row.split()
        if numbers:
            return list(map(int, numbers))
    return []
