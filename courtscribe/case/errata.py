"""The differences between a day's certified text and its current one, by page and line."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from courtscribe.case.day_files import DayFiles
from courtscribe.case.storage.items import diff_keys
from courtscribe.case.storage.spans import follow_span, list_token_ids
from courtscribe.transcript.layout.front_matter import centre_text
from courtscribe.transcript.layout.page import Page, PageLine
from courtscribe.transcript.layout.paragraphs import format_turn_label
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.layout.typeset import append_pages
from courtscribe.transcript.model import Element, Turn
from courtscribe.transcript.tokens import Position

_PARAGRAPH_SIGN = "\xb6"
_LABEL_COLUMNS = 15


class Erratum(NamedTuple):
    page: int
    line: int
    certified_text: str
    corrected_text: str


class _Word(NamedTuple):
    text: str
    position: Position | None


def list_errata(day: DayFiles, *, shows_sealed: bool = False) -> list[Erratum]:
    """Empty unless the day is certified. `shows_sealed` is for the copy in the sealed store."""
    if not (day.is_certified() and day.stored.has_edits()):
        return []
    day.require_seals_apply()
    baseline, masker = day.get_export_baseline(), day.get_masker()
    sides = [day.stored.read_text(baseline.revision).elements, day.stored.read_text().elements]
    keys = [[word.text for word in _list_words(side)] for side in sides]
    if not shows_sealed:
        sealed = masker.find_sealed_ids(sides[1]).union(baseline.sealed_ids)
        sealed |= follow_span(sealed, *map(list_token_ids, sides))
        sides = [tuple(masker.mask_element(e, sealed) for e in side) for side in sides]
    old, new = (list(_list_words(side)) for side in sides)
    errata = []
    for is_equal, removed, added in diff_keys(*keys):
        if not is_equal:
            # A word that is only added or removed is shown with the word before it.
            context = int(not (removed and added) and removed.start > 0)
            indices = reversed(range(max(removed.start + bool(removed), 1)))
            position = next(filter(None, (old[index].position for index in indices)), None)
            before, after = (
                " ".join(word.text for word in words[indices.start - context : indices.stop])
                for words, indices in ((old, removed), (new, added))
            )
            page, line = (position.page, position.line) if position else (0, 0)
            errata.append(Erratum(page, line, before, after))
    return errata


def format_errata(errata: Iterable[Erratum], width: int) -> Iterator[str]:
    for erratum in errata:
        yield ""
        yield f"Page {erratum.page}, line {erratum.line}"
        for label, text in zip(("  Reads:", "  Should read:"), erratum[2:], strict=True):
            yield from textwrap.wrap(
                text,
                width,
                initial_indent=label.ljust(_LABEL_COLUMNS),
                subsequent_indent=" " * _LABEL_COLUMNS,
                break_on_hyphens=False,
            )


def typeset_errata(errata: Sequence[Erratum], style: Style) -> list[Page]:
    caption, layout = style.caption, style.layout
    parties = " v. ".join(filter(None, (caption.plaintiff, caption.defendant)))
    volume = caption.volume and f"Volume {caption.volume}"
    heading = ("ERRATA SHEET", caption.title or parties, caption.number, caption.date, str(volume))
    lines = centre_text("\n".join(heading), layout)
    lines += map(PageLine, format_errata(errata, layout.width))
    pages: list[Page] = []
    append_pages(pages, lines, replace(style, caption=replace(caption, first_page=1)))
    return pages


def _list_words(elements: Iterable[Element]) -> Iterator[_Word]:
    """Masking changes the text of these, but never their number."""
    for element in elements:
        if isinstance(element, Turn):
            position = next((token.position for token in element.label), None)
            yield _Word(format_turn_label(element), position)
        for index, token in enumerate(element.tokens):
            if index and token.starts_paragraph and isinstance(element, Turn):
                yield _Word(_PARAGRAPH_SIGN, token.position)
            yield _Word(token.text, token.position)
