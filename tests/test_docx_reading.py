"""Text extraction from DOCX files that the tests build."""

import random
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from docx import Document

from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.io.docx_reader import extract_text

TRANSITIONAL = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
)
STRICT = (
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
    "http://purl.oclc.org/ooxml/officeDocument/relationships",
)
HIDDEN = "<w:vanish/>"
CENTRED = '<w:jc w:val="center"/>'
INDENT = " " * 20


def make_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def make_paragraph(content="", properties=""):
    content = content if content.startswith("<") else make_run(content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def make_style(name, content="", kind="paragraph"):
    return (
        f'<w:style w:type="{kind}" w:styleId="{name}"><w:name w:val="{name}"/>{content}</w:style>'
    )


def make_cell(*texts):
    return f"<w:tc>{''.join(map(make_paragraph, texts))}</w:tc>"


def make_content_control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def make_field_marker(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def write_docx(path, body, namespaces, prolog="", **parts):
    def make_relationships(targets):
        entries = "".join(
            f'<Relationship Id="{kind}" Type="{namespaces[1]}/{kind}" Target="{name}.xml"/>'
            for kind, name in targets.items()
        )
        namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{namespace}">{entries}</Relationships>'

    declarations = (
        f'xmlns:w="{namespaces[0]}" xmlns:v="urn:schemas-microsoft-com:vml" '
        'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    )
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", make_relationships({"officeDocument": "/word/document"}))
        archive.writestr("word/_rels/document.xml.rels", make_relationships({n: n for n in parts}))
        for name, content in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            tag = {"header": "hdr", "footer": "ftr"}.get(name, name)
            xml = f"{prolog}<w:{tag} {declarations}>{content}</w:{tag}>"
            archive.writestr(f"word/{name}.xml", xml)


@pytest.fixture(params=[TRANSITIONAL, STRICT], ids=["transitional", "strict"])
def extract_body(request, tmp_path):
    def write_and_extract(*blocks, **parts):
        write_docx(tmp_path / "day.docx", "".join(blocks), request.param, **parts)
        return extract_text(tmp_path / "day.docx")

    return write_and_extract


@pytest.mark.parametrize(
    ("paragraph_style", "run_properties", "is_visible"),
    [
        ("", HIDDEN, False),
        ("", '<w:vanish w:val="true"/>', False),
        ("", '<w:vanish w:val="0"/>', True),
        ("", "<w:webHidden/>", True),
        ("", f"<w:rPrChange><w:rPr>{HIDDEN}</w:rPr></w:rPrChange>", True),
        ("", '<w:rStyle w:val="Note"/>', False),
        ("", '<w:rStyle w:val="Note"/><w:vanish w:val="off"/>', True),
        ("Hidden", "", False),
        ("Derived", "", False),
        ("Overridden", "", True),
        ("Hidden", '<w:vanish w:val="0"/>', True),
        ("Hidden", '<w:rStyle w:val="Note"/>', True),
        ("Cyclic", "", True),
    ],
)
def test_hidden_text(extract_body, paragraph_style, run_properties, is_visible):
    styles = (
        make_style("Note", f"<w:rPr>{HIDDEN}</w:rPr>", "character")
        + make_style("Hidden", f"<w:rPr>{HIDDEN}</w:rPr>")
        + make_style("Derived", '<w:basedOn w:val="Hidden"/>')
        + make_style(
            "Overridden", '<w:basedOn w:val="Hidden"/><w:rPr><w:vanish w:val="0"/></w:rPr>'
        )
        + make_style("Cyclic", '<w:basedOn w:val="Cyclic"/>')
    )
    properties = f'<w:pStyle w:val="{paragraph_style}"/>'
    paragraph = make_paragraph(make_run("note", run_properties), properties)
    assert extract_body(paragraph, styles=styles).strip() == "note" * is_visible


def test_tracked_changes_are_accepted(extract_body):
    text = extract_body(
        make_paragraph(
            make_run("A. ") + f"<w:del>{make_run('Yes')}</w:del><w:ins>{make_run('Nev')}</w:ins>",
            "<w:rPr><w:del/></w:rPr>",
        ),
        make_paragraph(make_run("er.") + f"<w:moveFrom>{make_run('Moved')}</w:moveFrom>"),
        make_paragraph(make_run("note", HIDDEN), f"<w:rPr>{HIDDEN}</w:rPr>"),
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr>{make_cell('Deleted')}</w:tr></w:tbl>",
        make_paragraph(f"<w:moveTo>{make_run('Moved')}</w:moveTo>", "<w:rPr><w:del/></w:rPr>"),
    )
    assert text == "A. Never.\nMoved\n"


@pytest.mark.parametrize("fallback", ["", f"<mc:Fallback>{make_run('No.')}</mc:Fallback>"])
def test_one_branch_of_alternate_content_is_read(extract_body, fallback):
    choice = f'<mc:Choice Requires="w">{make_run("No.")}</mc:Choice>'
    content = f"<mc:AlternateContent>{choice}{choice}{fallback}</mc:AlternateContent>"
    assert extract_body(make_paragraph(content)) == "No.\n"


@pytest.mark.parametrize("wrap_xml", [make_content_control, "<w:customXml>{}</w:customXml>".format])
def test_wrapped_rows_cells_paragraphs_and_runs_are_read(extract_body, wrap_xml):
    answer = wrap_xml(f"<w:smartTag>{make_run('No.')}</w:smartTag>")
    row = f"<w:tr>{make_cell('A.')}{wrap_xml(make_cell(answer))}</w:tr>"
    text = extract_body(wrap_xml(make_paragraph("Q. You?")), f"<w:tbl>{wrap_xml(row)}</w:tbl>")
    assert text == "Q. You?\nA.  No.\n"


def test_cells_are_placed_side_by_side(extract_body):
    label = f"<w:tc>{make_paragraph('Q.', CENTRED)}</w:tc>"
    rows = [label + make_cell("Who?", "When?"), make_cell("1", "2") + make_cell("A. I", "did.")]
    table = "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"
    assert extract_body(table) == "Q.  Who?\n  When?\n1  A. I\n2  did.\n"


def test_field_results_are_read_and_instructions_are_not(extract_body):
    begin, separate, end = map(make_field_marker, ("begin", "separate", "end"))
    instruction = "<w:r><w:instrText>IF </w:instrText></w:r>"
    inner_field = begin + instruction + separate + make_run("operand") + end
    content = begin + instruction + inner_field + separate + make_run("Exhibit ") + end
    content += begin + instruction + end + f'<w:fldSimple w:instr="A">{make_run("4")}</w:fldSimple>'
    assert extract_body(make_paragraph(content)) == "Exhibit 4\n"
    with pytest.raises(CourtscribeError, match="damaged"):
        extract_body(make_paragraph(begin), make_paragraph("A. No."))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<w:softHyphen/><w:t>\xad</w:t>", ""),
        ("<w:noBreakHyphen/><w:t>\u2011</w:t>", "--"),
        ('<w:tab/><w:br/><w:cr/><w:br w:type="page"/>', "\t\n\n\f"),
        ('<w:sym w:font="Symbol" w:char="F0B0"/><w:sym w:font="Symbol" w:char="F070"/>', "°π"),
        ('<w:sym w:font="Times New Roman" w:char="00A7"/>', "§"),
        ('<w:sym w:font="WP TypographicSymbols" w:char="0027"/>', "§"),
        ('<w:sym w:font="Wingdings" w:char="F0FE"/>', "☑"),
        ('<w:sym w:font="Webdings" w:char="F041"/>', "\ufffd"),
        (f"<w:pict><w:txbxContent>{make_paragraph('12')}</w:txbxContent></w:pict>", ""),
    ],
)
def test_special_characters(extract_body, content, expected):
    run = f"<w:r><w:t>a</w:t>{content}<w:t>b</w:t></w:r>"
    assert extract_body(make_paragraph(run)) == f"a{expected}b\n"


def test_private_use_characters_are_decoded_by_the_font_of_their_run(extract_body):
    assert extract_body(make_paragraph(make_run("\uf070", '<w:rFonts w:ascii="Symbol"/>'))) == "π\n"


def test_indentation_centring_and_empty_paragraphs(extract_body):
    style = '<w:pStyle w:val="Title"/>'
    text = extract_body(
        make_paragraph("  Indented"),
        make_paragraph("", CENTRED),
        make_paragraph("DIRECT", CENTRED + "<w:pageBreakBefore/>"),
        make_paragraph("CROSS", style),
        make_paragraph("Left", style + '<w:jc w:val="start"/>'),
        styles=make_style("Title", f"<w:pPr>{CENTRED}</w:pPr>"),
    )
    assert text == f"  Indented\n\n\f{INDENT}DIRECT\n{INDENT}CROSS\nLeft\n"


def test_styles_and_automatic_numbering_supply_question_and_answer_marks(extract_body):
    text = extract_body(
        make_paragraph("Why?", '<w:pStyle w:val="Question"/><w:pageBreakBefore/>'),
        make_paragraph("Work.", '<w:numPr><w:ilvl w:val="1"/><w:numId w:val="3"/></w:numPr>'),
        styles=make_style("Question"),
        numbering='<w:abstractNum w:abstractNumId="7"><w:lvl w:ilvl="1"><w:lvlText w:val="A."/>'
        '</w:lvl></w:abstractNum><w:num w:numId="3"><w:abstractNumId w:val="7"/></w:num>',
    )
    assert text == "\fQ. Why?\nA. Work.\n"


@pytest.mark.parametrize("part", ["header", "footer"])
@pytest.mark.parametrize(
    ("content", "is_draft"),
    [
        (make_run("Day 2, Uncertified ") + make_run("DRAFT"), True),
        ('<w:r><w:pict><v:textpath string="UNCERTIFIED DRAFT"/></w:pict></w:r>', True),
        (f"<w:r><w:pict>{make_paragraph('UNCERTIFIED DRAFT')}</w:pict></w:r>", True),
        (f"<w:del>{make_run('UNCERTIFIED DRAFT')}</w:del>", False),
        ("Day 2", False),
    ],
)
def test_draft_notice_becomes_the_first_row(extract_body, part, content, is_draft):
    text = extract_body(make_paragraph("A. No."), **{part: make_paragraph(content)})
    assert text == "UNCERTIFIED DRAFT\n" * is_draft + "A. No.\n"


def test_deep_nesting_entities_and_embedded_documents_are_rejected(extract_body):
    with pytest.raises(CourtscribeError, match="damaged"):
        extract_body("<w:sdt>" * 100_000, "</w:sdt>" * 100_000)
    with pytest.raises(CourtscribeError, match="damaged"):
        extract_body(make_paragraph("&a;"), prolog='<!DOCTYPE d [<!ENTITY a "text">]>')
    with pytest.raises(CourtscribeError, match="another format"):
        extract_body("<w:altChunk/>")


def test_size_limit(extract_body, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_MEGABYTES", 1)
    with pytest.raises(CourtscribeError, match="MB of text unpacked"):
        extract_body(make_paragraph("a" * 3 * 2**20))


def test_output_size_is_linear_for_a_wide_and_tall_table_row(extract_body):
    cells = make_cell("a") * 1000 + make_cell(*["b"] * 1000)
    assert len(extract_body(f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>")) < 10_000


def test_corrupted_archives_give_text_or_a_courtscribe_error(tmp_path):
    path, generator = tmp_path / "day.docx", random.Random(0)
    write_docx(path, make_paragraph("A. No."), STRICT, styles=make_style("Answer"))
    original = path.read_bytes()
    for _ in range(300):
        data = bytearray(original)
        data[generator.randrange(len(data))] = generator.randrange(256)
        path.write_bytes(data)
        with suppress(CourtscribeError):
            extract_text(path)


def test_hidden_text_is_not_testimony(tmp_path):
    document = Document()
    document.add_paragraph("MR. RAY: Did you sign it?")
    document.add_paragraph("THE WITNESS: I never did.").add_run(" check").font.hidden = True
    document.save(tmp_path / "day.docx")
    turns = read_transcript(tmp_path / "day.docx").turns
    assert [turn.text for turn in turns] == ["Did you sign it?", "I never did."]
