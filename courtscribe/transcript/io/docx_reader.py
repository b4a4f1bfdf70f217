"""Reading the visible text of a DOCX (Transitional or Strict), with tracked changes accepted.

The XML parts are read directly, since python-docx cannot open Strict OOXML.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.io.docx_package import Package
from courtscribe.transcript.io.docx_paragraphs import EDITABLE_STYLES, list_lines
from courtscribe.transcript.io.docx_styles import StyleSheet, get_values, is_true, read_properties
from courtscribe.transcript.io.office_text import (
    MAX_NAME_LENGTH,
    contains_draft_notice,
    decode_symbol,
    format_paragraph,
    join_cells,
)
from courtscribe.transcript.model import DRAFT_NOTICE, Transcript
from courtscribe.transcript.parsing.document import parse_lines, parse_rows
from courtscribe.transcript.parsing.lines import Line, split_rows

EXPORT_ID_PREFIX = "courtscribe-revision-"
# Symbol fonts store their characters in this private-use range.
_SYMBOL_CODE = re.compile("[\uf020-\uf0ff]")
_CHARACTER_ELEMENTS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_IGNORED_IN_HEADERS = frozenset({"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"})
# In the body, shapes and text boxes hold line numbers and stamps.
_IGNORED_IN_BODY = _IGNORED_IN_HEADERS | {"drawing", "pict", "object", "txbxContent"}
_FORMAT_ERRORS = (
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    ParseError,
    RuntimeError,
    ValueError,
    zlib.error,
)


class _Content(NamedTuple):
    text: str
    styled_paragraphs: list[tuple[str, str]] | None
    """Each paragraph's text and style name, if the document is an editable one."""


def read(path: Path) -> Transcript:
    with _open_package(path) as package:
        text, styled_paragraphs = _extract_content(package)
    if styled_paragraphs is None:
        return parse_rows(path.stem, split_rows(text))
    notice = [Line(DRAFT_NOTICE)] * text.startswith(DRAFT_NOTICE)
    return parse_lines(path.stem, [*notice, *list_lines(styled_paragraphs)])


def read_export_id(path: Path) -> str | None:
    """The `Style.export_id` with which the file, or the one that it was saved from, was written."""
    with _open_package(path) as package:
        parts = package.parse_parts(package.read_relationships(""), "core-properties")
        keywords = " ".join(root.findtext("keywords", "") for root in parts)
    match = re.search(rf"{EXPORT_ID_PREFIX}(\w+)", keywords)
    return match[1] if match else None


def extract_text(path: Path) -> str:
    """Return one row for each paragraph or table row, with a form feed for each page break."""
    with _open_package(path) as package:
        return _extract_content(package).text


@contextmanager
def _open_package(path: Path) -> Iterator[Package]:
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield Package(path, archive)
        except _FORMAT_ERRORS as error:
            raise CourtscribeError(
                f"{path} is damaged, locked or not a DOCX. Save it again, without a password."
            ) from error


def _extract_content(package: Package) -> _Content:
    document_name = {kind: name for name, kind in package.read_relationships("").items()}[
        "officeDocument"
    ]
    body = package.parse_part(document_name).find("body")
    if body is None:
        raise ValueError(f"{document_name} has no body element")
    if body.find(".//altChunk") is not None:
        raise CourtscribeError(
            f"{package.path} has text embedded in another format. Open it in Word and save it."
        )
    relationships = package.read_relationships(document_name)
    style_sheet = StyleSheet(
        next(package.parse_parts(relationships, "styles"), Element("styles")),
        next(package.parse_parts(relationships, "numbering"), Element("numbering")),
    )
    extractor = _TextExtractor(style_sheet, _IGNORED_IN_BODY)
    rows = extractor.extract_part(body)
    for root in package.parse_parts(relationships, "header", "footer"):
        header_rows = _TextExtractor(style_sheet, _IGNORED_IN_HEADERS).extract_part(root)
        if contains_draft_notice(" ".join(header_rows)):
            rows.insert(0, DRAFT_NOTICE)
            break
    is_editable = style_sheet.list_names() >= EDITABLE_STYLES
    text = "".join(f"{row}\n" for row in rows)
    return _Content(text, extractor.styled_paragraphs if is_editable else None)


class _Paragraph(NamedTuple):
    text: str
    properties: dict[str, str]


@dataclass
class _TextExtractor:
    style_sheet: StyleSheet
    ignored_tags: frozenset[str]
    field_depth: int = 0
    instruction_depth: int = 0
    """The `field_depth` of the outermost field whose instruction is open, or 0."""
    styled_paragraphs: list[tuple[str, str]] = field(default_factory=list)

    def extract_part(self, root: Element) -> list[str]:
        rows = self._extract_rows(root, is_in_table=False)
        if self.instruction_depth:
            raise ValueError("an unterminated field instruction hides the rest of the text")
        return rows

    def _find_content(self, parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
        """Yield the outermost descendants with `tags`, through wrappers such as `sdt`."""
        stack = list(reversed(parent))
        while stack:
            element = stack.pop()
            if element.tag in tags:
                yield element
            elif element.tag == "AlternateContent":
                # A Choice needs an extension of the format, and the Fallback does not.
                stack += (element.findall("Fallback/*/..") or element.findall("Choice"))[:1]
            elif element.tag not in self.ignored_tags:
                stack += reversed(element)

    def _extract_rows(self, parent: Element, is_in_table: bool) -> list[str]:
        rows: list[str] = []
        merged: list[_Paragraph] = []

        def flush_paragraphs() -> None:
            if any(paragraph.text for paragraph in merged):
                rows.append(self._format_merged(merged, is_in_table))
            merged.clear()

        for element in self._find_content(parent, ("p", "tr")):
            if element.tag == "p":
                paragraph, has_visible_mark = self._extract_paragraph(element)
                merged.append(paragraph)
                if has_visible_mark:
                    rows.append(self._format_merged(merged, is_in_table))
                    merged.clear()
            elif element.find("trPr/del") is None:
                flush_paragraphs()
                rows += join_cells(
                    [
                        self._extract_rows(cell, is_in_table=True)
                        for cell in self._find_content(element, ("tc",))
                        if cell.find("tcPr/cellDel") is None
                    ]
                )
        flush_paragraphs()
        return rows

    def _format_merged(self, paragraphs: list[_Paragraph], is_in_table: bool) -> str:
        """Format paragraphs that display as one, since their marks are deleted or hidden."""
        properties = next((each for each in paragraphs if each.text), paragraphs[-1]).properties
        page_break = "\f" if is_true(properties.get("pageBreakBefore")) else ""
        text = "".join(paragraph.text for paragraph in paragraphs)
        self.styled_paragraphs.append((text, properties.get("name", "")))
        return format_paragraph(
            page_break + text,
            self.style_sheet.get_list_label(properties) or properties.get("name", ""),
            properties.get("jc") == "center" and not is_in_table,
        )

    def _extract_paragraph(self, element: Element) -> tuple[_Paragraph, bool]:
        """Return the paragraph, and whether its paragraph mark is visible."""
        direct_properties = read_properties(element)
        style_id = direct_properties.get("pStyle", self.style_sheet.default_style_id)
        properties = self.style_sheet.resolve_style(style_id) | direct_properties
        is_hidden = is_true(properties.get("vanish"))
        runs = self._find_content(element, ("r",))
        text = "".join([self._extract_run(run, is_hidden) for run in runs])
        mark_values = get_values(element.find("pPr/rPr"))
        is_mark_removed = (
            "del" in mark_values
            or "moveFrom" in mark_values
            or self.instruction_depth
            or self.style_sheet.is_hidden(mark_values, is_hidden)
        )
        return _Paragraph(text, properties), not is_mark_removed

    def _extract_run(self, run: Element, is_paragraph_hidden: bool) -> str:
        is_hidden = self.style_sheet.is_hidden(get_values(run.find("rPr")), is_paragraph_hidden)
        texts = []
        tags = ("t", "sym", "fldChar", "p", "textpath", *_CHARACTER_ELEMENTS)
        for element in self._find_content(run, tags):
            if element.tag == "fldChar":
                self._update_field_depth(element.get("fldCharType"))
            elif not is_hidden and not self.instruction_depth:
                texts.append(self._extract_run_content(element))
        fonts = run.find("rPr/rFonts")
        font_name = "" if fonts is None else fonts.get("ascii", "")[:MAX_NAME_LENGTH]
        return _SYMBOL_CODE.sub(lambda code: decode_symbol(font_name, ord(code[0])), "".join(texts))

    def _extract_run_content(self, element: Element) -> str:
        match element.tag:
            case "t":
                return (element.text or "").replace("\n", " ")
            case "sym":
                return decode_symbol(element.get("font", ""), int(element.get("char", ""), 16))
            case "p":  # A paragraph of a header's text box.
                return self._extract_paragraph(element)[0].text + "\n"
            case "textpath":  # A header's watermark.
                return element.get("string", "") + "\n"
        return "\f" if element.get("type") == "page" else _CHARACTER_ELEMENTS[element.tag]

    def _update_field_depth(self, marker_type: str | None) -> None:
        if marker_type == "begin":
            self.field_depth += 1
            self.instruction_depth = self.instruction_depth or self.field_depth
            return
        if self.instruction_depth == self.field_depth:
            self.instruction_depth = 0
        if marker_type == "end":
            self.field_depth = max(self.field_depth - 1, 0)
