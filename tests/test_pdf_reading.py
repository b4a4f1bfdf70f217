import random
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.io import pdf_redactions, pdf_spans
from courtscribe.transcript.io.pdf_fonts import draw_text
from courtscribe.transcript.io.pdf_reader import extract_text, read

LINES = [
    "             DIRECT EXAMINATION",
    "BY MS. VANE:",
    "Q.   Who called you, Miss Abbott?",
    "A.   It was Ilse Marrow, I think.  Yes.",
    "     THE COURT:  All 1100 books -- see",
    "Q.   Did you come down and cross-",
    "check the ledger against the --",
    "A.   I filled it in at 02:30",
    "",
    "with Marrow's pen.",
]
ROWS = [f"{number:2}   {line}".rstrip() for number, line in enumerate(LINES, 1)]
REDACTED_ROWS = [row.replace("Ilse Marrow", "[***] [***]") for row in ROWS]
LEFT, TOP, LEADING, PITCH = 100, 500, 24, 7.2
# The left, bottom, width and height of "Ilse Marrow".
NAME_BOX = (LEFT + 17 * PITCH, TOP - 3 * LEADING - 3, 11 * PITCH, 13)


@pytest.fixture
def canvas(tmp_path):
    return Canvas(str(tmp_path / "a.pdf"), (612, 612), initialFontName="Courier")


@pytest.fixture
def extract_rows(canvas, tmp_path):
    def save_and_extract():
        canvas.save()
        return extract_text(tmp_path / "a.pdf").split("\n")

    return save_and_extract


def draw_rows(canvas, rows=ROWS, pattern=r".+", offset=0.0, **options):
    """Draws each match of `pattern` as a text object of its own."""
    canvas.setFont("Courier", 12)
    for index, row in enumerate(rows):
        for match in re.finditer(pattern, row):
            x, y = LEFT + match.start() * PITCH + offset, TOP - index * LEADING + offset
            canvas.drawString(x, y, match[0], **options)


def rotate_about_centre(canvas, degrees):
    canvas.translate(306, 306)
    canvas.rotate(degrees)
    canvas.translate(-306, -306)


def add_annotation(canvas, subtype, **entries):
    left, bottom, width, height = NAME_BOX
    right, top = left + width, bottom + height
    entries["Rect"] = [left, bottom, right, top]
    if subtype != "Square":
        entries["QuadPoints"] = [left, top, right, top, left, bottom, right, bottom]
    arrays = {key: PDFArray(values) for key, values in entries.items()}
    canvas._addAnnotation(PDFDictionary({"Subtype": PDFName(subtype), **arrays}))


def split_words(rows):
    return [row.split() for row in rows if row.strip()]


@pytest.mark.parametrize("pattern", [r".+", r"\S+", r"\S", r".", r".{1,3}"])
def test_courier_keeps_every_column(canvas, extract_rows, pattern):
    draw_rows(canvas, pattern=pattern)
    assert extract_rows() == ROWS


@pytest.mark.parametrize("character_spacing", [-0.6, 1.5])
def test_character_spacing_changes_no_column(canvas, extract_rows, character_spacing):
    draw_rows(canvas, charSpace=character_spacing)
    assert extract_rows() == ROWS


@pytest.mark.parametrize(("size", "offset"), [(12, 0), (8, 3), (9, -4), (14, 5)])
def test_line_numbers_stay_on_their_rows(canvas, extract_rows, size, offset):
    canvas.setFont("Helvetica", size)
    for index in range(len(LINES)):
        canvas.drawRightString(LEFT - 17, TOP - index * LEADING + offset, str(index + 1))
    draw_rows(canvas, LINES)
    rows = extract_rows()
    column = rows[1].index("BY")
    assert [row[:column].strip() for row in rows] == [str(n + 1) for n in range(len(LINES))]
    assert [row[column:] for row in rows] == LINES


@pytest.mark.parametrize("font", ["Times-Roman", "Times-Italic", "Helvetica-Bold"])
def test_proportional_fonts_keep_indents_and_single_spaces(canvas, extract_rows, font):
    lines = ["If half of five jiffy bags", "WILLIAM WOMACK MUMBLED", "it is a little ill"]
    canvas.setFont(font, 12)
    for index, line in enumerate(lines):
        y = TOP - index * LEADING
        canvas.drawString(LEFT, y, str(index + 1))
        canvas.drawString(LEFT + (72 if index == 2 else 36), y, line, wordSpace=2 * index)
        canvas.drawString(480, y, "10:15:00")
    rows = extract_rows()
    assert [re.split("  +", row)[1] for row in rows] == lines
    assert rows[0].index("If") == rows[1].index("WILLIAM") < rows[2].index("it") - 4
    assert len({row.index("10:15:00") for row in rows}) == 1


def test_a_font_change_inside_a_word_does_not_split_it(canvas, extract_rows):
    x = LEFT
    for text, font, size, rise in [
        ("the 21", "Times-Roman", 12, 0),
        ("st", "Times-Roman", 8, 4),
        (" in ", "Times-Roman", 12, 0),
        ("Roe", "Times-Italic", 12, 0),
        ("'s case", "Times-Roman", 12, 0),
    ]:
        canvas.setFont(font, size)
        canvas.drawString(x, TOP + rise, text)
        x += stringWidth(text, font, size)
    assert extract_rows() == ["the 21st in Roe's case"]


def test_an_index_entry_and_its_page_number_are_two_words(canvas, extract_rows):
    canvas.setFont("Times-Bold", 12)
    canvas.drawString(LEFT, TOP, "delayed")
    canvas.setFont("Times-Roman", 12)
    canvas.drawString(LEFT + stringWidth("delayed", "Times-Bold", 12) + 0.7, TOP, "58:17")
    assert extract_rows() == ["delayed 58:17"]


def test_side_by_side_pages_share_rows(canvas, extract_rows):
    canvas.setFont("Courier", 7)
    for column in (0, 60):
        for index, row in enumerate(ROWS):
            canvas.drawString(30 + column * 4.2, TOP - index * 8, row)
    assert extract_rows() == [f"{row:60}{row}" for row in ROWS]


def test_form_feeds_separate_sheets(canvas, extract_rows):
    for rows in (["one"], [], ["three"]):
        draw_rows(canvas, rows)
        canvas.showPage()
    assert extract_rows() == ["one\f\fthree"]


@pytest.mark.parametrize("page_rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("text_rotation", [0, 90, 180, 270, 1.5, 30])
def test_rotation_changes_no_row(canvas, extract_rows, page_rotation, text_rotation):
    canvas.setPageRotation(page_rotation)
    rotate_about_centre(canvas, text_rotation)
    draw_rows(canvas, pattern=r"\S+")
    canvas.rect(*NAME_BOX, stroke=0, fill=1)
    assert extract_rows() == REDACTED_ROWS


def test_text_boxes_and_watermarks_inside_a_form(canvas, extract_rows):
    canvas.beginForm("page")
    draw_rows(canvas)
    canvas.rect(*NAME_BOX, stroke=0, fill=1)
    canvas.setFont("Helvetica", 80)
    canvas.drawString(LEFT, TOP - 7 * LEADING, "DRAFT")
    canvas.endForm()
    rotate_about_centre(canvas, 90)
    canvas.scale(0.8, 0.8)
    canvas.doForm("page")
    assert extract_rows() == ["DRAFT", *REDACTED_ROWS]


@pytest.mark.parametrize("offset", [0, 0.3, 1])
@pytest.mark.parametrize("pattern", [r".+", r"\S+", r"\S"])
def test_overprinted_text_is_read_once(canvas, extract_rows, offset, pattern):
    draw_rows(canvas)
    draw_rows(canvas, pattern=pattern, offset=offset)
    draw_rows(canvas, pattern="Marrow", offset=-offset)
    assert extract_rows() == ROWS


def test_glyphs_overprinted_within_one_text_object_are_read_once(canvas, extract_rows):
    draw_rows(canvas, ["BY MS. VANE:"])
    glyphs = " ".join(f"({character}) 510 ({character}) 90" for character in "Abbott")
    canvas.addLiteral(f"BT {LEFT} {TOP - LEADING} Td [{glyphs}] TJ ET")
    assert extract_rows() == ["BY MS. VANE:", "Abbott"]


@pytest.mark.parametrize("is_drawn_first", [False, True])
@pytest.mark.parametrize(
    ("degrees", "size", "gray"),
    [(45, 60, 0.8), (-30, 12, 0), (0, 70, 0), (0, 22, 0.7), (90, 9, 0), (270, 12, 0)],
)
def test_a_watermark_has_its_own_row(canvas, extract_rows, degrees, size, gray, is_drawn_first):
    if not is_drawn_first:
        draw_rows(canvas)
    canvas.saveState()
    canvas.translate(220, TOP - 4 * LEADING)
    canvas.rotate(degrees)
    canvas.setFillGray(gray)
    canvas.setFont("Helvetica", size)
    canvas.drawCentredString(0, 0, "ROUGH DRAFT")
    canvas.restoreState()
    if is_drawn_first:
        draw_rows(canvas)
    assert extract_rows() == ["ROUGH DRAFT", *ROWS]


@pytest.mark.parametrize("pattern", [r"\S+", r"\S"])
def test_a_tiled_watermark_appears_once(canvas, extract_rows, pattern):
    draw_rows(canvas)
    rotate_about_centre(canvas, 40)
    draw_rows(canvas, ["CONFIDENTIAL      " * 3] * 18, pattern)
    assert extract_rows() == ["CONFIDENTIAL", *ROWS]


def draw_box(canvas, color=(0, 0, 0), alpha=1, box=NAME_BOX):
    canvas.saveState()
    canvas.setFillColorRGB(*color, alpha)
    canvas.rect(*box, stroke=0, fill=1)
    canvas.restoreState()


def draw_stroke(canvas, width):
    left, bottom, length, height = NAME_BOX
    canvas.setLineWidth(width)
    canvas.line(left, bottom + height / 2, left + length, bottom + height / 2)


def draw_image(canvas, color):
    canvas.drawImage(ImageReader(Image.new("RGB", (4, 4), color)), *NAME_BOX)


def draw_frame(canvas):
    path = canvas.beginPath()
    path.rect(50, 50, 500, 500)
    path.rect(54, 54, 492, 492)
    canvas.drawPath(path, stroke=0, fill=1)


COVERS = {
    "black": draw_box,
    "dark gray": lambda canvas: draw_box(canvas, (0.25, 0.25, 0.25)),
    "navy": lambda canvas: draw_box(canvas, (0, 0, 0.5)),
    "thick stroke": lambda canvas: draw_stroke(canvas, 12),
    "image": lambda canvas: draw_image(canvas, "black"),
    "300 boxes": lambda canvas: [draw_box(canvas) for _ in range(300)],
    "square annotation": lambda canvas: add_annotation(canvas, "Square", IC=[0, 0, 0]),
    "highlight annotation": lambda canvas: add_annotation(canvas, "Highlight", C=[0, 0, 0]),
    "redact annotation": lambda canvas: add_annotation(canvas, "Redact"),
}
DECORATIONS = {
    "yellow": lambda canvas: draw_box(canvas, (1, 1, 0)),
    "translucent": lambda canvas: draw_box(canvas, alpha=0.2),
    "underline": lambda canvas: draw_box(canvas, box=(*NAME_BOX[:3], 1.5)),
    "strikethrough": lambda canvas: draw_stroke(canvas, 1),
    "outline": lambda canvas: canvas.rect(*NAME_BOX),
    "frame": draw_frame,
    "image": lambda canvas: draw_image(canvas, "lightgray"),
    "square annotation": lambda canvas: add_annotation(canvas, "Square", C=[0, 0, 0]),
    "highlight annotation": lambda canvas: add_annotation(canvas, "Highlight", C=[1, 0, 0]),
}


@pytest.mark.parametrize("is_drawn_first", [False, True])
@pytest.mark.parametrize("name", COVERS)
def test_covered_words_are_replaced(canvas, extract_rows, name, is_drawn_first):
    for draw in (draw_rows, COVERS[name])[:: -1 if is_drawn_first else 1]:
        draw(canvas)
    assert extract_rows() == REDACTED_ROWS


@pytest.mark.parametrize("name", DECORATIONS)
def test_decorations_hide_nothing(canvas, extract_rows, name):
    DECORATIONS[name](canvas)
    draw_rows(canvas)
    assert extract_rows() == ROWS


def test_a_partly_covered_word_is_replaced_whole(canvas, extract_rows):
    draw_rows(canvas)
    draw_box(canvas, box=(LEFT + 10 * PITCH, TOP - 9 * LEADING - 2, 3 * PITCH, 11))
    assert extract_rows()[9] == "10   with [***] pen."


def test_white_text_on_a_box_is_legible_and_text_under_it_is_not(canvas, extract_rows):
    draw_rows(canvas)
    draw_box(canvas)
    canvas.setFillGray(1)
    canvas.setFont("Courier", 12)
    canvas.drawString(NAME_BOX[0] + 20, NAME_BOX[1] + 3, "SEALED")
    words = extract_rows()[3].split()
    assert words == ["4", "A.", "It", "was", "[***]", "SEALED", "[***],", "I", "think.", "Yes."]


def test_a_box_in_a_scan_hides_the_ocr_text_under_it(canvas, extract_rows):
    image = Image.new("L", (612 * 3, 612 * 3), 255)
    drawing, font = ImageDraw.Draw(image), ImageFont.load_default(36)
    for index, row in enumerate(ROWS):
        for column, character in enumerate(row):
            position = (3 * (LEFT + column * PITCH), 3 * (612 - TOP + index * LEADING))
            drawing.text(position, character, 0, font, "ls", stroke_width=1)
    left, bottom, width, height = (3 * value for value in NAME_BOX)
    drawing.rectangle((left, 1836 - bottom - height, left + width, 1836 - bottom), 0)
    canvas.drawImage(ImageReader(image), 0, 0, 612, 612)
    draw_rows(canvas, mode=3)
    assert extract_rows() == REDACTED_ROWS


@pytest.mark.parametrize("column", [45, 60])
def test_margin_times_follow_at_least_two_spaces(canvas, extract_rows, column):
    draw_rows(canvas)
    draw_rows(canvas, [" " * column + f"10:15:{n:02}" for n in range(len(ROWS))], r"\S+")
    expected = [f"{row + '  ':{column}}10:15:{n:02}" for n, row in enumerate(ROWS)]
    assert extract_rows() == expected


@pytest.mark.parametrize(
    "name",
    [
        "\U00020bb7",
        "\U00020bb7\u7530 \U0001f600",
        "Nguy\u1ec5n \u5f20\u4f1f",
        "\u05d3\u05d5\u05d3 \u05dc\u05d5\u05d9",
        "\u0639\u0644\u064a \u0633\u0644\u0627\u0645",
        "\u0930\u093e\u092e",
    ],
)
def test_our_own_text_of_any_script_reads_back(canvas, extract_rows, name):
    rows = [*ROWS, f"11   {name}:  Ask {name}, please.", f"12   {name}", "13   Yes."]
    for index, row in enumerate(rows):
        draw_text(canvas, LEFT, TOP - index * LEADING, row, 12)
    assert extract_rows() == rows


def test_a_box_hides_words_of_actual_text(canvas, extract_rows):
    for index, row in enumerate(ROWS):
        draw_text(canvas, LEFT, TOP - index * LEADING, row + " \u0418", 12)
    draw_box(canvas)
    assert extract_rows()[3] == " 4   A.   It was [***] [***] I think.  Yes. \u0418"


def write_mapped_pdf(path, content, mapping):
    """A PDF whose Courier font maps the characters of `mapping` through a ToUnicode CMap."""
    pairs = " ".join(f"<{ord(k):02x}> <{v.encode('utf-16-be').hex()}>" for k, v in mapping.items())
    cmap = f"1 begincodespacerange <00> <ff> endcodespacerange {len(mapping)} beginbfchar {pairs}"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 612]/Contents 4 0 R/Resources<</Font<</F<<"
        "/Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 5 0 R"
        "/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[35/u20BB7]>>"
        f"/FirstChar 32/LastChar 126/Widths[{'600 ' * 95}]>>>>>>>>",
        *(f"<</Length {len(s)}>>stream\n{s}\nendstream" for s in (content, cmap + " endbfchar")),
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")


@pytest.mark.parametrize(
    ("code", "mapped", "expected"),
    [
        ("@", "\U00020bb7", "\U00020bb7"),
        ("#", None, "\U00020bb7"),
        ("@", "ff", "ff"),
        ("@", "\x03", ""),
        ("@", "\xad", "-"),
    ],
)
def test_mapped_characters_do_not_shift_later_rows(tmp_path, code, mapped, expected):
    rows = [f" 0   a{code}{code}b c{code}", *ROWS]
    content = f"BT /F 12 Tf {LEADING} TL {LEFT} {TOP} Td " + "".join(f"({r})' " for r in rows)
    write_mapped_pdf(tmp_path / "a.pdf", content + "ET", {code: mapped} if mapped else {"~": "~"})
    assert extract_text(tmp_path / "a.pdf").split("\n") == [rows[0].replace(code, expected), *ROWS]


def test_right_to_left_words_are_in_logical_order(tmp_path):
    mapping = {"A": "\u05d0", "B": "\u05d1", "C": "\u05d2", "D": "\u05d3"}
    write_mapped_pdf(tmp_path / "a.pdf", "BT /F 12 Tf 9 99 Td (it was DC BA then)Tj ET", mapping)
    assert extract_text(tmp_path / "a.pdf") == "it was \u05d0\u05d1 \u05d2\u05d3 then"


def test_an_ordinary_page_is_neither_rendered_nor_read_by_glyph(canvas, extract_rows, monkeypatch):
    monkeypatch.delattr(pdf_redactions, "_render_dark_pixels")
    monkeypatch.delattr(pdf_spans._SpanReader, "_read_glyphs")
    canvas.rect(50, 50, 500, 500)
    rows = ["Q.   Who called N\u00fa\u00f1ez?", "A.   I don\u2019t know.  Ask her."]
    draw_rows(canvas, rows)
    assert extract_rows() == rows


def test_a_scan_with_a_stamp_and_a_watermark_is_refused(canvas, tmp_path):
    draw_rows(canvas, ["Case 1:20", "Page 1 of 2"])
    canvas.rotate(45)
    canvas.drawString(300, 0, "COPY")
    canvas.save()
    with pytest.raises(CourtscribeError, match="Run OCR"):
        read(tmp_path / "a.pdf")


def test_extreme_operands_give_bounded_text_or_an_error(tmp_path):
    values = ["0", "1", "-1", "12", "300", "0.00001", "2000000000", "9" * 38 + ".0"]
    templates = [
        "{} {} {} {} {} {} cm", "BT /F {} Tf {} {} Td (ab @ 10:15 cd-)Tj ET", "{} Tc", "{} Tz",
        "BT /F 12 Tf 99 99 Td [(a) {} (b c) {} (d)]TJ ET", "{} {} {} {} re f", "0 0 612 612 re f",
        "{} w 0 0 m {} {} l S", "/Span <</ActualText (x y)>> BDC", "EMC", "{} Ts",
    ]  # fmt: skip
    for seed in range(300):
        generator = random.Random(seed)
        operations = generator.choices(templates, k=12)
        content = " ".join(each.format(*generator.choices(values, k=6)) for each in operations)
        write_mapped_pdf(tmp_path / "a.pdf", content, {"@": "\U00020bb7"})
        with suppress(CourtscribeError):
            assert len(extract_text(tmp_path / "a.pdf").encode()) < 50_000


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_an_official_transcript_has_the_rows_of_pdftotext(shared_data_directory):
    path = shared_data_directory / "harvard-trial/day02.pdf"
    expected = subprocess.check_output(["pdftotext", "-layout", path, "-"], encoding="utf-8")
    assert split_words(extract_text(path).splitlines()) == split_words(expected.splitlines())
