"""Putting each token back on the page and line that it was read from, so that citations hold.

Text that an edit added goes on unnumbered rows between the numbered ones.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from courtscribe.transcript.layout.house_style import PrintedWord, list_words
from courtscribe.transcript.layout.page import (
    Page,
    PageLine,
    Row,
    fill_masks,
    has_masks,
    join_masks,
)
from courtscribe.transcript.layout.paragraphs import format_turn_label
from courtscribe.transcript.layout.wrapping import wrap_words
from courtscribe.transcript.model import (
    DRAFT_NOTICE,
    BlockKind,
    Element,
    SourcePage,
    Transcript,
    Turn,
    TurnKind,
)
from courtscribe.transcript.tokens import Position

type RowKey = tuple[int, int]
"""A page index and a row index."""
_NEW_PARAGRAPH_INDENT = " " * 9
# A row that a correction made a little longer stays one row.
_WIDTH_TOLERANCE = 8


def restore_pages(transcript: Transcript) -> list[Page]:
    pages = transcript.pages
    numbered_widths = [page.width for page in pages if any(row.number for row in page.rows)]
    width = sorted(numbered_widths or [pages[0].width])[len(numbered_widths) * 9 // 10]
    lines_by_row: defaultdict[RowKey, list[PageLine]] = defaultdict(list)
    key = (0, 0)
    for element in transcript.elements:
        placed = list(_place_element(element, key, pages, width))
        is_masked = has_masks(element)
        for row_key, line in placed:
            lines_by_row[row_key].append(join_masks(line, element) if is_masked else line)
        key = placed[-1][0] if placed else key
    time_width = max((len(row.margin_time) for page in pages for row in page.rows), default=0)
    restored = []
    for page_index, page in enumerate(pages):
        rows: list[Row] = []
        for row_index, row in enumerate(page.rows):
            first, *added = lines_by_row.get((page_index, row_index)) or [PageLine()]
            rows += (Row(row.number, first, row.margin_time), *(Row(None, line) for line in added))
        lacks_notice = transcript.is_draft and DRAFT_NOTICE not in "".join(page.header)
        header = (DRAFT_NOTICE,) * lacks_notice + page.header
        time_columns = time_width and time_width + 2
        restored.append(
            Page(page.number, rows, max(width, page.width), header, page.footer, time_columns)
        )
    return restored


def _place_element(
    element: Element, key: RowKey, pages: tuple[SourcePage, ...], width: int
) -> Iterator[tuple[RowKey, PageLine]]:
    """`key` is the last row of the previous element."""
    label = _format_label(element)
    first_position = (
        next((t.position for t in element.label), None) if isinstance(element, Turn) else None
    )
    key = _get_key(first_position, key)
    rows = [
        (row_key, [word for _, word in group])
        for row_key, group in groupby(_locate_words(element, key), itemgetter(0))
    ]
    if label and (not rows or (first_position and rows[0][0] != key)):
        rows.insert(0, (key, []))
    is_new = not first_position and not (element.tokens and element.tokens[0].position)
    for row_key, words in rows:
        page = pages[row_key[0]]
        lead = " " * page.rows[row_key[1]].indent
        if is_new or (label and not first_position):
            is_flush = element.kind in (TurnKind.QUESTION, TurnKind.ANSWER, BlockKind.BY_LINE)
            lead = "" if is_flush else _NEW_PARAGRAPH_INDENT
        if label:
            lead += label + " " * ((words[0].spaces if first_position else 2) if words else 0)
        label, is_new = "", False
        line = PageLine(lead, tuple(words), element.id)
        if len(line.text) <= max(width, page.width) + _WIDTH_TOLERANCE:
            yield row_key, line
            continue
        for part_lead, part in wrap_words(words, lead, "", max(width, page.width, len(lead) + 1)):
            yield row_key, PageLine(part_lead, tuple(part), element.id)


def _format_label(element: Element) -> str:
    if not isinstance(element, Turn):
        return ""
    if element.label:
        return "".join(" " * token.spaces + token.text for token in element.label).lstrip()
    return "" if element.is_kind_fixed else format_turn_label(element)


def _locate_words(element: Element, key: RowKey) -> Iterator[tuple[RowKey, PrintedWord]]:
    """A token without a position follows the token before it."""
    words = fill_masks(list_words(element), element)
    for token, word in zip(element.tokens, words, strict=True):
        previous_key, key = key, _get_key(token.position, key)
        # After an edit, a token that began its row may follow others there.
        spaces = token.spaces if key != previous_key or token.spaces or not word.token_index else 1
        if hyphenation := token.hyphenation:
            yield key, word._replace(text=hyphenation.head, spaces=spaces)
            key = _get_key(hyphenation.tail_position, key)
            yield key, word._replace(text=hyphenation.tail)
        else:
            yield key, word if spaces == 1 else word._replace(spaces=spaces)


def _get_key(position: Position | None, default: RowKey) -> RowKey:
    return (position.page_index, position.row_index) if position else default
