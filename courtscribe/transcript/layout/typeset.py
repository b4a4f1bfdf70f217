"""Setting a transcript as pages: those that it was read from, or new ones in a layout."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import batched, takewhile

from courtscribe.transcript.layout import front_matter, indexes
from courtscribe.transcript.layout.locations import PageLocator
from courtscribe.transcript.layout.page import NUMBER_COLUMNS, Page, PageLine, Row
from courtscribe.transcript.layout.paragraphs import pair_with_next_turns
from courtscribe.transcript.layout.source_pages import restore_pages
from courtscribe.transcript.layout.style import Layout, Style
from courtscribe.transcript.layout.wrapping import wrap_element
from courtscribe.transcript.model import (
    DRAFT_NOTICE,
    BlockKind,
    Element,
    Transcript,
    Turn,
    is_derived,
)
from courtscribe.transcript.sittings import create_clock
from courtscribe.transcript.tokens import join_tokens

type Wrapper = Callable[[Element, Turn | None, Layout], list[PageLine]]
PROCEEDINGS_HEADING = "P R O C E E D I N G S"
_TIME_COLUMNS = 10


def typeset_pages(transcript: Transcript, style: Style, wrap: Wrapper = wrap_element) -> list[Page]:
    """`wrap` lets a caller that sets the same day again and again cache each element's lines."""
    if transcript.pages and style.keeps_source_pages:
        pages = restore_pages(transcript)
    else:
        # A certificate and an index hold only for the pages for which they were made.
        elements = tuple(element for element in transcript.elements if not is_derived(element))
        pages = _set_new_pages(replace(transcript, elements=elements), style, wrap)
    return [add_notice(page, style.notice) for page in pages] if style.notice else pages


def add_notice(page: Page, notice: str) -> Page:
    """It goes beside the page number if there is room, and otherwise on a row of its own."""
    first, text = "".join(page.header[:1]), " " * page.margin_columns + f"{notice}  "
    if first[: len(text)].isspace():
        return replace(page, header=(text + first[len(text) :], *page.header[1:]))
    return replace(page, header=(text.rstrip(), *page.header))


def append_pages(
    pages: list[Page],
    lines: Sequence[PageLine],
    style: Style,
    is_single_spaced: bool = False,
    clock: Callable[[float], float] = float,
) -> None:
    """Start a new page for `lines`. With single spacing, only every other row is numbered."""
    layout, step = style.layout, 2 if is_single_spaced else 1
    time_columns, row_count = _TIME_COLUMNS * layout.margin_times, step * (layout.lines - 1) + 1
    for chunk in batched(lines, row_count):
        number = pages[-1].number + 1 if pages else style.caption.first_page
        rows = [
            Row(
                None if index % step else index // step + 1,
                line,
                line.format_time(clock) if time_columns else "",
            )
            for index, line in enumerate((*chunk, *[PageLine()] * (row_count - len(chunk))))
        ]
        header = str(number).rjust(time_columns + NUMBER_COLUMNS + layout.width)
        pages.append(Page(number, rows, layout.width, (header,), time_columns=time_columns))


def _set_new_pages(transcript: Transcript, style: Style, wrap: Wrapper) -> list[Page]:
    layout, elements = style.layout, transcript.elements
    lines = [wrap(*pair, layout) for pair in pair_with_next_turns(elements)]
    start = count_verbatim(elements)
    stop = len(elements) - count_verbatim(reversed(elements[start:]))
    body = [line for element_lines in lines[start:stop] for line in element_lines]
    cover_text = " ".join(join_tokens(element.tokens) for element in elements[:start])
    has_cover = bool(cover_text) and (bool(transcript.pages) or "APPEARANCES" in cover_text)
    lacks_notice = transcript.is_draft and DRAFT_NOTICE not in cover_text
    needs_title = not has_cover or lacks_notice or style.caption.describes_case()
    if not has_cover and not (body and body[0].text.replace(" ", "") == "PROCEEDINGS"):
        body = front_matter.centre_text(PROCEEDINGS_HEADING, layout) + body
    pages: list[Page] = []
    if needs_title:
        pages.append(_set_title(transcript, style, 0))
        appearances = front_matter.build_appearances(transcript, style.caption, layout)
        for section in front_matter.paginate_appearances(appearances, 2 * layout.lines - 1):
            append_pages(pages, section, style, len(appearances) > layout.lines)
    clock = create_clock(transcript) if layout.clock_times else float
    for section in (*lines[:start], body, *lines[stop:]):
        append_pages(pages, section, style, clock=clock)
    is_complete = has_cover or stop < len(elements)
    locator = PageLocator(pages)
    if style.signature or not is_complete:
        append_pages(pages, front_matter.build_certificate(style), style)
    if layout.indexes and not is_complete:
        append_pages(pages, indexes.build_witness_index(elements, locator, layout), style)
        append_pages(pages, indexes.build_exhibit_index(elements, locator, layout), style)
    if needs_title:
        pages[0] = _set_title(transcript, style, pages[-1].number)
    return [add_notice(page, DRAFT_NOTICE) for page in pages] if transcript.is_draft else pages


def _set_title(transcript: Transcript, style: Style, last_page: int) -> Page:
    """Always one page, so that removing the draft notice moves no later page."""
    lines = front_matter.build_title(transcript, style, last_page)
    pages: list[Page] = []
    append_pages(pages, lines, style, len(lines) > style.layout.lines)
    overflow = [Row(None, row.line) for page in pages[1:] for row in page.rows if row.line.text]
    return replace(pages[0], rows=[*pages[0].rows, *overflow])


def count_verbatim(elements: Iterable[Element]) -> int:
    return len(list(takewhile(lambda element: element.kind is BlockKind.VERBATIM, elements)))
