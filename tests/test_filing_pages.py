"""Title pages, indexes, layouts, bookmarks and excerpts."""

import re
from dataclasses import replace

import pypdfium2
import pytest
from builders import create_case_with_days
from case_helpers import DAY_TEXT, run_case, set_settings
from pypdfium2 import raw

from courtscribe.case.exports import write_export
from courtscribe.case.folder import Case
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.layout import indexes
from courtscribe.transcript.layout.index_entries import list_examinations, list_exhibit_events
from courtscribe.transcript.layout.locations import PageLocator
from courtscribe.transcript.layout.style import Caption, Layout, Style, find_layout
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.parsing.notes import parse_note

EXCHANGES = (
    "Q. Was Mr. Roe at No. 5 when the van came up the lane and stopped by the gate? Think.\n"
    "A. He was. I saw him.\n"
) * 9
TRIAL_TEXT = f"""THE COURT: Call your witness.
(JO PARK duly sworn by the Clerk.)
DIRECT EXAMINATION
BY MS. LEE:
{EXCHANGES}(Plaintiff's Exhibit 12 marked for identification.)
MR. McRAY: Objection.
BY MS. LEE:
{EXCHANGES}(Plaintiff's Exhibits 12 and 3 admitted.)
CROSS-EXAMINATION
BY MR. McRAY:
{EXCHANGES}(AL DIAZ duly sworn by the Clerk.)
BY MR. McRAY:
{EXCHANGES}"""


@pytest.fixture
def trial_path(tmp_path):
    (path := tmp_path / "trial.txt").write_text(TRIAL_TEXT)
    return path


def split_pages(path):
    """{printed page number: its text}, from a text file."""
    pages = path.read_text().split("\f")
    return {int(page.split("\n")[0].split()[-1]): page for page in pages}


def find_page(pages, text):
    return next(number for number, page in pages.items() if text in page)


def test_indexes_cite_the_pages_on_which_the_events_are_printed(trial_path, tmp_path):
    style = Style(caption=Caption(first_page=41))
    write_transcript(read_transcript(trial_path), path := tmp_path / "a.txt", style)
    pages = split_pages(path)
    *_, witnesses, exhibits = (re.sub(r"\.{3,}|(?m:^ ?\d+)", "", p).split() for p in pages.values())
    direct, cross, second, marked, admitted = (
        find_page(pages, text) for text in ("DIRECT", "CROSS", "(AL DIAZ", "marked", "admitted")
    )
    assert min(pages) == 41 and direct < marked < admitted <= cross < second
    assert " ".join(witnesses[6:]) == (
        f"JO PARK Direct Examination by Ms. Lee {direct} Cross-Examination by Mr. McRay {cross} "
        f"AL DIAZ Examination by Mr. McRay {second}"
    )
    assert " ".join(exhibits[4:]) == (
        f"Plaintiff's Exhibit Marked Received 3 {admitted} 12 {marked} {admitted}"
    )
    assert read_transcript(path).turns[-1].text == "He was. I saw him."


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Defendant Exhibit No. DX 25 admitted.", [("Defendant", "DX 25", True)]),
        ("Exhibits Nos. 7, 8, and SA-9 received.", [("", n, True) for n in ("7", "8", "SA-9")]),
        ("Whereupon, Exhibits 4A through 4D were received.", [("", "4A through 4D", True)]),
        ("PEOPLE'S EXHIBIT B WAS MARKED IN EVIDENCE.", [("People's", "B", True)]),
        ("Exhibits P1-P2 and 8 to 9 admitted.", [("", n, True) for n in ("P1", "P2", "8", "9")]),
        ("Exhibit 5 marked and admitted.", [("", "5", False), ("", "5", True)]),
        ("Exhibit 5 marked; Exhibit 6 admitted.", [("", "5", False), ("", "6", True)]),
        ("Exhibit 5 and Exhibit 6 marked.", [("", "5", False), ("", "6", False)]),
        ("Exhibit 5 marked but not admitted.", [("", "5", False)]),
        ("Exhibit 5, previously admitted, is shown.", []),
        ("Whereupon, the exhibit is received in evidence.", []),
        ("Exhibit 407-A, a video, is played.", []),
    ],
)
def test_exhibit_notes(note, expected):
    events = list_exhibit_events([parse_note(note)])
    assert [(event.party, event.number, event.is_admission) for event in events] == expected


def test_indexes_agree_with_the_official_ones_of_harvard_day_13(shared_data_directory):
    day = read_transcript(shared_data_directory / "harvard-trial/day13.pdf")
    pages = typeset_pages(day, Style())

    def parse_entries(lines):
        matches = (re.fullmatch(r" *(.+?) *\.{3,} *(\d+)", line.text) for line in lines)
        return {(match[1].lower(), match[2]) for match in matches if match}

    official = parse_entries(row.line for page in pages[-3:] for row in page.rows)
    arguments = (day.elements, PageLocator(pages), Layout())
    built = indexes.build_witness_index(*arguments) + indexes.build_exhibit_index(*arguments)
    entries = {(text.replace(" (continued)", ""), page) for text, page in parse_entries(built)}
    # The official index omits Exhibit 711, whose admission is noted at 119:21.
    assert len(official) == 31 and entries == official | {("711", "119")}
    assert {each.witness for each in list_examinations(day.elements)} == {"DAVID CARD"}


def test_pdf_bookmarks_and_index_links_lead_to_the_cited_pages(trial_path, tmp_path):
    style, trial = Style(caption=Caption(first_page=41)), read_transcript(trial_path)
    write_transcript(trial, tmp_path / "a.pdf", style)
    document = pypdfium2.PdfDocument(tmp_path / "a.pdf")
    texts = [page.get_textpage().get_text_range() for page in document]
    targets = {mark.get_title(): texts[mark.get_dest().get_index()] for mark in document.get_toc()}
    assert "CROSS-EXAMINATION" in targets["Cross-Examination by Mr. McRay"]
    assert "12 marked" in targets["Plaintiff's Exhibit 12 marked"]
    assert {"Appearances", "JO PARK", "AL DIAZ", "Certificate", "Index of exhibits"} < set(targets)
    page = document[len(document) - 1]
    links = (raw.FPDFAnnot_GetLink(raw.FPDFPage_GetAnnot(page, index)) for index in range(3))
    linked = [
        texts[raw.FPDFDest_GetDestPageIndex(document, raw.FPDFLink_GetDest(document, link))]
        for link in links
    ]
    assert ["admitted" in text for text in linked] == [True, False, True]
    assert "marked" in linked[1]


def test_a_layout_is_learned_from_pages_set_in_it(trial_path, tmp_path, run_command):
    layout = Layout(28, 56, 3, 8, 13, 2, 3, spaces_after_sentence=2, bold_markers=True)
    lines = TRIAL_TEXT + "".join(f"Q. {'a' * n} {'bb ' * 40}on?\nA. No.\n" for n in range(1, 4))
    trial_path.write_text(lines)
    write_transcript(read_transcript(trial_path), tmp_path / "a.pdf", Style(layout))
    assert run_command("layout", tmp_path / "a.pdf", "-o", tmp_path / "own.toml").exit_code == 0
    assert find_layout("own.toml", tmp_path) == layout
    write_transcript(
        read_transcript(trial_path), tmp_path / "a.txt", Style(replace(layout, width=99))
    )
    assert "Was Mr. Roe at No. 5 when" in (text := (tmp_path / "a.txt").read_text())
    assert "He was.  I saw him." in text


def export_days(case_directory):
    for day in Case(case_directory).days:
        day.synchronise()
        write_export(day, ".txt")
    return [split_pages(path) for path in sorted(case_directory.glob("exports/*.txt"))]


def test_each_day_has_its_own_date_volume_and_page_numbers(tmp_path):
    settings = """continuous_pages = true
        [caption]
        plaintiff = "Roe"
        defendant = "Acme, Inc."
        certificate = "I, {reporter}, took down volume {volume} {as heard}."
        reporter = "B. Lund"
        [days."Day 13"]
        date = 2018-10-31
        [days.day15]
        first_page = 500
        volume = "XV"
    """
    days = dict.fromkeys(("day13", "day14", "day15", "day16"), TRIAL_TEXT)
    first, second, third, fourth = export_days(create_case_with_days(tmp_path, settings, **days))
    assert [min(pages) for pages in (first, second, third, fourth)] == [
        1,
        max(first) + 1,
        500,
        max(third) + 1,
    ]
    assert re.search(r"(?s)Roe,.*Plaintiff,.*v\..*Acme, Inc\.,.*Defendant\.", first[1])
    assert "October 31, 2018" in first[1] and "VOLUME 13" in first[1] and "XV" in third[500]
    title = second[min(second)]
    assert f"Pages {min(second)} to {max(second)}" in title
    assert "2018" not in title and "day14" not in title
    assert find_page(second, "I, B. Lund, took down volume 14 {as heard}.")


def test_long_appearances_are_single_spaced_and_break_between_entries(trial_path):
    entries = tuple("\n".join(f"Firm {n} row {i}" for i in range(7)) for n in range(9))
    pages = typeset_pages(read_transcript(trial_path), Style(caption=Caption(appearances=entries)))
    texts = ["\n".join(row.line.text for row in page.rows) for page in pages[1:3]]
    assert [sum(entry in text for entry in entries) for text in texts] == [6, 3]
    assert [row.number for row in pages[1].rows if row.number] == list(range(1, 26))


def test_a_new_caption_date_does_not_reach_earlier_days(tmp_path):
    case = create_case_with_days(tmp_path, '[caption]\ndate = "May 2"', day1=DAY_TEXT)
    export_days(case)
    (case / "days/day2.txt").write_text(TRIAL_TEXT)
    assert ["May 2" in pages[1] for pages in export_days(case)] == [True, False]
    set_settings(case, 'anomalies = false\n[caption]\ndate = "May 3"\n[days.day9]\ndate = "May 9"')
    assert "has [days.day9], but days holds no day of that name" in run_case(case)
    first, second = export_days(case)
    assert "May 2" in first[1] and "May 3" in second[1]


def test_excerpts_keep_their_page_and_line_numbers(trial_path, tmp_path, run_command):
    run_command("convert", trial_path, "-o", whole_path := tmp_path / "whole.txt")
    whole, output = split_pages(whole_path), tmp_path / "excerpt.txt"
    oath, certificate = find_page(whole, "(AL DIAZ"), find_page(whole, "CERTIFICATE")
    for options, numbers in (
        (("--pages", "4-5, 7"), [4, 5, 7]),
        (("--witness", "Mr. Diaz"), range(oath, certificate)),
        (("--witness", "park"), range(3, oath + 1)),
    ):
        assert run_command("excerpt", whole_path, *options, "-o", output).exit_code == 0
        excerpt = split_pages(output)
        assert list(excerpt) == [1, *numbers]
        for number, page in excerpt.items():
            assert page.split()[0] == "EXCERPT" and page.split()[1:] == whole[number].split()
    for options, message in (
        (("--pages", "4-99"), "has no page 99"),
        (("--pages", "5-4"), "no range of pages"),
        (("--witness", "Lee"), "Its witnesses are: JO PARK, AL DIAZ"),
    ):
        assert message in run_command("excerpt", whole_path, *options, "-o", output).output
