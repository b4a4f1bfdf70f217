"""Plain text: page images or labelled paragraphs."""

from collections.abc import Iterator
from pathlib import Path

from courtscribe.runtime.files import read_text, write_text
from courtscribe.transcript.layout.page import Page
from courtscribe.transcript.layout.paragraphs import Paragraph, ParagraphKind, iterate_paragraphs
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.model import DRAFT_NOTICE, Transcript
from courtscribe.transcript.parsing.document import parse_rows
from courtscribe.transcript.parsing.lines import split_rows

_HEADING_INDENT = " " * 20


def read(path: Path) -> Transcript:
    return parse_rows(path.stem, split_rows(read_text(path)))


def write(transcript: Transcript, path: Path, style: Style) -> None:
    layout = style.layout
    if not layout.paged:
        paragraphs = map(_format_paragraph, iterate_paragraphs(transcript.elements, layout))
        text = "\n\n".join([*[DRAFT_NOTICE] * transcript.is_draft, *paragraphs])
        write_text(path, text + "\n")
    else:
        write_pages(typeset_pages(transcript, style), transcript, path, style)


def write_pages(pages: list[Page], transcript: Transcript, path: Path, style: Style) -> None:
    if style.layout.amicus:
        text = "\n".join(row for page in pages for row in _format_amicus_rows(page))
    else:
        text = "\n\f".join("\n\n".join(page.format_rows()) for page in pages)
    write_text(path, text + "\n")


def _format_paragraph(paragraph: Paragraph) -> str:
    if paragraph.kind is ParagraphKind.HEADING:
        return _HEADING_INDENT + paragraph.text
    return f"{paragraph.label} {paragraph.text}".rstrip() if paragraph.label else paragraph.text


def _format_amicus_rows(page: Page) -> Iterator[str]:
    yield f"{page.number:04}"
    for row in page.rows:
        yield f" {row.number or '':>2}   {row.line.text}".rstrip()
