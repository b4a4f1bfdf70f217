"""Writing RTF with the court reporting extensions (RTF/CRE), which reporters' editors import."""

import re
from pathlib import Path

from courtscribe.runtime.files import write_text
from courtscribe.text.timecodes import format_frame_timecode
from courtscribe.transcript.layout.paragraphs import Paragraph, ParagraphKind, iterate_paragraphs
from courtscribe.transcript.layout.style import Layout, Style
from courtscribe.transcript.model import DRAFT_NOTICE, Transcript

_TWIPS_PER_COLUMN = 144
_STYLE_NUMBERS = {kind: number for number, kind in enumerate(ParagraphKind, 1)}


def write(transcript: Transcript, path: Path, style: Style) -> None:
    """Paragraphs flow, since the editor that imports them makes its own pages."""
    layout = style.layout
    styles = "".join(f"{{{_format_style(kind, layout)} {kind.value};}}" for kind in ParagraphKind)
    rows = [
        r"{\rtf1\ansi\ansicpg1252\deff0{\*\cxrev100}\cxtranscript{\*\cxsystem courtscribe}",
        r"{\fonttbl{\f0\fmodern Courier New;}}",
        rf"{{\stylesheet{{\s0 Normal;}}{styles}}}",
    ]
    if transcript.is_draft:
        rows.append(rf"\pard{_format_style(ParagraphKind.HEADING, layout)} {DRAFT_NOTICE}\par")
    paragraphs = iterate_paragraphs(transcript.elements, layout)
    rows += (_format_paragraph(paragraph, layout) for paragraph in paragraphs)
    write_text(path, "\n".join(rows) + "\n}\n")


def _format_style(kind: ParagraphKind, layout: Layout) -> str:
    def to_twips(column: int) -> int:
        return (column - 1) * _TWIPS_PER_COLUMN

    match kind:
        case ParagraphKind.QUESTION | ParagraphKind.ANSWER:
            indent = rf"\fi{to_twips(layout.symbol_column)}\tx{to_twips(layout.text_column)}"
        case ParagraphKind.BY_LINE | ParagraphKind.VERBATIM:
            indent = r"\fi0"
        case ParagraphKind.HEADING:
            indent = r"\qc"
        case _:
            indent = rf"\fi{to_twips(layout.colloquy_column)}"
    return rf"\s{_STYLE_NUMBERS[kind]}{indent}\sl480\f0\fs24"


def _format_paragraph(paragraph: Paragraph, layout: Layout) -> str:
    is_colloquy = paragraph.kind is ParagraphKind.COLLOQUY
    gap = " " * layout.spaces_after_colon if is_colloquy else r"\tab "
    label = _escape_text(paragraph.label) + gap if paragraph.label else ""
    if paragraph.kind is ParagraphKind.VERBATIM:
        text = _escape_text(paragraph.text)
    else:
        text = " ".join(_format_time(w.start) + _escape_text(w.text) for w in paragraph.words)
    return rf"\pard{_format_style(paragraph.kind, layout)} {label}{text}\par"


def _format_time(seconds: float | None) -> str:
    return "" if seconds is None else rf"{{\*\cxt {format_frame_timecode(seconds)}}}"


def _escape_text(text: str) -> str:
    def escape_code_units(match: re.Match[str]) -> str:
        units = memoryview(match[0].encode("utf-16")).cast("h")[1:]
        return "".join(f"\\u{unit}?" for unit in units)

    return re.sub(r"[^ -~]+", escape_code_units, re.sub(r"[\\{}]", r"\\\g<0>", text))
