"""The pages of the witness index and the exhibit index."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from courtscribe.transcript.layout.front_matter import centre_text
from courtscribe.transcript.layout.index_entries import (
    ExhibitEvent,
    list_examinations,
    list_exhibit_events,
)
from courtscribe.transcript.layout.locations import PageLocator
from courtscribe.transcript.layout.page import PageLine
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Element
from courtscribe.transcript.tokens import Token

_PAGE_COLUMNS = 10
_MIN_LEADER = " ..."


def build_witness_index(
    elements: Sequence[Element], locator: PageLocator, layout: Layout
) -> list[PageLine]:
    lines: list[PageLine] = []
    for witness, group in groupby(list_examinations(elements), attrgetter("witness")):
        examinations = list(group)
        sources = _list_ids(examinations[0].witness_sources)
        lines.append(PageLine())
        lines += (PageLine(row, source_ids=sources) for row in textwrap.wrap(witness, layout.width))
        for examination in examinations:
            citation = locator.locate_token(examination.element_id)
            page_cell = f"{citation.page if citation else '':>6}"
            lines += _format_entry(examination.title, page_cell, examination.title_sources, layout)
    heading = [
        *centre_text("INDEX OF WITNESSES", layout),
        _format_heading("WITNESS", "PAGE", layout),
    ]
    return lines and heading + lines


def build_exhibit_index(
    elements: Sequence[Element], locator: PageLocator, layout: Layout
) -> list[PageLine]:
    """It has a column for the page on which an exhibit was marked only if any was."""
    events = list(list_exhibit_events(elements))
    columns = sorted({event.is_admission for event in events})
    titles = "".join(f"{'Received' if each else 'Marked':>{_PAGE_COLUMNS}}" for each in columns)
    # "Plaintiff" and "Plaintiff's" are one party.
    parties = defaultdict[str, defaultdict[str, list[ExhibitEvent]]](lambda: defaultdict(list))
    for event in events:
        parties[event.party.removesuffix("'s")][event.number].append(event)

    def format_cell(own_events: list[ExhibitEvent], is_admission: bool) -> str:
        event = next((each for each in own_events if each.is_admission == is_admission), None)
        citation = event and locator.locate_token(event.element_id, event.token_index)
        return f"{citation.page if citation else '':>{_PAGE_COLUMNS}}"

    lines: list[PageLine] = []
    for exhibits in parties.values():
        first_event = next(iter(exhibits.values()))[0]
        lines += (
            PageLine(),
            _format_heading(f"{first_event.party} Exhibit".strip(), titles, layout),
        )
        for number in sorted(exhibits, key=_get_exhibit_order):
            cells = "".join(format_cell(exhibits[number], column) for column in columns)
            sources = [token for event in exhibits[number] for token in event.sources]
            lines += _format_entry(number, cells, sources, layout)
    return lines and centre_text("INDEX OF EXHIBITS", layout) + lines


def _get_exhibit_order(number: str) -> tuple[list[int], str]:
    """By the figures, since one party's exhibits are typed both as "P13" and as "41"."""
    return [int(digits[:9]) for digits in re.findall(r"\d+", number)], number


def _format_heading(left: str, right: str, layout: Layout) -> PageLine:
    return PageLine(f"{left} " + right.rjust(layout.width - len(left) - 1))


def _format_entry(
    text: str, page_cells: str, sources: Iterable[Token], layout: Layout
) -> Iterator[PageLine]:
    width, ids = layout.width - len(page_cells), _list_ids(sources)
    *rows, last = textwrap.wrap(
        text, width - len(_MIN_LEADER), initial_indent="  ", subsequent_indent="    "
    )
    for row in (*rows, f"{last} ".ljust(width, ".") + page_cells):
        yield PageLine(row, source_ids=ids)


def _list_ids(tokens: Iterable[Token]) -> tuple[int, ...]:
    return tuple(token.id for token in tokens)
