"""Certifying, errata, public and full copies, and suggested seals."""

import re
import sqlite3
import zlib
from contextlib import closing
from dataclasses import replace
from itertools import chain

import pypdfium2
import pytest
from builders import build_dialogue, create_case_with_days, write_wav
from case_helpers import (
    create_draft_case,
    find_public_files_containing,
    find_word,
    get_day_states,
    open_day,
    read_words,
    replace_in_file,
    run_case,
)
from hypothesis import given, settings
from transcript_strategies import draw_transcript

from courtscribe.case.identifiers import find_identifiers
from courtscribe.transcript.io.pdf_reader import extract_text
from courtscribe.transcript.layout.freezing import freeze_transcript
from courtscribe.transcript.layout.style import Layout, Signature, Style
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.model import Status
from courtscribe.transcript.structure import complete_transcript
from courtscribe.transcript.tokens import join_tokens


@pytest.fixture
def case(tmp_path):
    return create_draft_case(tmp_path / "case")


@pytest.fixture
def certify(case, run_command):
    def invoke_certify(*options):
        return run_command(
            "certify", case, "--day", "day3", *options or ("--reporter", "B. Lund, RPR", "--yes")
        )

    return invoke_certify


def read_pdf_rows(path):
    """Each page's rows, without its head."""
    pages = (text.splitlines()[1:] for text in extract_text(path).split("\f"))
    return [[" ".join(row.split()) for row in rows] for rows in pages]


def find_citation(path, word):
    pages = enumerate(read_pdf_rows(path), 1)
    return next(
        f"Page {n}, line {row.split()[0]}" for n, rows in pages for row in rows if word in row
    )


def rewrite_word(case, old, new):
    response = open_day(case).post_edit("rewrite", **find_word(case, old), text=new)
    assert response.status_code == 200


def test_only_a_persons_consent_removes_the_draft_notice(case, certify, run_command):
    pdf_path, text_path = case / "exports/day3.pdf", case / "exports/day3.txt"
    draft_rows = read_pdf_rows(pdf_path)
    refusal = certify("--reporter", "B. Lund")
    assert refusal.exit_code and "Add --yes" in refusal.output
    for item in ("Unchecked doubts", "Speech without text: 1", "SPEAKER 4 from", "no date"):
        assert item in refusal.output
    assert "UNCERTIFIED" in text_path.read_text()
    assert certify().exit_code == 0
    assert not find_public_files_containing(case / "exports", "uncertified")
    assert "/s/ B. Lund " in text_path.read_text()
    assert read_pdf_rows(pdf_path)[1:-2] == draft_rows[1:-2]
    assert get_day_states(case) == {"day3": ("certified", ())}
    assert "first use --withdraw" in certify().output
    assert "ok       day3: certified by B. Lund, RPR" in run_command("verify", case).output


def test_later_changes_are_errata_and_never_reach_the_certified_pages(case, certify, run_command):
    certify()
    pdf_path, text_path = case / "exports/day3.pdf", case / "exports/day3.txt"
    certified = pdf_path.read_bytes(), text_path.read_text()
    (case / "case.toml").write_text('anomalies = false\nlayout = "utah"\n[caption]\ntitle = "New"')
    rewrite_word(case, "lorry", "truck")
    replace_in_file(text_path, "I locked it", "I never locked it")
    assert "changed  day3: exports/day3.txt" in run_command("verify", case).output
    assert "are errata" in run_case(case)
    assert (pdf_path.read_bytes(), text_path.read_text()) == certified
    assert "truck" in read_words(case) and "I never locked" in read_words(case)
    expected = (
        f"{find_citation(pdf_path, 'lorry')} Reads: lorry Should read: truck "
        f"{find_citation(pdf_path, 'locked')} Reads: I Should read: I never"
    )
    assert run_command("errata", case, "--day", "day3").stdout.split() == expected.split()
    assert find_public_files_containing(case / "exports", "truck") == {"day3-errata.pdf"}
    assert run_command("verify", case).exit_code == 0
    assert certify("--withdraw", "--yes").exit_code == 0
    text = " ".join(text_path.read_text().split())
    assert "UNCERTIFIED" in text and "/s/" not in text and "truck" in text and "I never" in text
    assert text.count("BY MS. LEE:") == certified[1].count("BY MS. LEE:")
    assert not (case / "exports/day3-errata.pdf").exists()


def test_a_recording_added_to_a_certified_day_is_reported(case, certify):
    certify()
    write_wav(case / "days/day3/afternoon.wav", [0.0] * 1600)
    log = run_case(case)
    assert "afternoon.wav is not used" in log and "transcribing" not in log


def test_verify_finds_a_changed_word_in_the_store(case, certify, run_command):
    certify()
    with closing(sqlite3.connect(case / "sealed/case.sqlite3")) as database, database:
        (blob,) = database.execute(
            "SELECT transcript FROM sources WHERE kind = 'certified'"
        ).fetchone()
        blob = zlib.compress(zlib.decompress(blob).replace(b"lorry", b"wagon"))
        database.execute("UPDATE sources SET transcript = ? WHERE kind = 'certified'", [blob])
    result = run_command("verify", case)
    assert result.exit_code and "changed  day3: certified by" in result.output


@pytest.mark.parametrize("is_sealed_first", [True, False])
def test_public_and_full_copies_have_the_same_lines(case, certify, run_command, is_sealed_first):
    open_day(case).post_edit("parenthetical", turn=3, text="Exhibit 7731 admitted.")
    if not is_sealed_first:
        certify()
    for words in ("Vornbrock", "Exhibit 7731", "zebra juggled marmalade"):
        assert run_command("seal", case, words).exit_code == 0
    if is_sealed_first:
        certify()
    rewrite_word(case, "lorry", "Vornbrock lorry")
    public, full = map(
        read_pdf_rows, (case / "exports/day3.pdf", case / "sealed/day3/full-copy.pdf")
    )
    assert "VORNBROCK" in str(full[-2]) and "7731" in str(full[-1])
    for public_row, full_row in zip(chain(*public), chain(*full), strict=True):
        assert re.fullmatch(re.sub(r"(\\\*)+", ".+", re.escape(public_row)), full_row)
    bookmarks = [
        mark.get_title() for mark in pypdfium2.PdfDocument(case / "exports/day3.pdf").get_toc()
    ]
    assert "Examination by Ms. Lee" in bookmarks
    for word in ("vornbrock", "7731", "zebra"):
        assert word not in str(bookmarks).lower()
        assert not find_public_files_containing(case, word)
    assert "Vornbrock" in str(read_pdf_rows(case / "sealed/day3/full-errata.pdf"))
    assert run_command("verify", case).exit_code == 0
    certify("--withdraw", "--yes")
    assert not find_public_files_containing(case, "zebra")
    assert not (case / "sealed/day3/full-copy.pdf").exists()


def test_a_seal_covers_a_party_whose_name_spans_two_lines(case, certify, run_command):
    caption = 'number = "12"\nplaintiff = "The Estate Of The Late Great Zebra Juggled"'
    (case / "case.toml").write_text(f"anomalies = false\n[caption]\n{caption}")
    certify()
    assert re.search("Zebra +No. 12", (case / "exports/day3.txt").read_text())
    assert run_command("seal", case, "zebra juggled").exit_code == 0
    assert not find_public_files_containing(case / "exports", "zebra")


def test_a_seal_covers_words_that_only_the_certified_text_still_has(case, certify, run_command):
    certify()
    rewrite_word(case, "lorry", "Quillfeather")
    rewrite_word(case, "zebra", "")
    for words in ("Quillfeather", "zebra"):
        assert run_command("seal", case, words).exit_code == 0
    for word in ("quillfeather", "lorry", "zebra"):
        assert not find_public_files_containing(case, word)


def test_a_drafts_export_can_be_supplied_and_certified(case, certify):
    text = (case / "exports/day3.txt").read_text()
    (case / "days/day3.txt").write_text(text.replace("lorry", "wagon"))
    assert certify().exit_code == 0
    certified = (case / "exports/day3.txt").read_text()
    assert "wagon" in certified and "UNCERTIFIED" not in certified
    assert certified.count("CERTIFICATE") == certified.count("INDEX OF WITNESSES") == 1
    (case / "days/day3.txt").write_text(text)
    assert "is not used" in run_case(case) and "wagon" in read_words(case)


@settings(max_examples=15)
@given(draw_transcript())
def test_freezing_keeps_every_row(transcript):
    layout = Layout(width=45, spaces_after_sentence=2, fillers=False, margin_times=True)
    style = Style(layout, signature=Signature("B. Lund", "May 2"))
    transcript = complete_transcript(replace(transcript, status=Status.CERTIFIED))
    frozen = complete_transcript(freeze_transcript(transcript, style))
    expected, actual = (
        [[(row.number, row.margin_time, row.line.text) for row in page.rows] for page in pages]
        for pages in (typeset_pages(transcript, style), typeset_pages(frozen, Style()))
    )
    assert actual == expected


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("What did it say?", "It said 078-05-1120.", ["078-05-1120."]),
        (
            "Your Social Security number?",
            "Oh seven eight, oh five, eleven twenty.",
            ["Oh seven eight, oh five, eleven twenty."],
        ),
        ("And the account number?", "4417 1234 5678, I think.", ["4417 1234 5678,"]),
        ("The bank account ending in 5678?", "It held $43,000, or 125,000.", []),
        ("When were you born?", "On March 3rd, 1980.", ["March 3rd,"]),
        ("Date of birth?", "The third of March. 3/3/80.", ["third of March.", "3/3/80."]),
        ("When did you sign?", "On March 3, 1980, on page 12345.", []),
        ("Who was there?", "My daughter, Willa Roe. She is 9 years old.", ["Willa Roe."]),
        ("Who was there?", "My daughter, Willa. She is 29 years old.", []),
        ("How old is Willa?", "Nine.", ["Willa?"]),
        ("What is your minor son's name?", "Tobias.", ["Tobias."]),
    ],
)
def test_identifiers_of_rule_5_2(question, answer, expected):
    turns = complete_transcript(build_dialogue(f"L: {question}", f"W: {answer}")).turns
    assert [join_tokens(found.tokens) for found in find_identifiers(turns)] == expected


def test_a_suggested_seal_is_made_only_when_accepted(tmp_path, run_command):
    text = "Q. Who came?\nA. My son, Will, who is 9. I will say that Will was born on May 6, 2017."
    case = create_case_with_days(tmp_path, day3=text)
    name_row, date_row, _ = run_command("seal", case, "--suggest").stdout.splitlines()
    assert "a minor's name: Will," in name_row and "a birth date: May 6," in date_row
    assert "is no suggestion" in run_command("seal", case, "--accept", "7").output
    assert "[***]" not in read_words(case)
    for row in (name_row, date_row):
        assert run_command("seal", case, "--accept", row.split()[0]).exit_code == 0
    assert read_words(case).endswith(
        "[***] who is 9. I will say that [***] was born on [***] [***] 2017."
    )
