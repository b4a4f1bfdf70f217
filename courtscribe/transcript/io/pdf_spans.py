"""The words of a PDF page, with their positions.

PDFium's text has single spaces and follows the order of drawing, so each word is located by its
first and last character. Only an irregular word is located character by character.
"""

import ctypes
import re
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pypdfium2

from courtscribe.transcript.io.pdf_objects import (
    ActualText,
    Box,
    TextObject,
    bind_function,
    bind_unchecked_function,
    get_address,
)
from courtscribe.transcript.io.pdf_redactions import Redactions

HIDDEN_CHARACTER = "\uffff"
"""A noncharacter that replaces each covered character."""
RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufefc]+(?: [\u0590-\u08ff\ufb1d-\ufefc]+)*")

# PDFium writes a hyphen at a line's end, and the line break after it, as U+FFFE.
_LINE = re.compile(r"[^\s\ufffe]+(?: [^\s\ufffe]+)*\ufffe?|\ufffe")
_LATIN_WORD = re.compile(r"[!-\u024f\u2010-\u2027]+")
_MAX_COORDINATE = 1e7

_get_text = bind_function("FPDFText_GetText", "piip")
_get_unicode = bind_function("FPDFText_GetUnicode", "pi", ctypes.c_uint)
_get_text_object = bind_function("FPDFText_GetTextObject", "pi", ctypes.c_void_p)
_get_origin = bind_unchecked_function("FPDFText_GetCharOrigin")
_get_loose_box = bind_unchecked_function("FPDFText_GetLooseCharBox")


@dataclass(slots=True)
class Span:
    """A word, a glyph of an irregular word, or the text of one ActualText entry."""

    text: str
    left: float
    right: float
    baseline: float
    source: TextObject
    start: int
    """The index of its first character in PDFium's text."""
    stop: int
    separator: str
    """The character at index `stop` if that is whitespace, else an empty string."""


def read_spans(
    page: pypdfium2.PdfPage, objects: dict[int, TextObject], redactions: Redactions | None
) -> list[Span]:
    """The spans of `objects`, in PDFium's order."""
    with closing(page.get_textpage()) as text_page:
        spans = _SpanReader(text_page, objects, redactions).read_words()
    if any(text.actual_text for text in objects.values()):
        return _substitute_actual_text(spans, objects)
    return spans


class _SpanReader:
    def __init__(
        self, text_page: Any, objects: dict[int, TextObject], redactions: Redactions | None
    ) -> None:
        self._objects, self._redactions = objects, redactions
        self._address = get_address(text_page.raw)
        self._origin, self._box = (ctypes.c_double * 2)(), (ctypes.c_float * 4)()
        self._pointers = (
            ctypes.byref(ctypes.c_char.from_address(self._address)),
            ctypes.byref(self._origin),
            ctypes.byref(self._origin, ctypes.sizeof(ctypes.c_double)),
            ctypes.byref(self._box),
        )
        text = self._read_characters(text_page.count_chars())
        # Some printer drivers map the hyphen's glyph to U+00AD.
        self._text = text.replace("\xad", "-").replace(HIDDEN_CHARACTER, "\ufffd") + "\n"

    def _read_characters(self, count: int) -> str:
        """One element per PDFium index, so a surrogate pair takes two."""
        buffer = ctypes.create_string_buffer(4 * count + 2)
        unit_count = _get_text(self._address, 0, count, ctypes.addressof(buffer)) - 1
        text = buffer.raw[: 2 * max(unit_count, 0)].decode("utf-16-le", "replace")
        if len(text) == unit_count == count:
            return text
        # FPDFText_GetText omits control characters and code points beyond U+FFFF.
        codes = (_get_unicode(self._address, index) for index in range(count))
        return "".join("\ufffe" if c == 2 else chr(c if c < 0x110000 else 0xFFFD) for c in codes)

    def read_words(self) -> list[Span]:
        text, origin, box, redactions = self._text, self._origin, self._box, self._redactions
        handle, x_pointer, y_pointer, box_pointer = self._pointers
        spans = []
        for line in _LINE.finditer(text):
            start = line.start()
            line_source = self._find_source(start, line.end())
            for word in line[0].split(" "):
                stop = start + len(word)
                source = line_source or self._find_source(start, stop)
                _get_origin(handle, start, x_pointer, y_pointer)
                _get_loose_box(handle, stop - 1, box_pointer)
                left, right, y = origin[0], box[2], origin[1]
                if (
                    source
                    and (word.isascii() or _LATIN_WORD.fullmatch(word))
                    # A greater width implies a gap inside the word.
                    and 0 < right - left < (0.7 * (stop - start) + 0.4) * source.size
                    # Overprinting within one text object repeats each character.
                    and word[0] != text[start + 1]
                ):
                    if redactions and redactions.may_cover(left, right, y, source):
                        word = "".join(glyph.text for glyph in self._read_glyphs(start, stop))
                    if word:
                        spans.append(Span(word, left, right, y, source, start, stop, text[stop]))
                else:
                    spans += self._read_glyphs(start, stop)
                start = stop + 1
        return spans

    def _find_source(self, start: int, stop: int) -> TextObject | None:
        """The text object that draws all characters from `start` to `stop`, if there is one."""
        address = _get_text_object(self._address, start)
        if stop - start > 1 and address != _get_text_object(self._address, stop - 1):
            return None
        return self._objects.get(address)

    def _read_glyphs(self, start: int, stop: int) -> list[Span]:
        spans = []
        # A ligature or a surrogate pair is several characters with one position.
        for (source, x, y, box), group in groupby(range(start, stop), self._locate_character):
            indices = list(group)
            first, end = indices[0], indices[-1] + 1
            if not source or not abs(x) + abs(y) + sum(map(abs, box)) < _MAX_COORDINATE:
                continue
            units = self._text[first:end].replace("\ufffe", "-").encode("utf-16", "surrogatepass")
            text, right = units.decode("utf-16", "replace"), max(x, box[2])
            if self._redactions and self._redactions.covers_glyph(box, y, source):
                text = HIDDEN_CHARACTER
            separator = self._text[end] if self._text[end].isspace() else ""
            spans.append(Span(text, x, right, y, source, first, end, separator))
        return spans

    def _locate_character(self, index: int) -> tuple[TextObject | None, float, float, Box]:
        handle, x_pointer, y_pointer, box_pointer = self._pointers
        _get_origin(handle, index, x_pointer, y_pointer)
        _get_loose_box(handle, index, box_pointer)
        left, top, right, bottom = self._box[:]
        source = self._find_source(index, index + 1)
        return source, self._origin[0], self._origin[1], (left, bottom, right, top)


def _substitute_actual_text(spans: list[Span], objects: dict[int, TextObject]) -> list[Span]:
    groups: dict[ActualText, list[Span]] = {}
    result = []
    for span in spans:
        if span.source.actual_text:
            groups.setdefault(span.source.actual_text, []).append(span)
        else:
            result.append(span)
    for source in objects.values():
        # PDFium omits the glyphs for which it has no font.
        if source.actual_text and source.actual_text not in groups:
            right = source.x + 0.6 * source.size * len(source.actual_text.text)
            groups[source.actual_text] = [Span("?", source.x, right, source.y, source, -2, -2, "")]
    for actual_text, glyphs in groups.items():
        first, last = glyphs[0], glyphs[-1]
        if any(abs(glyph.baseline - first.baseline) > first.source.size for glyph in glyphs):
            # An entry that spans several lines has no single position: keep what is printed.
            result += glyphs
        elif text := _mask_hidden_words(re.sub(r"\s", " ", actual_text.text), glyphs).strip():
            left, right = min(g.left for g in glyphs), max(g.right for g in glyphs)
            text = text.replace("\xad", "-")
            start, stop = first.start, last.stop
            result.append(
                Span(text, left, right, first.baseline, first.source, start, stop, last.separator)
            )
    return sorted(result, key=lambda span: span.start)


def _mask_hidden_words(text: str, glyphs: list[Span]) -> str:
    """Masks every word of `text` unless its words correspond one to one to those of `glyphs`."""
    printed_words = "".join(glyph.text + glyph.separator for glyph in glyphs).split()
    is_hidden = [HIDDEN_CHARACTER in word for word in printed_words]
    if not any(is_hidden):
        return text
    if len(is_hidden) != len(text.split()) or RIGHT_TO_LEFT.search(text):
        return re.sub(r"\S+", HIDDEN_CHARACTER, text)
    flags = iter(is_hidden)
    return re.sub(r"\S+", lambda word: HIDDEN_CHARACTER if next(flags) else word[0], text)
