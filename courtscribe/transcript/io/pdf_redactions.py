"""Finding the characters of a PDF page that a dark box covers.

Geometry selects the candidate boxes. Only a page that has one over text is rendered, and its
pixels decide, which accounts for clipping, transparency, image content and annotation appearances.
"""

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2

from courtscribe.transcript.io.pdf_objects import (
    Box,
    Graphic,
    Matrix,
    PageObjects,
    TextObject,
    bind_function,
    build_rotation,
    get_bounds,
    get_color,
    get_handle,
    get_matrix,
    multiply_matrices,
    transform_box,
    transform_point,
)

_MIN_THICKNESS = 3
"""In points. Rules, underlines and frames are thinner."""
_MAX_DARK_LUMINANCE = 95
_MAX_DARK_CHANNEL = 170
_MAX_PIXELS_PER_SIDE = 2400
_MAX_COVERS = 256
_MIN_DARK_FRACTION = 0.5
# Higher, because the glyphs of a scan are themselves dark pixels of its image.
_MIN_DARK_FRACTION_IN_IMAGE = 0.85
_raw = pypdfium2.raw

_get_draw_mode = bind_function("FPDFPath_GetDrawMode", "ppp")
_count_segments = bind_function("FPDFPath_CountSegments", "p")
_get_segment = bind_function("FPDFPath_GetPathSegment", "pi", ctypes.c_void_p)
_get_segment_type = bind_function("FPDFPathSegment_GetType", "p")
_get_segment_point = bind_function("FPDFPathSegment_GetPoint", "ppp")


class _Cover(NamedTuple):
    box: Box
    z_index: float
    min_dark_fraction: float = _MIN_DARK_FRACTION


class Redactions:
    """Its methods take boxes in the coordinates of the upright page."""

    def __init__(self, objects: PageObjects, covers: list[_Cover]) -> None:
        self._covers, self._body = covers, objects.body
        self._to_page = build_rotation(objects.degrees)
        objects.activate_text({})
        self._dark_pixels, self._to_pixels = _render_dark_pixels(objects.page)
        objects.activate_text(objects.body)

    def may_cover(self, left: float, right: float, baseline: float, text: TextObject) -> bool:
        if text.address not in self._body:
            return True
        box = transform_box(self._to_page, (left, baseline, right, baseline + text.size))
        return any(_boxes_intersect(box, cover.box) for cover in self._covers)

    def covers_glyph(self, box: Box, baseline: float, text: TextObject) -> bool:
        if text.address in self._body:
            # A box over the x-height suffices. Padding keeps a scanned "l" from filling its box.
            padding = max(0.4 * text.size - (box[2] - box[0]), 0) / 2
            box = box[0] - padding, baseline, box[2] + padding, baseline + 0.55 * text.size
        left, bottom, right, top = box = transform_box(self._to_page, box)
        x, y = (left + right) / 2, (bottom + top) / 2
        covers = [cover for cover in self._covers if _boxes_intersect((x, y, x, y), cover.box)]
        # Light text that is drawn on top of a dark box is legible.
        if covers and not _is_dark(*get_color(text.address)[:3]):
            covers = [cover for cover in covers if cover.z_index > text.z_index]
        if not covers:
            return False
        height, width = self._dark_pixels.shape
        x0, y0, x1, y1 = transform_box(self._to_pixels, box)
        window = self._dark_pixels[_clip_range(y0, y1, height), _clip_range(x0, x1, width)]
        dark_fraction = window.mean() if window.size else 0
        return any(dark_fraction >= cover.min_dark_fraction for cover in covers)


def find_redactions(objects: PageObjects) -> Redactions | None:
    covers = [*filter(None, map(_build_cover, objects.graphics)), *_find_annotations(objects.page)]
    if len(covers) > _MAX_COVERS:
        covers = _merge_covers(covers)
    if covers:
        for text in objects.texts:
            box = get_bounds(text.address, text.form_matrix)
            if any(_boxes_intersect(box, cover.box) for cover in covers):
                return Redactions(objects, covers)
    return None


def _merge_covers(covers: list[_Cover]) -> list[_Cover]:
    """One bounding box per threshold limits the time per glyph. The pixels still decide."""
    merged = [cover for cover in covers if not cover.min_dark_fraction]
    for fraction in (_MIN_DARK_FRACTION, _MIN_DARK_FRACTION_IN_IMAGE):
        if boxes := [cover.box for cover in covers if cover.min_dark_fraction == fraction]:
            lefts, bottoms, rights, tops = zip(*boxes, strict=True)
            box = min(lefts), min(bottoms), max(rights), max(tops)
            merged.append(_Cover(box, math.inf, fraction))
    return merged


def _build_cover(graphic: Graphic) -> _Cover | None:
    left, bottom, right, top = box = get_bounds(graphic.address, graphic.form_matrix)
    if graphic.object_type == _raw.FPDF_PAGEOBJ_IMAGE:
        return _Cover(box, graphic.z_index, _MIN_DARK_FRACTION_IN_IMAGE)
    if min(right - left, top - bottom) < _MIN_THICKNESS:
        return None
    if graphic.object_type == _raw.FPDF_PAGEOBJ_PATH and not _is_thick_and_dark(graphic):
        return None
    return _Cover(box, graphic.z_index)


def _is_thick_and_dark(path: Graphic) -> bool:
    modes = (ctypes.c_int * 2)()
    _get_draw_mode(path.address, ctypes.addressof(modes), ctypes.addressof(modes) + 4)
    is_filled, is_stroked = modes[:]
    a, b, c, d, _, _ = matrix = multiply_matrices(get_matrix(path.address), path.form_matrix)
    if is_stroked:
        width = ctypes.c_float()
        _raw.FPDFPageObj_GetStrokeWidth(get_handle(path.address), width)
        is_thick = width.value * max(math.hypot(a, b), math.hypot(c, d)) >= _MIN_THICKNESS
        if is_thick and _is_dark(*get_color(path.address, stroke=True)[:3]):
            return True
    return bool(
        is_filled
        and any(map(_is_thick_polygon, _read_subpaths(path.address, matrix)))
        and _is_dark(*get_color(path.address)[:3])
    )


def _read_subpaths(address: int, matrix: Matrix) -> list[list[tuple[float, float]]]:
    subpaths: list[list[tuple[float, float]]] = []
    point = (ctypes.c_float * 2)()
    start = ctypes.addressof(point)
    for index in range(_count_segments(address)):
        segment = _get_segment(address, index)
        _get_segment_point(segment, start, start + 4)
        if not subpaths or _get_segment_type(segment) == _raw.FPDF_SEGMENT_MOVETO:
            subpaths.append([])
        subpaths[-1].append(transform_point(matrix, point[0], point[1]))
    return subpaths


def _is_thick_polygon(points: list[tuple[float, float]]) -> bool:
    """Area over perimeter is half the thickness of a strip, and a quarter of that of a square."""
    edges = list(zip(points, points[1:] + points[:1], strict=True))
    area = abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)) / 2
    return 4 * area > _MIN_THICKNESS * sum(math.dist(*edge) for edge in edges)


def _find_annotations(page: pypdfium2.PdfPage) -> Iterator[_Cover]:
    for index in range(_raw.FPDFPage_GetAnnotCount(page)):
        annotation = _raw.FPDFPage_GetAnnot(page, index)
        subtype, rectangle = _raw.FPDFAnnot_GetSubtype(annotation), _raw.FS_RECTF()
        _raw.FPDFAnnot_GetRect(annotation, rectangle)
        xs, ys = (rectangle.left, rectangle.right), (rectangle.bottom, rectangle.top)
        box = min(xs), min(ys), max(xs), max(ys)
        covers = []
        if subtype == _raw.FPDF_ANNOT_REDACT:
            # A redaction that was marked but not applied has no dark pixels.
            covers = [_Cover(quad, math.inf, 0) for quad in _read_quads(annotation) or [box]]
        elif subtype not in (_raw.FPDF_ANNOT_LINK, _raw.FPDF_ANNOT_POPUP):
            covers = [_Cover(box, math.inf)]
        _raw.FPDFPage_CloseAnnot(annotation)
        yield from covers


def _read_quads(annotation: Any) -> list[Box]:
    boxes, quad = list[Box](), _raw.FS_QUADPOINTSF()
    while _raw.FPDFAnnot_GetAttachmentPoints(annotation, len(boxes), quad):
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append((min(xs), min(ys), max(xs), max(ys)))
    return boxes


def _render_dark_pixels(page: pypdfium2.PdfPage) -> tuple[Any, Matrix]:
    """A boolean array of rows, and the matrix from page coordinates to its indices."""
    left, bottom, right, top = page.get_bbox()
    page_width, page_height = max(right - left, 1), max(top - bottom, 1)
    scale = min(1.5, _MAX_PIXELS_PER_SIDE / max(page_width, page_height))
    width, height = (max(round(side * scale), 1) for side in (page_width, page_height))
    with closing(pypdfium2.PdfBitmap.new_native(width, height, _raw.FPDFBitmap_BGRx)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        _raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, _raw.FPDF_ANNOT)
        blue, green, red = (bitmap.to_numpy()[..., index].astype("uint16") for index in range(3))
    x_scale, y_scale = width / page_width, height / page_height
    return _is_dark(red, green, blue), (x_scale, 0, 0, -y_scale, -left * x_scale, top * y_scale)


def _is_dark(red: Any, green: Any, blue: Any) -> Any:
    """Takes integers or arrays. Black text is legible under a saturated red or blue highlight."""
    has_low_luminance = 3 * red + 6 * green + blue <= 10 * _MAX_DARK_LUMINANCE
    return has_low_luminance & (red <= _MAX_DARK_CHANNEL) & (blue <= _MAX_DARK_CHANNEL)


def _clip_range(start: float, stop: float, length: int) -> slice:
    return slice(round(min(max(0, start), length)), round(min(max(0, stop), length)))


def _boxes_intersect(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]
