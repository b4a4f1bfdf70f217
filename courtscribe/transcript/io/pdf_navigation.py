"""A PDF's bookmarks, and the links from its indexes to the pages that they cite."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportlab.pdfgen.canvas import Canvas

from courtscribe.transcript.layout.index_entries import list_examinations, list_exhibit_events
from courtscribe.transcript.layout.locations import PageLocator
from courtscribe.transcript.layout.page import Page, PageLine
from courtscribe.transcript.model import Element

_SECTION_TITLES = {
    "APPEARANCES": "Appearances",
    "PROCEEDINGS": "Proceedings",
    "CERTIFICATE": "Certificate",
    "CERTIFICATION": "Certificate",
    "INDEX": "Index",
    "INDEXOFWITNESSES": "Index of witnesses",
    "INDEXOFEXHIBITS": "Index of exhibits",
    "EXHIBITS": "Index of exhibits",
}
_HEADING_ROW_COUNT = 3
_PAGE_CELLS = re.compile(r"\.\.\.((?: *\d{1,6}\b)+)$")


class Bookmark(NamedTuple):
    page_index: int
    title: str
    level: int = 0


class Link(NamedTuple):
    start_column: int
    stop_column: int
    page_index: int


class Navigation:
    """`pages` may be an excerpt. A bookmark or link to a page that it lacks is left out."""

    def __init__(self, pages: Sequence[Page], elements: Sequence[Element]) -> None:
        locator = PageLocator(pages)
        groups = [*_list_sections(pages), *_list_witnesses(elements, locator)]
        groups.sort(key=lambda group: group[0].page_index)
        groups.append(_list_exhibits(elements, locator))
        self._bookmarks = [bookmark for group in groups for bookmark in group]
        self._indices = {page.number: index for index, page in reversed(list(enumerate(pages)))}

    def mark_page(self, canvas: Canvas, page_index: int) -> None:
        """Make the current sheet the target of the links and bookmarks to `page_index`."""
        canvas.bookmarkPage(format_destination(page_index))
        # ReportLab keeps one title for each key, so each bookmark needs a key of its own.
        for number, bookmark in enumerate(self._bookmarks):
            if bookmark.page_index == page_index:
                canvas.bookmarkPage(f"bookmark-{number}")

    def find_links(self, line: PageLine) -> Iterator[Link]:
        """One for each page number after a row of dots. The first covers the entry's text too."""
        is_speech = any(word.position is not None for word in line.words)
        if is_speech or "..." not in line.text or not (cells := _PAGE_CELLS.search(line.text)):
            return
        start = 0
        for number in re.compile(r"\d+").finditer(line.text, cells.start(1)):
            if int(number[0]) in self._indices:
                yield Link(start, number.end(), self._indices[int(number[0])])
            start = number.end()

    def add_bookmarks(self, canvas: Canvas) -> None:
        for number, bookmark in enumerate(self._bookmarks):
            canvas.addOutlineEntry(bookmark.title, f"bookmark-{number}", bookmark.level)


def format_destination(page_index: int) -> str:
    return f"page-{page_index}"


def _list_sections(pages: Sequence[Page]) -> list[list[Bookmark]]:
    first_indices: dict[str, int] = {}
    for index, page in enumerate(pages):
        for row in page.rows[:_HEADING_ROW_COUNT]:
            if title := _SECTION_TITLES.get(row.line.text.replace(" ", "").rstrip(":")):
                first_indices.setdefault(title, index)
    return [[Bookmark(index, title)] for title, index in first_indices.items()]


def _list_witnesses(elements: Sequence[Element], locator: PageLocator) -> list[list[Bookmark]]:
    groups: list[list[Bookmark]] = []
    for examination in list_examinations(elements):
        if citation := locator.locate_token(examination.element_id):
            if not groups or groups[-1][0].title != examination.witness:
                groups.append([Bookmark(citation.page_index, examination.witness)])
            groups[-1].append(Bookmark(citation.page_index, examination.title, 1))
    return groups


def _list_exhibits(elements: Sequence[Element], locator: PageLocator) -> list[Bookmark]:
    bookmarks = []
    for event in list_exhibit_events(elements):
        if citation := locator.locate_token(event.element_id, event.token_index):
            action = "received" if event.is_admission else "marked"
            title = f"{event.party} Exhibit {event.number} {action}".strip()
            bookmarks.append(Bookmark(citation.page_index, title, 1))
    return bookmarks and [Bookmark(bookmarks[0].page_index, "Exhibits"), *bookmarks]
