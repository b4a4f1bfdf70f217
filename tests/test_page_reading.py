"""Page images as different courts set them. The small samples are model-written."""

import io
import re
import zipfile

import pypdfium2
import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import BlockKind, Role

LINES_PER_PAGE = 12
COVER = ["SUPERIOR COURT", "APPEARANCES:", "FOR THE PEOPLE: ANN LEE", "COURT REPORTER: B. KAY"]
EXCHANGE = [
    "Q. Did you see car {n} on the",
    "A road that night?",
    "A. No, I saw",
    "12 vans.",
    "MR. RE: Objection.",
    "THE COURT: Overruled.",
]
OPENING = ["THE COURT: Go on.", "JO PARK,", "having been duly sworn, testified as follows:"]
BODY = [*OPENING, "DIRECT EXAMINATION", "BY MS. LEE:", "(Pause.)"]
BODY += [line.format(n=n) for n in range(13) for line in EXCHANGE]
EXPECTED = [("THE COURT", "Go on.")] + [
    turn
    for n in range(13)
    for turn in (
        ("MS. LEE", f"Did you see car {n} on the A road that night?"),
        ("JO PARK", "No, I saw 12 vans."),
        ("MR. RE", "Objection."),
        ("THE COURT", "Overruled."),
    )
]
PAGES = [
    [*COVER, *[""] * 8],
    *(BODY[index : index + LINES_PER_PAGE] for index in range(0, len(BODY), LINES_PER_PAGE)),
]


def format_sheets(
    header="", footer="", line="{n:2}  {text}", separator="\n", transform_text=lambda text: text
):
    return separator.join(
        "\n".join(
            [
                header.format(page=page, stamp=page - 7),
                *(line.format(n=n, text=transform_text(text)) for n, text in enumerate(texts, 1)),
                footer.format(page=page),
            ]
        )
        for page, texts in enumerate(PAGES, 10)
    )


def format_condensed(order):
    rows = []
    for first in (0, 4):
        for left, right in order:
            rows.append(f"{f'Page {first + left + 10}':>50}{f'Page {first + right + 10}':>56}")
            pairs = zip(PAGES[first + left], PAGES[first + right], strict=True)
            rows += (f"{n:2} {a:52} {n:2} {b}" for n, (a, b) in enumerate(pairs, 1))
        rows.append("Kay Reporting\f")
    return "\n".join(rows)


LAYOUTS = {
    "number at the right": format_sheets(header="{page:70}"),
    "number at the left, in a running head": format_sheets(
        header="{page}    Park - Direct - Day 3"
    ),
    "number at the foot": format_sheets(header="Official", footer="{page:40}\nKay Reporting"),
    "foot, with form feeds": format_sheets(footer="{page:40}", separator="\n\f"),
    "stamp": format_sheets(
        header="{page:70}\nCase 1:20 Document 9 Page {stamp} of 80 PageID #: 7{stamp}"
    ),
    "times at the left": format_sheets("{page:70}", line="09:14:{n:02} {n:2}  {text}"),
    "times at the right": format_sheets("{page:70}", line="{n:2}  {text:60}  09:14AM"),
    "ruled": format_sheets("{page:70}", line="{n:2} | {text:60}|"),
    "middle dots": format_sheets("{page:70}", line="\u00b7{n}\u00b7 \u00b7{text}"),
    "amicus": format_sheets("{page:04}", line=" {n:2}   {text}"),
    "bare marks": format_sheets(
        "{page:70}", transform_text=lambda text: re.sub(r"^([QA])\.", r"\1", text)
    ),
    "blank lines unnumbered": re.sub(r"(?m)^ [78]  $", "", format_sheets("{page:70}")),
    "condensed, down": format_condensed([(0, 2), (1, 3)]),
    "condensed, across": format_condensed([(0, 1), (2, 3)]),
}


def list_turns(transcript):
    return [(turn.speaker, turn.text) for turn in transcript.turns]


def write_pdf(text, path):
    canvas = Canvas(str(path))
    for sheet in text.split("\f") if "\f" in text else re.split(r"\n(?=.*\n.{0,12}\b1\b)", text):
        for row_index, row in enumerate(sheet.splitlines()):
            canvas.setFont("Courier", 8)
            canvas.drawString(10, 800 - 20 * row_index, row)
        canvas.showPage()
    canvas.save()


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_turns_and_positions(tmp_path, name):
    (tmp_path / "day.txt").write_text(LAYOUTS[name], "utf-16")
    transcript = read_transcript(tmp_path / "day.txt")
    assert list_turns(transcript) == EXPECTED
    assert [(t.page, t.line) for t in transcript.turns if t.role is Role.WITNESS] == [
        (11 + index // LINES_PER_PAGE, index % LINES_PER_PAGE + 1)
        for index, text in enumerate(BODY)
        if text[:2] == "A."
    ]
    cover = transcript.elements[0]
    assert (cover.kind, cover.text) == (BlockKind.VERBATIM, " ".join(COVER))
    assert {token.position.page for token in cover.tokens} == {10}


@pytest.mark.parametrize("name", ["foot, with form feeds", "condensed, down"])
def test_a_pdf_gives_the_same_turns(tmp_path, name):
    write_pdf(LAYOUTS[name], tmp_path / "day.pdf")
    transcript = read_transcript(tmp_path / "day.pdf")
    assert list_turns(transcript) == EXPECTED
    assert transcript.turns[-1].page == 17


def test_a_transcript_in_capitals(tmp_path):
    body = ["THE COURT: GO ON.", "Q  BY MS. LEE: WHERE DID YOU GO", "BY THE WAY", "THAT NIGHT?"]
    body += ["A  I TOLD HIM", "ONE THING: HOME.", *["Q  WHY?", "A  TO SLEEP."] * 9]
    (tmp_path / "day.txt").write_text("\n".join(f"{n:2}  {t}" for n, t in enumerate(body, 1)))
    assert list_turns(read_transcript(tmp_path / "day.txt"))[1:3] == [
        ("MS. LEE", "WHERE DID YOU GO BY THE WAY THAT NIGHT?"),
        ("THE WITNESS", "I TOLD HIM ONE THING: HOME."),
    ]


@settings(max_examples=300)
@given(st.sampled_from(sorted(LAYOUTS)), st.data())
def test_damaged_pages_give_a_transcript_or_a_clear_error(tmp_path_factory, name, data):
    rows = LAYOUTS[name].split("\n")
    fragments = st.sampled_from(
        ["\f", "1", " 2  2", "26", "(", "Q", "A:", "BY :", "Page 0", "9" * 30]
    )
    for _ in range(data.draw(st.integers(1, 8))):
        index = data.draw(st.integers(0, len(rows)))
        replacement_rows = st.lists(
            fragments | st.text(max_size=9) | st.sampled_from(rows or [""]), max_size=3
        )
        rows[index : index + data.draw(st.sampled_from([0, 1, 11, 90]))] = data.draw(
            replacement_rows
        )
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_text("\n".join(rows), "utf-8")
    try:
        assert read_transcript(path).turns
    except CourtscribeError as error:
        assert "damaged.txt" in str(error)


@pytest.mark.parametrize(
    "name",
    [
        "supreme-court-argument.pdf",
        "texas-argument-only.txt",
        "texas-jury-trial.txt",
        "texas-with-timestamps.txt",
    ],
)
def test_real_layouts_match_a_count_of_the_raw_text(shared_data_directory, name):
    path = shared_data_directory / "transcript-layouts" / name
    if path.suffix == ".pdf":
        pages = pypdfium2.PdfDocument(path)
        raw = "\n".join(page.get_textpage().get_text_range() for page in pages)
    else:
        raw = path.read_text()
    turns = read_transcript(path).turns
    answer_count = len(re.findall(r"\d +(A\.|A   |THE WITNESS:)", raw))
    assert sum(turn.role is Role.WITNESS for turn in turns) == pytest.approx(answer_count, rel=0.01)
    spoken_text = " ".join(turn.text for turn in turns)
    furniture = r"PageID|Filed \d|Alderson|Final Review|\d\d:\d\d:\d\d|ARGUMENT OF|CERTIFY|\bMR\. "
    assert not re.search(furniture, spoken_text)


def test_a_docx_with_tracked_changes_reads_as_edited(tmp_path):
    document = Document()
    for xml in (
        "<w:r><w:t>Q.</w:t><w:tab/><w:t>Were you there?</w:t></w:r>",
        '<w:pPr><w:rPr><w:del w:id="1" w:author="x"/></w:rPr></w:pPr>'
        '<w:r><w:t xml:space="preserve">A. </w:t></w:r>'
        '<w:del w:id="2" w:author="x"><w:r><w:delText>Yes.</w:delText></w:r></w:del>'
        '<w:ins w:id="3" w:author="x"><w:r><w:t>No, nev</w:t></w:r></w:ins>',
        '<w:r><w:t>er.</w:t></w:r><w:moveFrom w:id="4"><w:r><w:t>Moved.</w:t></w:r></w:moveFrom>',
    ):
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    document.add_paragraph("Why not?", document.styles.add_style("Question", 1))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "THE COURT:", "Move on."
    document.save(tmp_path / "day.docx")
    assert list_turns(read_transcript(tmp_path / "day.docx")) == [
        ("COUNSEL", "Were you there?"),
        ("THE WITNESS", "No, never."),
        ("COUNSEL", "Why not?"),
        ("THE COURT", "Move on."),
    ]


def test_rtf_cre_that_leaves_the_marks_to_its_styles(tmp_path):
    (tmp_path / "day.rtf").write_text(
        r"{\rtf1\ansi{\*\cxrev100}\cxtranscript{\stylesheet{\s0 Normal;}{\s1\fi720 Question;}"
        r"{\s2 Answer;}}\pard\s1 {\*\cxt 00:01:02:15}Was it Jos\'e9?\par"
        r"\pard\s2 {\*\cxt 00:01:05:00}No.\par\pard Never.\par}"
    )
    turns = read_transcript(tmp_path / "day.rtf").turns
    assert [(t.role, t.text, t.start) for t in turns] == [
        ("lawyer", "Was it Jos\u00e9?", 62.5),
        ("witness", "No. Never.", 65),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.srt",
            "1\r\n00:00:01,000 --> 00:00:02,000\r\nAnn Lee: Were <i>you</i>\r\n\r\n2\r\n"
            "00:00:02,000 --> 00:00:03,500\r\nthere?\r\n- Jo Park: No.\r\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE x\n\nid\n00:01.000 --> 00:03.500 align:left\n"
            "<v Ann Lee>Were you there?</v>\n<v.loud Jo Park>No.\n\nNOTE y\n",
        ),
    ],
)
def test_subtitles_from_other_programs(tmp_path, name, text):
    (tmp_path / name).write_text(text, newline="")
    assert list_turns(read_transcript(tmp_path / name)) == [
        ("Ann Lee", "Were you there?"),
        ("Jo Park", "No."),
    ]


def test_a_scan_with_only_a_stamp_is_refused(tmp_path):
    write_pdf("Case 1:20 Page 1 of 2\fCase 1:20 Page 2 of 2", tmp_path / "scan.pdf")
    with pytest.raises(CourtscribeError, match="scan with no text"):
        read_transcript(tmp_path / "scan.pdf")


def test_oversized_files_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate((limits.MAX_TEXT_MEGABYTES + 1) * 2**20)
    with zipfile.ZipFile(tmp_path / "big.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_:
        Document().save(template := io.BytesIO())
        zip_.writestr("_rels/.rels", zipfile.ZipFile(template).read("_rels/.rels"))
        zip_.writestr("word/document.xml", bytes((2 * limits.MAX_TEXT_MEGABYTES + 1) * 2**20))
    write_pdf(LAYOUTS["foot, with form feeds"], tmp_path / "big.pdf")
    monkeypatch.setattr(limits, "MAX_PAGES", 7)
    for path in tmp_path.iterdir():
        with pytest.raises(CourtscribeError, match=rf"{path.name} has .* the limit is"):
            read_transcript(path)
