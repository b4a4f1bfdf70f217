"""Drawing text of any script into a PDF."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from reportlab.pdfgen.canvas import Canvas

from courtscribe.transcript.layout.page import COURIER_WIDTH

_BEYOND_COURIER = re.compile(r"[^ -~\xa1-\xac\xae-\xff\u2013\u2014\u2018\u2019\u201c\u201d\u20ac]")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufefc]+(?: [\u0590-\u08ff\ufb1d-\ufefc]+)*")
# Viewers bring these fonts themselves. Each goes with an encoding of the characters that it has.
_EAST_ASIAN = {"STSong-Light": "gbk", "HeiseiMin-W3": "cp932", "HYSMyeongJo-Medium": "cp949"}


def draw_text(canvas: Canvas, x: float, y: float, text: str, size: float) -> None:
    """Sets `text` in Courier where it can, and never wider than Courier would be."""
    if not _BEYOND_COURIER.search(text):
        canvas.setFont("Courier", size)
        canvas.drawString(x, y, text)
        return
    shown = _RIGHT_TO_LEFT.sub(lambda run: _joined(run[0])[::-1], text)
    runs = [(font, "".join(run)) for font, run in groupby(shown, _font_for)]
    width = sum(pdfmetrics.stringWidth(run, font, size) for font, run in runs)
    # Search, copying and our own reader get the true characters, whatever glyphs are shown.
    canvas.addLiteral(f"q /Span <</ActualText <feff{text.encode('utf-16-be').hex()}>>> BDC")
    line = canvas.beginText(x, y)
    line.setHorizScale(min(100, 100 * len(text) * size * COURIER_WIDTH / max(width, 1)))
    for font, run in runs:
        line.setFont(font, size)
        line.textOut(run)
    canvas.drawText(line)
    canvas.addLiteral("EMC Q")


def _joined(text: str) -> str:
    """Arabic letters take their form from their neighbours."""
    from arabic_reshaper import reshape

    return str(reshape(text))


@cache
def _font_for(character: str) -> str:
    if not _BEYOND_COURIER.match(character):
        return "Courier"
    for font in filter(None, map(_load, _font_files())):
        if ord(character) in font.face.charToGlyph:
            return str(font.fontName)
    for name, encoding in _EAST_ASIAN.items():
        if character.encode(encoding, "ignore"):
            pdfmetrics.registerFont(UnicodeCIDFont(name))
            return name
    return "Courier"


def _font_files() -> Iterator[Path]:
    import matplotlib

    bundled = Path(matplotlib.get_data_path(), "fonts", "ttf")
    yield from (bundled / "DejaVuSansMono.ttf", bundled / "DejaVuSans.ttf")
    yield from _system_fonts()


@cache
def _system_fonts() -> list[Path]:
    from matplotlib.font_manager import findSystemFonts

    return sorted(map(Path, findSystemFonts()), key=lambda path: ("Bold" in path.name, path))


@cache
def _load(path: Path) -> TTFont | None:
    try:
        font = TTFont(path.stem, path)
    except (TTFError, OSError):
        return None
    pdfmetrics.registerFont(font)
    return font
