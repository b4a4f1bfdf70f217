"""From the rows of any text-like file to a transcript."""

import re
from dataclasses import replace
from itertools import pairwise

from courtscribe.transcript.model import DRAFT_NOTICE, Status, Transcript
from courtscribe.transcript.parsing.condensed import unfold_sheets
from courtscribe.transcript.parsing.dialogue import DialogueParser
from courtscribe.transcript.parsing.lines import Line
from courtscribe.transcript.parsing.numbering import find_numbered_pages
from courtscribe.transcript.parsing.pages import split_pages
from courtscribe.transcript.parsing.timed_lines import extract_times

_NOTICE_ROW = re.compile(rf"[\s\d(]*+{DRAFT_NOTICE}\)?(?:\s++(?:Page )?\d.*)?\s*", re.I)
_RUNNING_NUMBER = re.compile(r"\s*+([0-9]{1,6})\.?(?:\s|$)")
_MAX_PAGE_LINES = 60


def parse_rows(session: str, rows: list[str]) -> Transcript:
    """Rows of page images, whole or condensed, or of labelled paragraphs."""
    status = Status.DRAFT if any(map(_NOTICE_ROW.fullmatch, rows)) else Status.SUPPLIED
    row_count = sum(bool(row.strip()) for row in rows)
    rows = list(map(_expand_tabs, rows))
    pages = find_numbered_pages(rows)
    if not pages or max(map(len, pages)) > _MAX_PAGE_LINES:
        return parse_lines(session, [Line(row) for row in _remove_running_numbers(rows)])
    is_condensed = False
    if unfolded := unfold_sheets(rows, pages):
        rows, pages, is_condensed = unfolded, find_numbered_pages(unfolded), True
    if not pages:
        return parse_lines(session, [Line(row) for row in rows])
    lines, source_pages = split_pages(rows, pages)
    row_count = sum(bool(row.strip()) for row in rows) if is_condensed else row_count
    transcript = DialogueParser(lines, source_pages).parse(session, row_count - len(lines))
    return replace(transcript, status=status)


def parse_lines(session: str, lines: list[Line]) -> Transcript:
    """Paragraphs without pages. Blank ones count only for the line numbers in messages."""
    numbered = (
        line._replace(text=_expand_tabs(line.text).rstrip(), row_number=number)
        for number, line in enumerate(lines, 1)
    )
    present = [line for line in numbered if line.text]
    kept = [line for line in present if not _NOTICE_ROW.fullmatch(line.text)]
    timed = extract_times(kept)
    transcript = DialogueParser(timed, ()).parse(session, len(present) - len(timed))
    return replace(transcript, status=Status.DRAFT if len(kept) < len(present) else Status.SUPPLIED)


def _expand_tabs(row: str) -> str:
    """A tab is never a mere word space, so it is at least two columns wide."""
    return row.replace("\t", " " * 4)


def _remove_running_numbers(rows: list[str]) -> list[str]:
    """Line numbers that count on through the whole file, without pages."""
    matches = list(map(_RUNNING_NUMBER.match, rows))
    numbers = [int(match[1]) for match in matches if match]
    ascending_count = sum(b == a + 1 for a, b in pairwise(numbers))
    if ascending_count < sum(bool(row.strip()) for row in rows) / 2:
        return rows
    return [row[match.end() :] if match else row for row, match in zip(rows, matches, strict=True)]
