"""Writing a DOCX to be edited: one paragraph for each of the transcript's, with a named style."""

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Length, Pt
from docx.styles.style import ParagraphStyle

from courtscribe.transcript.io import docx_paragraphs as styles
from courtscribe.transcript.layout.house_style import space_sentences
from courtscribe.transcript.layout.page import COURIER_WIDTH, PageLine
from courtscribe.transcript.layout.paragraphs import (
    Paragraph,
    ParagraphKind,
    build_paragraphs,
    pair_with_next_turns,
)
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import DRAFT_NOTICE, BlockKind, Transcript, is_derived
from courtscribe.transcript.parsing.markers import starts_turn

_PAGE_WIDTH, _TEXT_WIDTH, _TEXT_HEIGHT = Inches(8.5), Inches(6.5), Inches(9)
_MAX_FONT_SIZE = 12
_MARKERS = {ParagraphKind.QUESTION.value: "Q.", ParagraphKind.ANSWER.value: "A."}
# The style that Enter starts at the end of a paragraph.
_NEXT_STYLES = {
    "Question": "Answer",
    "Answer": "Question",
    "Colloquy": "Paragraph",
    "Parenthetical": "Colloquy",
    "By-line": "Question",
    "Centered": "By-line",
    styles.SWORN_STYLE: "Centered",
}
# Above the IDs that python-docx's template uses.
_FIRST_LIST_ID = 100


def fill_document(document: Document, transcript: Transcript, layout: Layout) -> None:
    """The word processor makes the pages, so they need not be those of the other formats."""
    font_size = min(int(2 * _TEXT_WIDTH.pt / layout.width / COURIER_WIDTH) / 2, _MAX_FONT_SIZE)
    column_width = Pt(font_size * COURIER_WIDTH)
    normal = document.styles["Normal"]
    normal.font.size = Pt(font_size)
    normal.paragraph_format.line_spacing = Pt(int(10 * _TEXT_HEIGHT.pt / layout.lines) / 10)
    normal.paragraph_format.widow_control = False
    notice = DRAFT_NOTICE if transcript.is_draft else "WORKING COPY"
    _set_up_section(document, notice, Length(round((layout.width + 0.5) * column_width)))
    style_ids = _add_styles(document, layout, column_width)
    # Inserting before a last paragraph takes constant time, and appending does not.
    last = document.add_paragraph()
    for element, next_turn in pair_with_next_turns(transcript.elements):
        for paragraph in (
            () if is_derived(element) else build_paragraphs(element, next_turn, layout)
        ):
            name = styles.SWORN_STYLE if element.kind is BlockKind.SWORN else paragraph.kind.value
            last.insert_paragraph_before(_format_text(paragraph, layout))._p.style = style_ids[name]
    document.element.body.remove(last._p)


def _format_text(paragraph: Paragraph, layout: Layout) -> str:
    if paragraph.kind is ParagraphKind.VERBATIM:
        return paragraph.text
    text = PageLine("", tuple(space_sentences(paragraph.words, layout))).text
    if paragraph.kind is ParagraphKind.COLLOQUY:
        return f"{paragraph.label}{' ' * layout.spaces_after_colon}{text}".rstrip()
    if starts_turn(text):
        text = text.replace(" ", styles.LITERAL_SPACE, 1)
    # The marker comes from the style. What follows it in a label, such as "(By Mr. Lee)", stays.
    return f"{paragraph.label.partition(' ')[2]} {text}".strip(" ")


def _set_up_section(document: Document, notice: str, text_width: Length) -> None:
    section = document.sections[0]
    section.top_margin = section.bottom_margin = Inches(1)
    section.left_margin = Inches(1.25)
    section.right_margin = Length(_PAGE_WIDTH - section.left_margin - text_width)
    line_numbers = f'<w:lnNumType {nsdecls("w")} w:countBy="1" w:restart="newPage"/>'
    section._sectPr.get_or_add_pgMar().addnext(parse_xml(line_numbers))
    header = section.header.paragraphs[0]
    header.style, header.text = document.styles["Normal"], f"{notice}\t"
    header._p.get_or_add_pPr().append(parse_xml(f"<w:suppressLineNumbers {nsdecls('w')}/>"))
    header.paragraph_format.tab_stops.add_tab_stop(text_width, WD_TAB_ALIGNMENT.RIGHT)
    header._p.append(
        parse_xml(
            f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
        )
    )


def _add_styles(document: Document, layout: Layout, column_width: Length) -> dict[str, str]:
    """Return each style's ID, by its name."""
    added: dict[str, ParagraphStyle] = {}
    for name in (*(kind.value for kind in ParagraphKind), styles.SWORN_STYLE):
        style = added[name] = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.quick_style = document.styles["Normal"], True
        paragraph_format = style.paragraph_format
        if name == ParagraphKind.HEADING.value:
            paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
        elif name not in (ParagraphKind.BY_LINE.value, ParagraphKind.VERBATIM.value):
            column = layout.symbol_column if name in _MARKERS else layout.colloquy_column
            paragraph_format.left_indent = (layout.run_over_column - 1) * column_width
            paragraph_format.first_line_indent = (column - layout.run_over_column) * column_width
    for name, next_name in _NEXT_STYLES.items():
        added[name].next_paragraph_style = added[next_name]
    for list_id, (name, marker) in enumerate(_MARKERS.items(), _FIRST_LIST_ID):
        added[name].paragraph_format.tab_stops.add_tab_stop((layout.text_column - 1) * column_width)
        _add_marker(document, added[name], list_id, marker, layout.bold_markers)
    return {name: str(style.style_id) for name, style in added.items()}


def _add_marker(
    document: Document, style: ParagraphStyle, list_id: int, marker: str, is_bold: bool
) -> None:
    """As automatic numbering, so that changing a paragraph's style changes its marker."""
    numbering = document.part.numbering_part.element
    definition = (
        f'<w:abstractNum {nsdecls("w")} w:abstractNumId="{list_id}"><w:lvl w:ilvl="0">'
        f'<w:start w:val="1"/><w:numFmt w:val="decimal"/><w:pStyle w:val="{style.style_id}"/>'
        f'<w:lvlText w:val="{marker}"/><w:rPr><w:b w:val="{int(is_bold)}"/></w:rPr>'
        "</w:lvl></w:abstractNum>"
    )
    numbering.insert(0, parse_xml(definition))
    properties = style.element.get_or_add_pPr().get_or_add_numPr()
    properties.get_or_add_numId().val = numbering.add_num(list_id).numId
