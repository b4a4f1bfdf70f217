"""Editing the DOCX that has real paragraphs, and merging the changes."""

import shutil

import pytest
from case_helpers import create_draft_case, find_word, open_day, read_day, read_words, run_case
from docx import Document

from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.layout.paragraphs import iterate_paragraphs
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Status, TurnKind


@pytest.fixture
def case(tmp_path):
    return create_draft_case(tmp_path / "case", 'exports = ["editable.docx"]')


def find_paragraph(document, text):
    return next(paragraph for paragraph in document.paragraphs if text in paragraph.text)


def split_paragraph(paragraph, text, style):
    """As pressing Enter before `text`, then choosing `style` for the second part."""
    head, _, tail = paragraph.text.partition(text)
    paragraph.insert_paragraph_before(head, paragraph.style)
    paragraph.text, paragraph.style = text + tail, style


def list_paragraphs(case):
    paragraphs = iterate_paragraphs(read_day(case).elements, Layout())
    return [f"{each.kind.value}|{each.label}|{each.text}" for each in paragraphs]


def test_it_reads_back_as_the_same_draft(case):
    day, actual = read_day(case), read_transcript(case / "exports/day3.editable.docx")
    assert actual.status is Status.DRAFT
    assert [(t.speaker, t.kind, t.text) for t in actual.turns] == [
        (t.speaker, t.kind, t.text) for t in day.turns
    ]


def test_words_kinds_paragraphs_headings_and_parentheticals_merge_back(case):
    document = Document(path := case / "exports/day3.editable.docx")
    times = {token.id: token.start for turn in read_day(case).turns for token in turn.tokens}
    answer = find_paragraph(document, "lorry")
    assert answer.style.name == "Answer"
    answer.text = answer.text.replace("lorry", "truck")
    split_paragraph(answer, "Then", "Paragraph")
    split_paragraph(find_paragraph(document, "Please be seated"), "Please", "Colloquy")
    find_paragraph(document, "May I approach").style = "Colloquy"
    find_paragraph(document, "One moment").style = "Colloquy"
    by_line = find_paragraph(document, "BY MS. LEE")
    by_line.insert_paragraph_before("DIRECT EXAMINATION", "Centered")
    find_paragraph(document, "I locked it").insert_paragraph_before("Pause", "Parenthetical")
    document.save(path)
    assert "could not be merged" not in run_case(case)
    paragraphs = list_paragraphs(case)
    for expected in (
        "Answer|A.|I saw a truck by the gate.",
        "Paragraph||Then the zebra juggled marmalade, and we all went home.",
        "Paragraph||Please be seated.",
        "Colloquy|MS. LEE:|May I approach you with this?",
        "Colloquy|THE WITNESS:|One moment.",
        "Centered||DIRECT EXAMINATION",
        "Parenthetical||(Pause)",
    ):
        assert expected in paragraphs
    tokens = [token for turn in read_day(case).turns for token in turn.tokens]
    assert [t.text for t in tokens if times.get(t.id) != t.start] == ["truck"]
    assert run_case(case) == ""


def test_restyling_a_question_as_an_answer_gives_it_to_the_witness(case):
    document = Document(path := case / "exports/day3.editable.docx")
    find_paragraph(document, "May I approach").style = "Answer"
    find_paragraph(document, "TESTIMONY OF").text = "DIRECT EXAMINATION"
    document.save(path)
    answers = [turn for turn in read_day(case).turns if turn.kind is TurnKind.ANSWER]
    assert {turn.speaker for turn in answers} == {"ILSE VORNBROCK"}
    assert "May I approach you with this?" in [turn.text for turn in answers]


@pytest.mark.parametrize("is_old_copy", [True, False])
def test_the_stored_revision_tells_an_old_copy_from_a_correction_taken_back(
    case, tmp_path, is_old_copy
):
    path = case / "exports/day3.editable.docx"
    old_path = shutil.copy(path, tmp_path)
    open_day(case).post_edit("rewrite", **find_word(case, "lorry"), text="truck")
    document = Document(old_path if is_old_copy else path)
    answer = find_paragraph(document, "by the gate")
    answer.text = answer.text.replace("truck", "lorry").replace("home", "away")
    document.save(path)
    assert "could not be merged" not in run_case(case)
    assert "went away" in read_words(case) and ("truck" in read_words(case)) == is_old_copy
