"""The objects of a PDF page: body text, watermarks and graphics."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median_low
from typing import Any, NamedTuple

import pypdfium2

type Matrix = tuple[float, float, float, float, float, float]
type Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in points."""

IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)
_MAX_SKEW_DEGREES = 5
_MIN_BODY_LINES = 3
_MIN_FONT_SIZE = 2
_MIN_WATERMARK_SIZE = 26
_MAX_COORDINATE = 1e7
_raw = pypdfium2.raw


def bind_function(name: str, argument_types: str, result_type: Any = ctypes.c_int) -> Any:
    """PDFium's `name`, with "p" (address) and "i" (int) arguments as plain integers.

    A call costs about half as much as through pypdfium2's typed pointers.
    """
    types = [ctypes.c_void_p if code == "p" else ctypes.c_int for code in argument_types]
    return ctypes.PYFUNCTYPE(result_type, *types)(get_address(getattr(_raw, name)))


def bind_unchecked_function(name: str) -> Any:
    """PDFium's `name`, without argument conversion: pass each pointer as a ctypes object."""
    function = bind_function(name, "")
    function.argtypes = None
    return function


def get_address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


_get_page_object = bind_function("FPDFPage_GetObject", "pi", ctypes.c_void_p)
_get_form_object = bind_function("FPDFFormObj_GetObject", "pi", ctypes.c_void_p)
_count_form_objects = bind_function("FPDFFormObj_CountObjects", "p")
_get_type = bind_function("FPDFPageObj_GetType", "p")
_get_matrix = bind_function("FPDFPageObj_GetMatrix", "pp")
_get_bounds = bind_function("FPDFPageObj_GetBounds", "ppppp")
_get_font_size = bind_function("FPDFTextObj_GetFontSize", "pp")
_count_marks = bind_function("FPDFPageObj_CountMarks", "p")
_set_active = bind_function("FPDFPageObj_SetIsActive", "pi")


class ActualText(NamedTuple):
    """The characters that the glyphs of one marked-content sequence stand for."""

    mark_address: int
    text: str


@dataclass(slots=True, eq=False)
class TextObject:
    address: int
    z_index: int
    form_matrix: Matrix
    x: float
    y: float
    degrees: float
    size: float
    actual_text: ActualText | None = None


class Graphic(NamedTuple):
    address: int
    z_index: int
    form_matrix: Matrix
    object_type: int


class PageObjects:
    """Its methods change the loaded page, never the file."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.page = page
        self.texts: list[TextObject] = []
        self.graphics: list[Graphic] = []
        self._object_count = _raw.FPDFPage_CountObjects(page)
        self._collect_objects(_get_page_object, get_address(page.raw), self._object_count, IDENTITY)
        _extract_actual_text(self.texts)
        self.degrees = _find_body_direction(self.texts, page.get_rotation())
        page.set_rotation(0)
        self.body = _select_body(self.texts, self.degrees)
        self.watermarks = {t.address: t for t in self.texts if t.address not in self.body}

    def activate_text(self, selected: dict[int, TextObject]) -> None:
        """PDFium then extracts and renders the `selected` text objects only."""
        for text in self.texts:
            _set_active(text.address, text.address in selected)

    def rotate_upright(self) -> None:
        """PDFium finds word boundaries reliably in horizontal text only."""
        if not self.degrees:
            return
        matrix = build_rotation(-self.degrees)
        for index in range(self._object_count):
            _raw.FPDFPageObj_Transform(_raw.FPDFPage_GetObject(self.page, index), *matrix)
        for text in self.texts:
            text.x, text.y = transform_point(matrix, text.x, text.y)

    def _collect_objects(
        self, get_object: Callable[[int, int], int], parent: int, count: int, form_matrix: Matrix
    ) -> None:
        buffer = (ctypes.c_float * 7)()
        matrix_address = ctypes.addressof(buffer)
        for index in range(count):
            address = get_object(parent, index)
            object_type = _get_type(address)
            z_index = len(self.texts) + len(self.graphics)
            if object_type == _raw.FPDF_PAGEOBJ_TEXT:
                _get_matrix(address, matrix_address)
                _get_font_size(address, matrix_address + 24)
                a, b, c, d, x, y, size = buffer[:]
                if form_matrix is not IDENTITY:
                    a, b, c, d, x, y = multiply_matrices((a, b, c, d, x, y), form_matrix)
                degrees = math.degrees(math.atan2(b * size, a * size))
                size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
                if size < _MIN_FONT_SIZE:
                    # The nominal size of a Type 3 font is in arbitrary units.
                    left, bottom, right, top = get_bounds(address, form_matrix)
                    size = max(1.3 * min(right - left, top - bottom), _MIN_FONT_SIZE)
                # The comparison is also false for NaN.
                if abs(x) + abs(y) + abs(degrees) + size < _MAX_COORDINATE:
                    self.texts.append(
                        TextObject(address, z_index, form_matrix, x, y, degrees, size)
                    )
            elif object_type == _raw.FPDF_PAGEOBJ_FORM:
                matrix = multiply_matrices(get_matrix(address), form_matrix)
                child_count = _count_form_objects(address)
                self._collect_objects(_get_form_object, address, child_count, matrix)
            else:
                self.graphics.append(Graphic(address, z_index, form_matrix, object_type))


def _find_body_direction(texts: list[TextObject], page_rotation: int) -> float:
    """The direction with the most baselines: a margin stamp is long, but has few."""
    if not any(text.degrees for text in texts):
        return 0
    groups: defaultdict[int, list[TextObject]] = defaultdict(list)
    step = 2 * _MAX_SKEW_DEGREES
    for text in texts:
        groups[round(text.degrees / step) * step % 360].append(text)

    def rank_direction(direction: int) -> tuple[bool, int, bool, bool]:
        baselines = {
            round(transform_point(build_rotation(-text.degrees), text.x, text.y)[1])
            for text in groups[direction]
        }
        is_axial = direction % 90 == 0
        # A tiled diagonal watermark can have more baselines than the body.
        is_preferred = is_axial and len(baselines) >= _MIN_BODY_LINES
        return is_preferred, len(baselines), direction == page_rotation, is_axial

    return median_low(text.degrees for text in groups[max(groups, key=rank_direction)])


def _select_body(texts: list[TextObject], degrees: float) -> dict[int, TextObject]:
    aligned = [
        text
        for text in texts
        if abs((text.degrees - degrees + 180) % 360 - 180) <= _MAX_SKEW_DEGREES
    ]
    body_size = median_low([text.size for text in aligned] or [0])

    def is_watermark(text: TextObject) -> bool:
        if text.size > 2 * body_size and text.size >= _MIN_WATERMARK_SIZE:
            return True
        # Moderately large text is a heading unless it is pale or translucent.
        *channels, alpha = get_color(text.address)
        return max(channels) > 110 or alpha < 160

    return {t.address: t for t in aligned if t.size < 1.6 * body_size or not is_watermark(t)}


def _extract_actual_text(texts: list[TextObject]) -> None:
    """Moves each ActualText entry from its mark to the `texts` that share that mark.

    PDFium's own substitution drops characters beyond U+FFFF, and the positions of the glyphs.
    """
    entries: dict[int, ActualText | None] = {}
    for text in texts:
        for index in range(_count_marks(text.address)):
            handle = get_handle(text.address)
            mark = _raw.FPDFPageObj_GetMark(handle, index)
            address = get_address(mark)
            if address not in entries:
                value = _read_parameter(mark, b"ActualText")
                entries[address] = ActualText(address, value) if value else None
                _raw.FPDFPageObjMark_RemoveParam(handle, mark, b"ActualText")
            text.actual_text = text.actual_text or entries[address]


def _read_parameter(mark: Any, key: bytes) -> str:
    length = ctypes.c_ulong()
    if not _raw.FPDFPageObjMark_GetParamBlobValue(mark, key, None, 0, length):
        return ""
    buffer = (ctypes.c_ubyte * length.value)()
    _raw.FPDFPageObjMark_GetParamBlobValue(mark, key, buffer, length.value, length)
    data = bytes(buffer)
    if data.startswith((b"\xfe\xff", b"\xff\xfe")):
        return data.decode("utf-16", "replace")
    if data.startswith(b"\xef\xbb\xbf"):
        return data.decode("utf-8-sig", "replace")
    return "".join(_PDF_DOC_ENCODING.get(byte) or chr(byte) for byte in data)


# The bytes at which PDFDocEncoding differs from Latin-1.
_PDF_DOC_ENCODING = dict(
    enumerate(
        "\u2022\u2020\u2021\u2026\u2014\u2013\u0192\u2044\u2039\u203a\u2212\u2030\u201e\u201c\u201d"
        "\u2018\u2019\u201a\u2122\ufb01\ufb02\u0141\u0152\u0160\u0178\u017d\u0131\u0142\u0153\u0161"
        "\u017e\ufffd\u20ac",
        0x80,
    )
)


def get_handle(address: int) -> Any:
    return ctypes.cast(address, _raw.FPDF_PAGEOBJECT)


def get_font_address(text: TextObject) -> int:
    return get_address(_raw.FPDFTextObj_GetFont(get_handle(text.address)))


def get_color(address: int, *, stroke: bool = False) -> list[int]:
    """Red, green, blue and alpha. Opaque black if the object has no plain colour."""
    values = [ctypes.c_uint(value) for value in (0, 0, 0, 255)]
    function = _raw.FPDFPageObj_GetStrokeColor if stroke else _raw.FPDFPageObj_GetFillColor
    function(get_handle(address), *values)
    return [value.value for value in values]


def get_matrix(address: int) -> Matrix:
    buffer = (ctypes.c_float * 6)()
    _get_matrix(address, ctypes.addressof(buffer))
    a, b, c, d, e, f = buffer[:]
    return a, b, c, d, e, f


def get_bounds(address: int, form_matrix: Matrix) -> Box:
    buffer = (ctypes.c_float * 4)()
    start = ctypes.addressof(buffer)
    _get_bounds(address, start, start + 4, start + 8, start + 12)
    left, bottom, right, top = buffer[:]
    return transform_box(form_matrix, (left, bottom, right, top))


def build_rotation(degrees: float) -> Matrix:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return cosine, sine, -sine, cosine, 0, 0


def multiply_matrices(inner: Matrix, outer: Matrix) -> Matrix:
    a, b, c, d, e, f = inner
    p, q, r, s, _, _ = outer
    x, y = transform_point(outer, e, f)
    return a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, x, y


def transform_point(matrix: Matrix, x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def transform_box(matrix: Matrix, box: Box) -> Box:
    if matrix is IDENTITY:
        return box
    corners = [transform_point(matrix, x, y) for x in box[::2] for y in box[1::2]]
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
