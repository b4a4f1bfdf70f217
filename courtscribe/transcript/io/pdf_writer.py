"""Pages as PDF: one to a sheet, or four to a sheet with a word index."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import batched, groupby, pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from reportlab.lib.pagesizes import LETTER
from reportlab.pdfgen.canvas import Canvas

from courtscribe.runtime.files import write_atomically
from courtscribe.transcript.io.pdf_fonts import draw_text
from courtscribe.transcript.io.pdf_navigation import Navigation, format_destination
from courtscribe.transcript.layout.page import COURIER_WIDTH, Page, PageLine, Row
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.layout.word_index import format_index_rows
from courtscribe.transcript.model import DRAFT_NOTICE, Transcript
from courtscribe.transcript.parsing.lines import get_indent

_WIDTH, _HEIGHT = LETTER
_MARGIN = 30
_INDEX_COLUMNS, _INDEX_FONT_SIZE = 5, 7
_SPARE_COLUMNS = 2
_MAX_FONT_SIZE = 13
_MIN_ROW_COUNT = 11


class _Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


_FULL_PAGE = _Box(54, 54, _WIDTH - 54 - _MARGIN, _HEIGHT - 84)


def write(transcript: Transcript, path: Path, style: Style) -> None:
    write_pages(typeset_pages(transcript, style), transcript, path, style)


def write_pages(pages: list[Page], transcript: Transcript, path: Path, style: Style) -> None:
    with write_atomically(path) as temporary_path:
        canvas = Canvas(str(temporary_path), LETTER, invariant=True, initialFontName="Courier")
        canvas.setTitle(style.caption.title or transcript.session)
        canvas.setAuthor(style.caption.reporter)
        navigation = Navigation(pages, transcript.elements)
        renderer = _PageRenderer(canvas, navigation, style.layout.bold_markers)
        if style.layout.condensed:
            notice = f"{DRAFT_NOTICE * transcript.is_draft} {style.notice}".strip()
            renderer.draw_condensed(pages, notice)
            _draw_index(canvas, pages, notice)
        else:
            renderer.draw_full_pages(enumerate(pages))
        navigation.add_bookmarks(canvas)
        canvas.save()


@dataclass
class _PageRenderer:
    canvas: Canvas
    navigation: Navigation
    has_bold_markers: bool

    def draw_full_pages(self, indexed_pages: Iterable[tuple[int, Page]]) -> None:
        for page_index, page in indexed_pages:
            self._draw_page(page_index, page, _FULL_PAGE)
            self.canvas.showPage()

    def draw_condensed(self, pages: list[Page], notice: str) -> None:
        """A cover or index without line numbers gets a whole sheet."""
        width, height = _WIDTH / 2 - _MARGIN, _HEIGHT / 2 - _MARGIN
        for is_numbered, group in groupby(enumerate(pages), lambda pair: pair[1].has_line_numbers):
            if not is_numbered:
                self.draw_full_pages(group)
                continue
            for sheet in batched(group, 4):
                for index, (page_index, page) in enumerate(sheet):
                    page = _align_rows(
                        page, sheet[index ^ 2][1] if index ^ 2 < len(sheet) else page
                    )
                    left, bottom = _MARGIN + index // 2 * width, _MARGIN + (1 - index % 2) * height
                    number = f"Page {page.number}".rjust(page.width - len(notice))
                    header = " " * page.margin_columns + notice + number
                    box = _Box(left, bottom, width - 4, height - 4)
                    self._draw_page(page_index, replace(page, header=(header,), footer=()), box)
                self.canvas.showPage()

    def _draw_page(self, page_index: int, page: Page, box: _Box) -> None:
        canvas, margin_columns = self.canvas, page.margin_columns
        self.navigation.mark_page(canvas, page_index)
        # Rows between numbered ones share their space, so that every full page has one frame.
        numbered_count = sum(row.number is not None for row in page.rows)
        is_squeezed = box is _FULL_PAGE and numbered_count >= _MIN_ROW_COUNT
        line_count = numbered_count if is_squeezed else len(page.rows)
        row_count = max(len(page.header) + line_count + len(page.footer), _MIN_ROW_COUNT)
        step = box.height / (row_count + 1.5)
        row_step = step * (line_count - 1) / (len(page.rows) - 1) if is_squeezed else step
        columns = margin_columns + page.width + _SPARE_COLUMNS
        font_size = min(box.width / columns / COURIER_WIDTH, step * 0.9, row_step, _MAX_FONT_SIZE)
        column_width = font_size * COURIER_WIDTH

        def draw_row(column: int, y: float, text: str, bold_columns: int = 0) -> None:
            """A row that is too wide for the page is set smaller, with its indent."""
            left = box.left + column * column_width
            available = box.left + box.width - left - column_width / 2
            size = min(font_size, available / max(len(text), 1) / COURIER_WIDTH)
            if bold_columns:
                canvas.setFont("Courier-Bold", size)
                x = left + get_indent(text) * size * COURIER_WIDTH
                canvas.drawString(x, y, text[:bold_columns].lstrip())
                text = " " * bold_columns + text[bold_columns:]
            if text.strip():
                x = left + get_indent(text) * size * COURIER_WIDTH
                draw_text(canvas, x, y, text.lstrip(), size)

        y = box.bottom + box.height - step * 0.6
        for text in page.header:
            draw_row(0, y, text)
            y -= step
        text_left = box.left + margin_columns * column_width
        if margin_columns:
            rule, height = text_left - column_width, (line_count + 0.9) * step
            canvas.setLineWidth(0.5)
            canvas.rect(rule, y + step * 0.6 - height, box.left + box.width - rule, height)
        y -= step * 0.5
        for row in page.rows:
            draw_row(0, y, page.format_margin(row))
            draw_row(
                margin_columns, y, row.line.text, self.has_bold_markers and row.line.marker_end
            )
            for start, stop, target_index in self.navigation.find_links(row.line):
                left, right = (text_left + column * column_width for column in (start, stop))
                rectangle = (left, y - font_size / 4, right, y + font_size * 3 / 4)
                canvas.linkAbsolute("", format_destination(target_index), rectangle)
            y -= row_step
        y -= step - row_step
        for index, text in enumerate(page.footer):
            draw_row(0, y - (index + 0.55) * step, text)


def _align_rows(page: Page, neighbour: Page) -> Page:
    """Pad `page` with blank rows, so that its line numbers are level with those of `neighbour`."""
    rows: list[Row] = []
    for own, other in zip_longest(_group_by_line(page), _group_by_line(neighbour), fillvalue=()):
        rows += (*own, *[Row(None, PageLine())] * (len(other) - len(own)))
    return replace(page, rows=rows, width=max(page.width, neighbour.width))


def _group_by_line(page: Page) -> list[Sequence[Row]]:
    """The rows above the first numbered row, then each numbered row with the rows below it."""
    starts = [index for index, row in enumerate(page.rows) if row.number is not None]
    return [page.rows[start:stop] for start, stop in pairwise([0, *starts, len(page.rows)])]


def _draw_index(canvas: Canvas, pages: list[Page], notice: str) -> None:
    width, step = (_WIDTH - 2 * _MARGIN) / _INDEX_COLUMNS, _INDEX_FONT_SIZE * 1.2
    rows = format_index_rows(pages, int(width / _INDEX_FONT_SIZE / COURIER_WIDTH) - 2)
    column_length = int((_HEIGHT - 3 * _MARGIN) / step)
    for sheet in batched(rows, column_length * _INDEX_COLUMNS):
        draw_text(canvas, _MARGIN, _HEIGHT - 1.3 * _MARGIN, f"WORD INDEX  {notice}", 9)
        for index, row in enumerate(sheet):
            column, depth = divmod(index, column_length)
            x, y = _MARGIN + column * width, _HEIGHT - 2 * _MARGIN - depth * step
            draw_text(canvas, x, y, row, _INDEX_FONT_SIZE)
        canvas.showPage()
