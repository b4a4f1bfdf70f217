"""Excerpts: whole pages of a transcript, with their original page and line numbers."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from pkgutil import resolve_name

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.layout.index_entries import list_examinations
from courtscribe.transcript.layout.page import Page
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.layout.typeset import add_notice, typeset_pages
from courtscribe.transcript.model import (
    Block,
    BlockKind,
    RedactedTranscript,
    Role,
    Transcript,
)
from courtscribe.transcript.speakers import get_speaker_key

_WRITERS = {".pdf": "pdf_writer", ".txt": "text", ".docx": "docx_writer"}
_PAGE_RANGE = re.compile(r"\s*(\d{1,6})(?:\s*(?:-|\u2013|to)\s*(\d{1,6}))?\s*")
_TITLES = frozenset({"MR", "MRS", "MS", "MISS", "DR", "PROFESSOR"})


def parse_page_ranges(text: str) -> list[range]:
    ranges = []
    for part in text.split(","):
        match = _PAGE_RANGE.fullmatch(part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise CourtscribeError(f"--pages {text} is no range of pages. Write it as 12-20,31.")
        ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return ranges


def write_excerpt(
    transcript: RedactedTranscript,
    path: Path,
    style: Style,
    witness: str | None = None,
    page_ranges: Sequence[range] = (),
) -> list[int]:
    """Write the title page and the pages of `witness` or `page_ranges`. Return their numbers."""
    if (suffix := path.suffix.lower()) not in _WRITERS:
        raise CourtscribeError(f"{path}: an excerpt needs pages. Use {', '.join(_WRITERS)}.")
    pages = typeset_pages(transcript, style)
    if witness:
        selected = _select_witness_pages(pages, _find_testimony_ids(transcript, witness))
    else:
        selected = _select_page_ranges(pages, page_ranges, transcript.session)
    turn_ids = {turn.id for turn in transcript.turns}
    has_title = all(row.line.element_id not in turn_ids for row in pages[0].rows)
    title = [pages[0]] * (has_title and selected[0] is not pages[0])
    write_pages: Callable[[list[Page], Transcript, Path, Style], None] = resolve_name(
        f"{__package__}.io.{_WRITERS[suffix]}:write_pages"
    )
    write_pages(
        [add_notice(page, "EXCERPT") for page in (*title, *selected)], transcript, path, style
    )
    return [page.number for page in selected]


def _select_page_ranges(pages: list[Page], ranges: Sequence[range], session: str) -> list[Page]:
    numbers = {page.number for page in pages}
    if absent := [n for each in ranges for n in (each[0], each[-1]) if n not in numbers]:
        raise CourtscribeError(
            f"{session} has no page {absent[0]}. It runs from {min(numbers)} to {max(numbers)}."
        )
    return [page for page in pages if any(page.number in each for each in ranges)]


def _select_witness_pages(pages: list[Page], element_ids: Collection[int]) -> list[Page]:
    return [page for page in pages if any(row.line.element_id in element_ids for row in page.rows)]


def _find_testimony_ids(transcript: Transcript, name: str) -> set[int]:
    """Each stay on the stand: from the oath to the last word before another witness's."""
    key = _match_witness(transcript, name)
    heading_ids = {
        examination.element_id
        for examination in list_examinations(transcript.elements)
        if get_speaker_key(examination.witness) == key
    }
    ids: set[int] = set()
    # The elements since the witness last spoke or was named. None while another is on the stand.
    pending: list[int] | None = None
    for element in transcript.elements:
        if isinstance(element, Block):
            speaker = element.speaker if element.kind is not BlockKind.BY_LINE else None
        else:
            speaker = element.speaker if element.role is Role.WITNESS else None
        if element.id in heading_ids or (speaker and get_speaker_key(speaker) == key):
            ids.update(pending or (), [element.id])
            pending = []
        elif speaker:
            pending = None
        elif pending is not None:
            pending.append(element.id)
    return ids


def _match_witness(transcript: Transcript, name: str) -> str:
    """The speaker key of the one witness whose name has all the words of `name`."""
    keys = list(
        dict.fromkeys(
            get_speaker_key(s.label) for s in transcript.speakers if s.role is Role.WITNESS
        )
    )
    words = set(get_speaker_key(name).split()) - _TITLES
    matches = [key for key in keys if key == get_speaker_key(name)] or [
        key for key in keys if words and words <= set(key.split())
    ]
    if len(matches) != 1:
        problem = "more than one witness" if matches else "no witness"
        raise CourtscribeError(
            f"{transcript.session} has {problem} of that name. "
            f"Its witnesses are: {', '.join(keys) or 'none'}."
        )
    return matches[0]
