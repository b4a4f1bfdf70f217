"""Writing DOCX: fixed pages, or paragraphs that can be edited."""

from functools import cache
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Inches, Pt

from courtscribe.runtime.files import write_atomically
from courtscribe.transcript.io import docx_editable
from courtscribe.transcript.io.docx_reader import EXPORT_ID_PREFIX
from courtscribe.transcript.layout.page import COURIER_WIDTH, Page
from courtscribe.transcript.layout.style import EDITABLE_SUFFIX, Style
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.model import Transcript

_TEXT_WIDTH, _TEXT_HEIGHT = 7.25 * 72, 9.25 * 72
_SPARE_COLUMNS = 2


def write(transcript: Transcript, path: Path, style: Style) -> None:
    if not path.name.lower().endswith(EDITABLE_SUFFIX):
        write_pages(typeset_pages(transcript, style), transcript, path, style)
        return
    document = _create_document(transcript, style)
    docx_editable.fill_document(document, transcript, style.layout)
    _save_document(document, path)


def write_pages(pages: list[Page], transcript: Transcript, path: Path, style: Style) -> None:
    """Each line is a paragraph with its number, so Word cannot move a word."""
    document = _create_document(transcript, style)
    section, normal = document.sections[0], document.styles["Normal"]
    section.left_margin, section.right_margin = Inches(0.85), Inches(0.4)
    section.top_margin, section.bottom_margin = Inches(0.7), Inches(0.6)

    @cache
    def get_style_id(font_size: float, line_spacing: float) -> str | None:
        """The first size is Normal's. Pages with more rows or longer ones need further styles."""
        is_first = normal.font.size is None
        name = f"Line {font_size} {line_spacing}"
        row_style = normal if is_first else document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        row_style.base_style = None if is_first else normal
        row_style.font.size = Pt(font_size)
        row_style.paragraph_format.line_spacing = Pt(line_spacing)
        return None if is_first else str(row_style.style_id)

    # Inserting before a last paragraph takes constant time, and appending does not.
    last = document.add_paragraph()
    for page_index, page in enumerate(pages):
        rows = list(page.format_rows()) or [""]
        line_spacing = int(10 * _TEXT_HEIGHT / max(len(rows), 11)) / 10
        marker_ends = {i: row.line.marker_end for i, row in enumerate(page.rows, len(page.header))}
        for row_index, row in enumerate(rows):
            columns = max(page.margin_columns + page.width, len(row)) + _SPARE_COLUMNS
            font_size = min(_TEXT_WIDTH / columns / COURIER_WIDTH, line_spacing * 0.9)
            if style.layout.bold_markers and (marker_end := marker_ends.get(row_index)):
                start, stop = page.margin_columns, page.margin_columns + marker_end
                paragraph = last.insert_paragraph_before(row[:start])
                paragraph.add_run(row[start:stop]).bold = True
                paragraph.add_run(row[stop:])
            else:
                paragraph = last.insert_paragraph_before(row)
            # Setting `paragraph.style` would search all styles for each row.
            if style_id := get_style_id(max(int(2 * font_size) / 2, 1), line_spacing):
                paragraph._p.style = style_id
            if page_index and not row_index:
                paragraph.paragraph_format.page_break_before = True
    document.element.body.remove(last._p)
    _save_document(document, path)


def _create_document(transcript: Transcript, style: Style) -> Document:
    document = docx.Document()
    normal = document.styles["Normal"]
    normal.font.name = "Courier New"
    normal.paragraph_format.space_after = Pt(0)
    properties = document.core_properties
    properties.title = (style.caption.title or transcript.session)[:255]
    properties.author, properties.comments = style.caption.reporter[:255], ""
    # Word and LibreOffice both keep the keywords when they save.
    properties.keywords = style.export_id and EXPORT_ID_PREFIX + style.export_id
    return document


def _save_document(document: Document, path: Path) -> None:
    with write_atomically(path) as temporary_path:
        document.save(str(temporary_path))
