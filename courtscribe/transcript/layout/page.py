"""The page model, which the text, PDF and DOCX writers and the review page share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.layout.house_style import PrintedWord
from courtscribe.transcript.model import Element

COURIER_WIDTH = 0.6
"""The width of each character, as a share of the font size."""
NUMBER_COLUMNS = 4
"""A line number, and the two spaces after it."""
_MARKER = re.compile(r" *[QA][.:]?(?=\s|$)(?!.*[^)]:)")


class PageLine(NamedTuple):
    lead: str = ""
    """The indent and the label, or all of a generated line."""
    words: tuple[PrintedWord, ...] = ()
    element_id: int = 0
    """0 on a blank line, and on a generated title page or certificate."""
    source_ids: tuple[int, ...] = ()
    """In a generated index: the tokens from which the line was made."""

    @property
    def text(self) -> str:
        if not self.words:
            return self.lead.rstrip()
        later = [" " * word.spaces + word.text for word in self.words[1:]]
        return "".join([self.lead, self.words[0].text, *later])

    @property
    def marker_end(self) -> int:
        """The column after a leading `Q.` or `A.`, or 0 if the line starts with neither."""
        match = _MARKER.match(self.lead) if self.element_id else None
        return match.end() if match else 0

    def format_time(self, clock: Callable[[float], float]) -> str:
        seconds = self.words[0].start if self.words else None
        return "" if seconds is None else format_timecode(clock(seconds), hour_digits=2)


class Row(NamedTuple):
    number: int | None
    line: PageLine
    margin_time: str = ""


@dataclass(frozen=True)
class Page:
    number: int
    rows: list[Row]
    width: int
    """Of the text, in characters. A row with a very long word may exceed it."""
    header: tuple[str, ...] = ()
    footer: tuple[str, ...] = ()
    time_columns: int = 0
    """The width of the margin that holds times."""

    @property
    def has_line_numbers(self) -> bool:
        return any(row.number is not None for row in self.rows)

    @property
    def margin_columns(self) -> int:
        return self.time_columns + NUMBER_COLUMNS if self.has_line_numbers else 0

    def format_margin(self, row: Row) -> str:
        return f"{row.margin_time:{self.time_columns}}{'' if row.number is None else row.number:>2}"

    def format_rows(self) -> Iterator[str]:
        """The header, the numbered lines and the footer, in a fixed-width grid."""
        yield from self.header
        margin_columns = self.margin_columns
        for row in self.rows:
            margin = self.format_margin(row).rstrip().ljust(margin_columns)
            yield (margin + row.line.text).rstrip()
        yield from self.footer


def fill_masks(words: Iterable[PrintedWord], element: Element) -> Iterator[PrintedWord]:
    """Each sealed word becomes as many asterisks as it had characters."""
    for word in words:
        width = None if word.token_index is None else element.tokens[word.token_index].mask_width
        yield word if width is None else word._replace(text="*" * width)


def join_masks(line: PageLine, element: Element) -> PageLine:
    """Adjacent masks become one bar, so that the lengths of the words do not show."""

    def is_mask(word: PrintedWord) -> bool:
        index = word.token_index
        return index is not None and element.tokens[index].mask_width is not None

    words: list[PrintedWord] = []
    for is_sealed, group in groupby(line.words, is_mask):
        run = tuple(group)
        if is_sealed:
            run = (run[0]._replace(text="*" * len(PageLine("", run).text), end=run[-1].end),)
        words += run
    return line._replace(words=tuple(words))


def has_masks(element: Element) -> bool:
    return any(token.mask_width is not None for token in element.tokens)


def find_line_end(words: Sequence[PrintedWord], start: int, width: int) -> int:
    """The index after the last of the words from `start` that fit in `width` columns."""
    end, used = start, -words[start].spaces if start < len(words) else 0
    while end < len(words) and (used := used + words[end].spaces + len(words[end].text)) <= width:
        end += 1
    return end
