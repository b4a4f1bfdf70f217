"""Who is given each line, in the styles of several courts. The samples are model-written."""

import json
import re
from itertools import batched

import pytest
from docx import Document
from hypothesis import given, settings
from hypothesis import strategies as st

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import Block, BlockKind

CALIFORNIA_DEPOSITION = """\
          DEPOSITION OF MARIA SOTO
APPEARANCES OF COUNSEL:
     BY:  ANN LEE, ESQ.
     THE VIDEOGRAPHER:  SAM HILL
\f                    I N D E X
WITNESS:  MARIA SOTO
BY MS. LEE                          4
Q    WHAT DID HE TELL YOU
\f                 LUIS VEGA,
WAS DULY SWORN TO INTERPRET FROM ENGLISH INTO SPANISH.
               MARIA SOTO,
HAVING BEEN FIRST DULY SWORN, TESTIFIED AS FOLLOWS:
BY MS. LEE:
     Q    WHAT DID YOU SEE AT
A STOP SIGN, AS YOU SAID IN
YOUR DEPOSITION LAST YEAR AND IN THE
CERTIFICATE OF TITLE
THAT WAS SIGNED
BY MR. RAY AND HIS WIFE
IN MAY
     A    A TRUCK
     MR. RAY:  READ THAT BACK
          (THE RECORD WAS READ AS FOLLOWS:
     Q    WHAT DID YOU SEE)
     THE INTERPRETER:  CORRECTION:  A VAN
     Q    BY MR. RAY:  SURE
     A    YES
          (DEPOSITION CONCLUDED AT 11:00 A.M.)
\f     DECLARATION UNDER PENALTY OF PERJURY
\f               DEPOSITION ERRATA SHEET
PAGE:  4   LINE:  3
CHANGE:  RED TO BLUE
CHANGE:  NO TO YES"""
UNPUNCTUATED_DEPOSITION = """\
JO PARK, having been duly sworn, testified as follows:
BY MR. RAY:
{indent}Q Where do you work
{indent}A At the clinic
{indent}Q Did you order
A test or two
{indent}A I did
     MS. LEE:  Form
{indent}A 12 of them
{indent}Q Why
{indent}A Habit"""
INQUIRY = """\
SIR WYN HALL:  Good morning.
                  JO PARK (sworn)
                Questioned by MR BLAKE
Q.  Your name?
A.  Jo Park.
(11.15 am)
                   (A short break)
               Questions from MS PRICE
Q.  Did you know?
A.  No.
               DR SAM HILL (called)
     Questions from LEAD COUNSEL TO THE INQUIRY
MR KEITH:  Your name?
A.  Sam Hill.
Q.  Your post?"""
TIMED_FORMS = [
    "{name}   0:{second:02}\n{text}\n",
    "{name} 0:{second:02}\n{text}\n",
    "[00:{second:02}] {name}: {text}",
    "{name} (00:{second:02}): {text}",
    "{name}: (00:{second:02})\n{text}\n",
    "[{name}] 00:00:{second:02}\n{text}\n",
    "0:0:{second}.0 --> 0:0:{second}.500\n{name}\n{text}",
]


def format_pages(text):
    """A form feed in `text` starts a page."""
    pages = (page for part in text.split("\f") for page in batched(part.split("\n"), 25))
    return "\f".join(
        f"{page_number:70}\n"
        + "".join(f"{n:2}   {line}\n" for n, line in enumerate([*page, *[""] * 25][:25], 1))
        for page_number, page in enumerate(pages, 1)
    )


@pytest.fixture
def read_text(tmp_path):
    """Also checks that the report counts each non-blank line once."""

    def write_and_read(text):
        (tmp_path / "day.txt").write_text(text, "utf-8")
        transcript = read_transcript(tmp_path / "day.txt")
        line_count = sum(bool(line.strip()) for line in text.splitlines())
        assert sum(transcript.report.line_counts.values()) == line_count
        return transcript

    return write_and_read


def list_turns(transcript):
    return [(turn.speaker, turn.text) for turn in transcript.turns]


def list_blocks(transcript, kind):
    return [e.text for e in transcript.elements if isinstance(e, Block) and e.kind is kind]


def get_roles(transcript):
    return {speaker.label: speaker.role for speaker in transcript.speakers}


@pytest.mark.parametrize("format_text", [str, format_pages])
@pytest.mark.parametrize(
    ("label", "speaker"),
    [
        ("MR. QUILL (via Zoom)", "MR. QUILL"),
        ("THE WITNESS (through the interpreter)", "THE WITNESS"),
        ("MS. van der BERG", "MS. van der BERG"),
        ("MR. McBRIDE", "MR. McBRIDE"),
        ("TULL, OREN", "TULL, OREN"),
        ("J O   P A R K", "JO PARK"),
    ],
)
def test_courtroom_labels_start_turns(read_text, tmp_path, format_text, label, speaker):
    transcript = read_text(format_text(f"THE COURT: Go on.\n{label}: Not yet.\nTHE COURT: Why?"))
    assert list_turns(transcript)[1:] == [(speaker, "Not yet."), ("THE COURT", "Why?")]
    write_transcript(transcript, tmp_path / "output.txt")
    assert "".join(re.findall(r"\(.*\)", label)) in (tmp_path / "output.txt").read_text()


@pytest.mark.parametrize(
    "name",
    [
        "Tull, Oren",
        "Ruth van der Berg",
        "dana's iPad",
        "+1 555-010-2000",
        "jo@example.com",
        "Jo (2)",
    ],
)
def test_meeting_display_names_start_turns(read_text, name):
    transcript = read_text(f"Dana Vane: Who is there?\n00:05:00\n{name}: I am.\nDana Vane: Good.")
    assert list_turns(transcript)[:2] == [("Dana Vane", "Who is there?"), (name, "I am.")]


@pytest.mark.parametrize("format_text", [str, format_pages])
@pytest.mark.parametrize(
    "line",
    [
        "Mr. Quill: Objection.",
        "Oren Tull: Objection.",
        "MR. QUILL; Objection.",
        "THE COURT. Objection.",
        "FOR THE DEFENSE: Objection.",
        "Tull, Oren (Guest): Objection.",
    ],
)
def test_a_label_like_line_is_a_label_or_a_warning(read_text, format_text, line):
    transcript = read_text(format_text(f"THE COURT: Go on.\nMS. LEE: Yes.\n{line}\nMS. LEE: Why?"))
    locations = [warning.location for warning in transcript.report.warnings]
    if locations:
        assert locations in (["line 3"], ["page 1, line 3"])
    else:
        assert transcript.turns[2].text == "Objection."


def test_speech_that_names_an_office_before_a_colon_is_no_label(read_text):
    transcript = read_text("MS. LEE: Why?\nMR. RAY: Listen.\nI told the Court: no.\nMS. LEE: So?")
    assert list_turns(transcript)[1] == ("MR. RAY", "Listen. I told the Court: no.")


def test_gestures_and_framed_headings_are_not_speech(read_text):
    transcript = read_text(
        "Q. And then?\nA. (Whispering to the Court) He left. (Shrugs).\n"
        "**** AFTERNOON SESSION ****\nTHE COURT: Be seated.\n"
    )
    assert [turn.text for turn in transcript.turns] == ["And then?", "He left.", "Be seated."]


def test_text_without_speakers_is_refused(read_text):
    with pytest.raises(CourtscribeError, match="has no speakers"):
        read_text("The first point is the date.\n" * 40 + "He says: it was late.\nWe disagree.")


def test_brackets_are_speech_notes_or_parentheticals(read_text):
    transcript = read_text(
        "MR. RAY: Who came?\n\nTHE WITNESS: Two (Ann Lee, Sam Ortiz) from Alder (Northern) Ltd.\n\n"
        "THE WITNESS: (Witness nods.)\n\nTHE WITNESS: It said this.\nNO ENTRY AFTER DARK\n\n"
        "(Exhibit 4(a) admitted.)\n\nMR. RAY: Thank you."
    )
    assert [turn.text for turn in transcript.turns[1:4]] == [
        "Two (Ann Lee, Sam Ortiz) from Alder (Northern) Ltd.",
        "",
        "It said this. NO ENTRY AFTER DARK",
    ]
    assert [token.text for token in transcript.turns[2].tokens] == ["(Witness", "nods.)"]
    assert list_blocks(transcript, BlockKind.PARENTHETICAL) == ["(Exhibit 4(a) admitted.)"]


@pytest.mark.parametrize(
    ("label", "expected_role"),
    [
        *((name, "other") for name in ("THE VIDEOGRAPHER", "COURT OFFICER", "THE SERGEANT")),
        *((name, "other") for name in ("A PERSON IN THE AUDIENCE", "OFFICER HILL", "JUROR NO. 4")),
        *((name, "other") for name in ("THE DEFENDANT", "VICTIM ADVOCATE KAY", "UNKNOWN SPEAKER")),
        *((name, "judge") for name in ("PRESIDING COMMISSIONER LEE", "HEARING OFFICER")),
        *((name, "witness") for name in ("INMATE PARK", "INCARCERATED PERSON PARK")),
        *((name, "lawyer") for name in ("MS. HOLT", "DEPUTY DISTRICT ATTORNEY CRUZ")),
    ],
)
def test_roles_of_colloquy_speakers(read_text, label, expected_role):
    text = f"BY MR. RAY:\nQ. Where?\n{label}: Quiet, please.\nA. Home."
    assert get_roles(read_text(format_pages(text)))[label] == expected_role


def test_roles_in_labelled_text_follow_what_is_said(read_text):
    exchange = "MR BLAKE: Why?\nSIR IAN KAY: For work.\nMR BLAKE: When?\nMS HOLT: Objection.\n"
    roles = get_roles(read_text("THE WITNESS: I swear.\n" + exchange * 3))
    assert (roles["SIR IAN KAY"], roles["MS HOLT"]) == ("witness", "lawyer")


@pytest.mark.parametrize("name", ["J O   P A R K", "J O P A R K", "J-O P-A-R-K"])
def test_a_letter_spaced_sworn_line_names_the_witness(read_text, name):
    text = (
        f"     {name}, called as a witness on behalf\nof the People, was duly sworn:\n"
        "     THE WITNESS:  Jo Park.\nBY MR. RAY\n     Q    Where?\n     A    Home."
    )
    assert list_turns(read_text(format_pages(text))) == [
        ("JO PARK", "Jo Park."),
        ("MR. RAY", "Where?"),
        ("JO PARK", "Home."),
    ]


@pytest.mark.parametrize(
    "oath",
    [
        "JO PARK, after being duly sworn, testified as follows:",
        "JO PARK,\nproduced as a witness, first duly sworn, testified as follows:",
        "JO PARK,\nof lawful age, being first duly sworn, deposes and says:",
        "JO PARK\nwas thereupon called and, having been\nfirst duly sworn, testified as follows:",
        "Whereupon,\n     Jo Park,\nhaving been first duly sworn, testified as follows:",
        "JO PARK, PLAINTIFF'S WITNESS, SWORN",
        "(Whereupon, JO PARK was duly sworn by the\nclerk.)",
    ],
)
def test_each_form_of_oath_changes_the_witness(read_text, oath):
    text = f"Q. Done?\nA. Yes.\n     {oath}\nQ. (Mr. Ray continuing) Name?\nA. Jo."
    assert list_turns(read_text(format_pages(text)))[1:] == [
        ("THE WITNESS", "Yes."),
        ("MR. RAY", "Name?"),
        ("JO PARK", "Jo."),
    ]


def test_a_run_over_line_that_starts_with_a_letter_is_no_answer(read_text):
    text = "     Q.  Ready?\n     A.  Yes.\n" * 5 + "     Q.  Take Exhibit\nA.  Is it yours?"
    assert read_text(format_pages(text)).turns[-1].text == "Take Exhibit A. Is it yours?"


def test_a_deposition_in_capitals_with_front_and_end_matter(read_text):
    transcript = read_text(format_pages(CALIFORNIA_DEPOSITION))
    question = (
        "WHAT DID YOU SEE AT A STOP SIGN, AS YOU SAID IN YOUR DEPOSITION LAST YEAR AND IN THE "
        "CERTIFICATE OF TITLE THAT WAS SIGNED BY MR. RAY AND HIS WIFE IN MAY"
    )
    assert list_turns(transcript) == [
        ("MS. LEE", question),
        ("MARIA SOTO", "A TRUCK"),
        ("MR. RAY", "READ THAT BACK"),
        ("THE INTERPRETER", "CORRECTION: A VAN"),
        ("MR. RAY", "SURE"),
        ("MARIA SOTO", "YES"),
    ]
    assert not transcript.report.warnings


@pytest.mark.parametrize("indent", ["", "     "])
def test_bare_markers_need_no_full_stops(read_text, indent):
    transcript = read_text(format_pages(UNPUNCTUATED_DEPOSITION.format(indent=indent)))
    answers = [turn.text for turn in transcript.turns if turn.speaker == "JO PARK"]
    assert answers == ["At the clinic", "I did", "12 of them", "Habit"]


def test_an_english_inquiry(read_text):
    transcript = read_text(format_pages(INQUIRY))
    assert list_turns(transcript) == [
        ("SIR WYN HALL", "Good morning."),
        ("MR BLAKE", "Your name?"),
        ("JO PARK", "Jo Park."),
        ("MS PRICE", "Did you know?"),
        ("JO PARK", "No."),
        ("MR KEITH", "Your name?"),
        ("DR SAM HILL", "Sam Hill."),
        ("MR KEITH", "Your post?"),
    ]
    assert get_roles(transcript)["SIR WYN HALL"] == "judge"


@pytest.mark.parametrize("form", TIMED_FORMS)
def test_times_next_to_labels(read_text, form):
    expected = [
        ("Dana Vane", 1, "Who locked the gate?"),
        ("oren's iPhone", 4, "Nobody had locked it by the time that I left at 5:30"),
        ("Dana Vane", 8, "Are you sure?"),
        ("oren's iPhone", 10, "Quite sure."),
    ]
    lines = (form.format(name=name, second=second, text=text) for name, second, text in expected)
    turns = read_text("\n".join(lines)).turns
    assert [(turn.speaker, turn.start, turn.text) for turn in turns] == expected


def test_a_meeting_export_with_notices_and_an_unnamed_turn(read_text):
    transcript = read_text(
        "Jo started transcription\nJo   0:03\nWhen?\nOren   0:07\nAbout 5:30\n0:09\nSorry.\n"
        "Jo   1:00:12\nThe Point: none.\nJo stopped transcription"
    )
    assert [(turn.speaker, turn.start, turn.text) for turn in transcript.turns] == [
        ("Jo", 3, "When?"),
        ("Oren", 7, "About 5:30"),
        ("Unknown Speaker", 9, "Sorry."),
        ("Jo", 3612, "The Point: none."),
    ]


def test_clock_times_in_json(tmp_path):
    segment = {"speaker": "A", "start_time": "0:00:00.10", "end_time": "1:02:03.50", "words": "No."}
    (tmp_path / "day.json").write_text(json.dumps([segment]))
    (turn,) = read_transcript(tmp_path / "day.json").turns
    assert (turn.start, turn.end) == (0.1, 3723.5)


def test_hyphens_at_line_ends_are_joined_and_printed_as_they_were(read_text, tmp_path):
    text = format_pages("Q. Did you cross-\ncheck the deliv-\nery, pre-\nand post-sale?\nA. No.")
    transcript = read_text(text)
    assert transcript.turns[0].text == "Did you cross-check the delivery, pre- and post-sale?"
    write_transcript(transcript, tmp_path / "output.txt")
    assert (tmp_path / "output.txt").read_text().split() == text.split()


@pytest.mark.parametrize(
    ("inserted_rows", "expected_texts"),
    [
        ([], ["It was off for"]),
        (["21 days by then."], ["It was off for 21 days by then."]),
        (["15 days by then."], ["It was off for 15 days by then."]),
        (["14  Q.  Who else?", "14  A.  Nobody."], ["It was off for", "Who else?", "Nobody."]),
    ],
)
def test_typed_line_numbers_in_a_docx(tmp_path, inserted_rows, expected_texts):
    lines = ["Q.  Why?", "A.  Habit."] * 12 + ["Q.  Why?"]
    lines[13] = "A.  It was off for"
    rows = [f"{number:2}  {line}" for number, line in enumerate(lines, 1)]
    document = Document()
    for row in (*rows[:14], *inserted_rows, *rows[14:]):
        document.add_paragraph(row)
    document.save(tmp_path / "day.docx")
    turns = read_transcript(tmp_path / "day.docx").turns
    assert [turn.text for turn in turns[13:-11]] == expected_texts
    assert [turn.line for turn in turns[-11:]] == list(range(15, 26))


def test_a_docx_finished_in_word_keeps_its_structure(tmp_path):
    expected = [
        (BlockKind.SWORN, "JO PARK, having been duly sworn"),
        (BlockKind.HEADING, "DIRECT EXAMINATION"),
        (BlockKind.BY_LINE, "BY MS. LEE:"),
        (BlockKind.PARENTHETICAL, "(Exhibit 12 admitted.)"),
        (BlockKind.VERBATIM, "CERTIFICATE I, B. Kay, certify this."),
    ]
    lines = ["THE CLERK: Do you swear?", *(text for _, text in expected[:3]), "Q. Did you pay?"]
    document = Document()
    for line in (*lines, "A. Yes.", expected[3][1], "CERTIFICATE", "I, B. Kay, certify this."):
        document.add_paragraph(line)
    document.save(tmp_path / "day.docx")
    elements = read_transcript(tmp_path / "day.docx").elements
    assert [(e.kind, e.text) for e in elements if isinstance(e, Block)] == expected


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from((CALIFORNIA_DEPOSITION + "\n" + INQUIRY).split("\n")), max_size=60),
    st.sampled_from([str, format_pages]),
)
def test_every_line_is_counted_once_and_every_word_is_kept(tmp_path_factory, lines, format_text):
    text = format_text("\n".join([*lines, "THE COURT: Go on."]))
    path = tmp_path_factory.getbasetemp() / "shuffled.txt"
    path.write_text(text)
    transcript = read_transcript(path)
    line_count = sum(bool(line.strip()) for line in text.splitlines())
    assert sum(transcript.report.line_counts.values()) == line_count
    if transcript.pages:
        write_transcript(transcript, path)
        assert path.read_text().split() == text.split()
