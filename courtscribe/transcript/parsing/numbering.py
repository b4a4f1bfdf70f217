"""Finding the line numbers and page numbers of page images."""

import re
from collections import defaultdict
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from courtscribe.text.timecodes import CLOCK_TIME
from courtscribe.transcript.parsing.lines import PAGE_BREAK

MAX_ROW_WIDTH = 400
_NUMBERED_ROW = re.compile(rf"[\s|]*+(?:({CLOCK_TIME})\s++)?([0-9][0-9]?)(?:[\s|]++|$)")
_STAMP = re.compile(r"page ?id\W{0,4}\d+|page:? \d+ of \d+", re.I)
_MIN_PAGE_LINES = 10
_MIN_RUN_LINES = 3
_MAX_ROW_STEP = 12
_MAX_FURNITURE_ROWS = 6


class NumberedRow(NamedTuple):
    index_in_file: int
    number: int
    number_end: int
    """The column after the number."""
    text_start: int
    """The column of the text, or the row's length if it has none."""
    margin_time: str
    has_text: bool

    @property
    def is_set_off(self) -> bool:
        """Whether more than a word space follows the number, unlike in "21 days by then"."""
        return not self.has_text or self.text_start - self.number_end > 1


def find_numbered_pages(rows: list[str]) -> list[list[NumberedRow]]:
    """Runs of rows numbered 1, 2, 3 and so on. Empty unless they make up most of the text."""
    candidates = _remove_running_heads(_find_candidates(rows), rows)
    runs = _group_into_runs(candidates, rows)
    # A word index has short runs of numbers too, but they do not start at the top of a page.
    pages = [
        run
        for run in runs
        if len(run) >= (_MIN_RUN_LINES if run[0].number <= 2 else _MIN_PAGE_LINES)
    ]
    row_count, numbered_count = sum(bool(row.strip()) for row in rows), sum(map(len, pages))
    lengths = [page[-1].number for page in pages if len(page) >= _MIN_PAGE_LINES]
    if not pages or numbered_count < row_count * (0.2 if lengths else 0.7):
        return []
    length = mode(lengths or [page[-1].number for page in pages])
    for page in pages:
        # A page number can be mistaken for one more line number.
        while page[-1].number > length >= page[-3].number and len(page) > _MIN_RUN_LINES:
            if page[-1].has_text and page[-1].number_end == page[-2].number_end:
                break
            page.pop()
    return _add_irregular_rows(pages, candidates, rows)


def get_gaps(pages: list[list[NumberedRow]], rows: list[str]) -> list[list[str]]:
    """The rows before each page, and those after the last."""
    starts = [0, *(page[-1].index_in_file + 1 for page in pages)]
    ends = [*(page[0].index_in_file for page in pages), len(rows)]
    return [rows[start:end] for start, end in zip(starts, ends, strict=True)]


def find_page_numbers(gaps: list[list[str]]) -> tuple[list[int], bool]:
    """Of the numbers around each page, those that count up; and whether they are at the foot."""
    above = _select_counting([_list_numbers(gap[::-1]) for gap in gaps[:-1]])
    below = _select_counting([_list_numbers(gap) for gap in gaps[1:]])
    # With no form feeds, one page's foot is the next one's head, and the first page decides.
    has_unnumbered_cover = above[1:2] == [2]
    is_at_foot = below.count(None) < above.count(None) and not has_unnumbered_cover
    numbers: list[int] = []
    for number in below if is_at_foot else above:
        numbers.append(number or (numbers[-1] + 1 if numbers else 1))
    return numbers, is_at_foot


def _find_candidates(rows: list[str]) -> list[NumberedRow]:
    matches = (len(row) < MAX_ROW_WIDTH and _NUMBERED_ROW.match(row) for row in rows)
    found = [
        NumberedRow(index, int(m[2]), m.end(2), m.end(), m[1] or "", m.end() < len(m.string))
        for index, m in enumerate(matches)
        if m
    ]
    # Of two rows that start with the same number, the one that is set off is the numbered line.
    return [
        row
        for row, following in zip(found, [*found[1:], None], strict=False)
        if row.is_set_off
        or not (following and following.is_set_off and following.number == row.number)
    ]


def _remove_running_heads(candidates: list[NumberedRow], rows: list[str]) -> list[NumberedRow]:
    """A page number may stand in the column of the line numbers, before a repeated text."""
    rows_by_text: defaultdict[str, list[NumberedRow]] = defaultdict(list)
    for row, following in pairwise(candidates):
        if following.number == 1 and row.has_text:
            rows_by_text[rows[row.index_in_file][row.text_start :].rstrip()].append(row)
    heads = {
        row
        for group in rows_by_text.values()
        if len({row.number for row in group}) > max(len(group) / 2, 2)
        for row in group
    }
    return [row for row in candidates if row not in heads]


def _group_into_runs(candidates: list[NumberedRow], rows: list[str]) -> list[list[NumberedRow]]:
    runs: list[list[NumberedRow]] = []
    for index, row in enumerate(candidates):
        previous_index = runs[-1][-1].index_in_file if runs else -_MAX_ROW_STEP - 1
        is_near = row.index_in_file - previous_index <= _MAX_ROW_STEP
        is_near = is_near and PAGE_BREAK not in rows[previous_index : row.index_in_file]
        last = runs[-1][-1].number if is_near else 0
        following = [other.number for other in candidates[index + 1 : index + 3]]
        is_continued = following[:1] == [row.number + 1]
        interrupts = last > 1 and following[:1] == [last + 1]
        is_repeated = last == 1 and runs[-1][-1].has_text and row.has_text
        is_first_line = row.number == 1 and not interrupts and not is_repeated
        if is_first_line or (is_continued and (not is_near or row.number < last - _MIN_PAGE_LINES)):
            runs.append([row])
        elif is_near and row.number > last:
            # Some numbers may be missing, and an unnumbered row may start with a number.
            is_plausible = last + 1 not in following and (is_continued or row.number == last + 2)
            if row.number == last + 1 or is_plausible:
                runs[-1].append(row)
    return runs


def _add_irregular_rows(
    pages: list[list[NumberedRow]], candidates: list[NumberedRow], rows: list[str]
) -> list[list[NumberedRow]]:
    """A line that a person copied or moved has a number out of sequence, in the usual column."""
    by_index = {row.index_in_file: row for row in candidates if row.has_text and row.is_set_off}
    limits = [*(page[0].index_in_file for page in pages[1:]), len(rows)]
    extended = []
    for page, limit in zip(pages, limits, strict=True):
        columns, regular = (
            {row.number_end for row in page},
            {row.index_in_file: row for row in page},
        )
        last_index, result = page[-1].index_in_file, []
        for index in range(page[0].index_in_file, limit):
            row = regular.get(index)
            if row is None and (other := by_index.get(index)) and other.number_end in columns:
                row = other if other.number <= page[-1].number else None
            if row:
                result.append(row)
            elif index > last_index and (rows[index].strip() or rows[index] == PAGE_BREAK):
                break
        extended.append(result)
    return extended


def _list_numbers(gap: list[str]) -> list[int]:
    """The numbers in the rows nearest a page, with the most probable page number first."""
    on_sheet = gap[: gap.index(PAGE_BREAK)] if PAGE_BREAK in gap else gap
    furniture = [row for row in on_sheet if row.strip()][:_MAX_FURNITURE_ROWS]
    texts = (_STAMP.sub("", row[-MAX_ROW_WIDTH:]) for row in furniture)
    return [int(number) for text in texts for number in re.findall(r"\b[0-9]{1,5}\b", text)[::-1]]


def _select_counting(candidates: list[list[int]]) -> list[int | None]:
    if len(candidates) == 1:
        return [next(iter(candidates[0]), None)]
    neighbours = zip([[], *candidates], candidates, [*candidates[1:], []], strict=False)
    return [
        next((n for n in own if (n - 1 in before or n + 1 in after) and n not in before), None)
        for before, own, after in neighbours
    ]
