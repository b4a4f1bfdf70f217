"""Paragraphs, tables and symbols as plain text, for both DOCX and RTF."""

import re
from collections.abc import Iterable

from courtscribe.transcript.model import DRAFT_NOTICE
from courtscribe.transcript.parsing.markers import add_style_marker

CELL_SEPARATOR = "  "
_CENTRED_INDENT = " " * 20
MAX_NAME_LENGTH = 64

_CHARACTER_REPLACEMENTS = str.maketrans(
    {chr(code): "" for code in range(32) if chr(code) not in "\t\n\f"}
    | {"\v": "\n", "\xad": "", "\u2010": "-", "\u2011": "-", "\xa0": " ", "\u202f": " "}
)
_SYMBOL_FONTS = {
    "wingdings": {0x6F: "\u2610", 0xA8: "\u2610", 0xFC: "\u2713", 0xFD: "\u2612", 0xFE: "\u2611"},
    # Documents converted from WordPerfect have their punctuation in this font.
    "wp typographicsymbols": dict(
        zip(b"&'=>@ABC", "\xb6\xa7\u2019\u2018\u201d\u201c\u2013\u2014", strict=True)
    ),
}


def format_paragraph(text: str, style_name: str, is_centred: bool) -> str:
    """Add the `Q.` or `A.` that `style_name` implies, and express centring as indentation."""
    text = text.translate(_CHARACTER_REPLACEMENTS)
    content = text.lstrip("\f\n")
    leading_breaks = text[: len(text) - len(content)]
    content = add_style_marker(re.sub(r"[.:\s]", "", style_name[:MAX_NAME_LENGTH]), content)
    if is_centred:
        content = "".join(
            _CENTRED_INDENT + row.lstrip() if row.strip() else row
            for row in content.splitlines(keepends=True)
        )
    return leading_breaks + content


def join_cells(cells: Iterable[list[str]]) -> list[str]:
    """Place the paragraphs of a table row's cells side by side, as they are displayed."""
    rows: list[list[str]] = []
    page_break = ""
    for column_index, paragraphs in enumerate(cells):
        text = "\n".join(paragraphs)
        # Inside a cell, a page break would separate the cell from its label.
        if "\f" in text:
            page_break, text = "\f", text.lstrip("\f").replace("\f", "\n")
        for row_index, cell_text in enumerate(text.split("\n")):
            if row_index == len(rows):
                rows.append([""] if column_index else [])
            rows[row_index].append(cell_text)
    return [
        ("" if index else page_break) + CELL_SEPARATOR.join(row).rstrip()
        for index, row in enumerate(rows)
    ]


def decode_symbol(font_name: str, code: int) -> str:
    """Map a symbol font's character code to Unicode, or to U+FFFD if there is no known mapping."""
    if 0xF000 <= code <= 0xF0FF:
        code -= 0xF000
    font_name = font_name.lower()
    if font_name == "symbol" and 0 <= code <= 0xFF:
        # Imported here because ReportLab is slow to load and few documents use this font.
        from reportlab.pdfbase.rl_codecs import RL_Codecs

        RL_Codecs.register()
        return bytes([code]).decode("symbol", "replace")
    if font_name.startswith(("wingdings", "webdings", "wp ")) and code != ord(" "):
        return _SYMBOL_FONTS.get(font_name, {}).get(code, "\ufffd")
    if 0 <= code <= 0xFF:
        return bytes([code]).decode("cp1252", "replace")
    return chr(code) if 0 < code < 0xD800 else "\ufffd"


def contains_draft_notice(text: str) -> bool:
    return DRAFT_NOTICE in " ".join(text.upper().split())
