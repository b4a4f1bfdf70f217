"""Reading the visible text of RTF and RTF/CRE, with tracked changes accepted."""

import codecs
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.runtime.files import require_file
from courtscribe.transcript.io.rtf_paragraphs import Paragraph
from courtscribe.transcript.io.rtf_parser import Parser
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.parsing.document import parse_lines, parse_rows
from courtscribe.transcript.parsing.lines import Line, split_rows
from courtscribe.transcript.parsing.numbering import find_numbered_pages


def read(path: Path) -> Transcript:
    paragraphs = extract_paragraphs(path)
    rows = split_rows("".join(f"{paragraph.text}\n" for paragraph in paragraphs))
    if all(paragraph.time is None for paragraph in paragraphs) or find_numbered_pages(rows):
        return parse_rows(path.stem, rows)
    lines = [
        Line(row.rstrip(), time=paragraph.time)
        for paragraph in paragraphs
        for row in paragraph.text.splitlines()
        if row.strip()
    ]
    return parse_lines(path.stem, lines)


def extract_paragraphs(path: Path) -> list[Paragraph]:
    """Return the paragraphs and table rows, with a form feed for each page break."""
    require_file(path)
    limits.require_within_limit(path, path.stat().st_size / 2**20, limits.MAX_TEXT_MEGABYTES, "MB")
    source = path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    if not source.startswith(rb"{\rtf"):
        raise CourtscribeError(f"{path} is not RTF. Export it again, or correct its extension.")
    try:
        return Parser(source).parse_document()
    except (LookupError, ValueError) as error:
        raise CourtscribeError(f"{path} is damaged: {error}. Export it again.") from error
