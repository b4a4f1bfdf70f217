"""Reading a reporter's PDF."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from ftfy.fixes import remove_control_chars

from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.transcript.io.pdf_objects import PageObjects
from courtscribe.transcript.io.pdf_redactions import find_redactions
from courtscribe.transcript.io.pdf_rows import format_rows, format_watermarks
from courtscribe.transcript.io.pdf_spans import read_spans
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.parsing.document import parse_rows
from courtscribe.transcript.parsing.lines import PAGE_BREAK, split_rows


class _Sheet(NamedTuple):
    watermark_rows: list[str]
    body_rows: list[str]


def read(path: Path) -> Transcript:
    sheets = _read_sheets(path)
    # A scan may still carry a filing stamp as text.
    if sum(len(sheet.body_rows) < 3 for sheet in sheets) > len(sheets) / 2:
        raise CourtscribeError(f"{path} is a scan with no text. Run OCR on it, or get a text copy.")
    return parse_rows(path.stem, split_rows(_join_sheets(sheets)))


def extract_text(path: Path) -> str:
    """One row per printed line, with indents and wide gaps as spaces.

    Form feeds separate the sheets. Column 0 is the leftmost text of each sheet.
    """
    return _join_sheets(_read_sheets(path))


def _join_sheets(sheets: list[_Sheet]) -> str:
    text = PAGE_BREAK.join("\n".join(sheet.watermark_rows + sheet.body_rows) for sheet in sheets)
    return remove_control_chars(text)


def _read_sheets(path: Path) -> list[_Sheet]:
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            limits.require_within_limit(path, len(document), limits.MAX_PAGES, "pages")
            return [_read_sheet(page) for page in document]
    except (pypdfium2.PdfiumError, OSError) as error:
        raise CourtscribeError(
            f"{path} is damaged, locked or not a PDF. Export it again, without a password."
        ) from error


def _read_sheet(page: pypdfium2.PdfPage) -> _Sheet:
    with closing(page):
        objects = PageObjects(page)
        redactions = find_redactions(objects)
        objects.rotate_upright()
        watermark_rows = []
        if objects.watermarks:
            objects.activate_text(objects.watermarks)
            watermark_rows = format_watermarks(read_spans(page, objects.watermarks, redactions))
            objects.activate_text(objects.body)
        return _Sheet(watermark_rows, format_rows(read_spans(page, objects.body, redactions)))
