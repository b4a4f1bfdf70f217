"""Whether a PDF prints `Q.` and `A.` in bold."""

import re
from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from courtscribe.transcript.io.pdf_objects import get_address

_MARKER = re.compile(r"(?<!\S)(Q)\.?\s+([A-Z])")
_SAMPLE_SIZE = 20


def has_bold_markers(path: Path) -> bool:
    """Embedded fonts often state no weight, so any font other than the question's counts."""
    differences: list[bool] = []
    with closing(pypdfium2.PdfDocument(path)) as document:
        for page in document:
            with closing(page), closing(page.get_textpage()) as text_page:
                for match in _MARKER.finditer(text_page.get_text_range()):
                    marker_font, text_font = (_get_font(text_page, match.start(n)) for n in (1, 2))
                    differences.append(marker_font != text_font)
            if len(differences) >= _SAMPLE_SIZE:
                break
    return sum(differences) > len(differences) / 2


def _get_font(text_page: pypdfium2.PdfTextPage, text_index: int) -> int | None:
    character_index = raw.FPDFText_GetCharIndexFromTextIndex(text_page, text_index)
    text_object = raw.FPDFText_GetTextObject(text_page, character_index)
    return get_address(raw.FPDFTextObj_GetFont(text_object)) if text_object else None
