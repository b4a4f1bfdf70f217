import json
import re

import pypdfium2
import pytest
from builders import build_dialogue
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.errors import CourtscribeError
from courtscribe.lm.terms import read_terms
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import Role, Transcript, create_turn
from courtscribe.transcript.speakers import read_speakers
from courtscribe.transcript.structure import complete_transcript
from courtscribe.transcript.tokens import Word

COVER = ["UNITED STATES DISTRICT COURT", "APPEARANCES:", "FOR THE PLAINTIFF: ANN LEE, ESQ."]
BODY = [
    "THE COURT: Call your witness.",
    "(JO PARK duly sworn by the",
    "Clerk.)",
    "DIRECT EXAMINATION",
    "BY MS. LEE:",
    "Q. Did you read paragraph",
    "(b) of the lease (indicating)?",
    "A. No.",
    "MR. RAY: Objection.",
    "(Exhibit 3 admitted.)",
    "THE WITNESS: I read",
    "12 pages.",
    "CROSS-EXAMINATION BY MR. RAY:",
    "Q. Only twelve?",
    "CERTIFICATE",
    "I certify that this is correct.",
]


def list_turns(transcript):
    return [(turn.speaker, turn.role, turn.text) for turn in transcript.turns]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_page_images_give_only_speech(tmp_path, encoding):
    rows = []
    for number, page in enumerate([COVER, BODY[:11], BODY[11:]], 1):
        rows.append(f"Case 1:20-cv-1 Document 9 Page {number} of 3      {number + 40}")
        rows += [f"{n:2}  {text}" for n, text in enumerate([*page, *[""] * 11][:11], 1)]
    (tmp_path / "day.txt").write_text("\r\n".join(rows), encoding)
    transcript = read_transcript(tmp_path / "day.txt")
    assert list_turns(transcript) == [
        ("THE COURT", "judge", "Call your witness."),
        ("MS. LEE", "lawyer", "Did you read paragraph (b) of the lease?"),
        ("JO PARK", "witness", "No."),
        ("MR. RAY", "lawyer", "Objection."),
        ("JO PARK", "witness", "I read 12 pages."),
        ("MR. RAY", "lawyer", "Only twelve?"),
    ]
    assert (transcript.turns[2].page, transcript.turns[2].line) == (42, 8)


def test_labelled_text_takes_roles_from_the_list_or_from_what_is_said(tmp_path):
    path = tmp_path / "day.txt"
    path.write_text(
        "Mr Blake: Were you there?\nJo Park: Yes. (Pause)\nMr Blake: Why?\nJo Park: Work."
    )
    assert list_turns(read_transcript(path))[:2] == [
        ("Mr Blake", "lawyer", "Were you there?"),
        ("Jo Park", "witness", "Yes."),
    ]
    (tmp_path / "speakers.csv").write_text("speaker,role\nMR. BLAKE,judge\n")
    listed = read_transcript(path, read_speakers(tmp_path / "speakers.csv"))
    assert list_turns(listed)[0] == ("MR. BLAKE", "judge", "Were you there?")


@pytest.mark.parametrize(
    "transform_text",
    [
        str.lower,
        str.upper,
        str.title,
        lambda text: "Day 3, as corrected\n\n" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("Q.", "Question:").replace("A.", "Answer:"),
        lambda text: text.replace(". ", ".\t").replace(" ", "\xa0") + "\0",
    ],
)
def test_labelled_text_as_people_type_it(tmp_path, transform_text):
    text = "THE COURT: Go on.\nBY MS. LEE:\nQ. Were you there?\nA. No.\nMR. RAY: Objection."
    (tmp_path / "day.txt").write_text(transform_text(text), "utf-8")
    turns = read_transcript(tmp_path / "day.txt").turns
    assert [(turn.speaker.upper(), turn.role, turn.text.lower()) for turn in turns] == [
        ("THE COURT", "judge", "go on."),
        ("MS. LEE", "lawyer", "were you there?"),
        ("THE WITNESS", "witness", "no."),
        ("MR. RAY", "lawyer", "objection."),
    ]


@given(st.lists(st.sampled_from([*BODY, *COVER, "1", "2 A.", "(", "Q", ":"]) | st.text(max_size=9)))
def test_any_text_gives_a_transcript_or_a_clear_error(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "fuzz.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    try:
        assert read_transcript(path).turns
    except CourtscribeError as error:
        assert "fuzz.txt" in str(error)


def test_meeteval_reads_our_json_and_details_survive(tmp_path):
    from meeteval.io import SegLST

    words = (Word("No.", 1.25, 1.5, 0.75),)
    turn = create_turn(
        "W", Role.WITNESS, "", 1.0, 2.0, track=3, model="witness", reason="why"
    ).replace_words(words)
    transcript = complete_transcript(Transcript("day", (turn,), {"notes": ["one"]}))
    write_transcript(transcript, tmp_path / "day.json")
    assert read_transcript(tmp_path / "day.json") == transcript
    assert SegLST.load(tmp_path / "day.json")[0]["words"] == "No."
    (tmp_path / "day.meta.json").unlink()
    assert read_transcript(tmp_path / "day.json").turns == transcript.turns


@pytest.mark.parametrize(
    ("name", "pattern"), [("a.json", r'(?<="spaces": )0'), ("a.meta.json", r"(?<=\[1, )\d+")]
)
def test_an_impossible_indent_in_json_is_ignored(tmp_path, name, pattern):
    (tmp_path / "a.txt").write_text("".join(f"{n:2}  Q. Why?\n" for n in range(1, 26)))
    write_transcript(read_transcript(tmp_path / "a.txt"), tmp_path / "a.json")
    damaged, count = re.subn(pattern, "9" * 30, (tmp_path / name).read_text())
    (tmp_path / name).write_text(damaged)
    write_transcript(read_transcript(tmp_path / "a.json"), tmp_path / "b.txt")
    assert count and (tmp_path / "b.txt").read_text().count("Why?") == 25


def test_a_newer_format_is_refused(tmp_path):
    write_transcript(build_dialogue("W: No."), tmp_path / "day.json")
    (tmp_path / "day.meta.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(CourtscribeError, match="Upgrade"):
        read_transcript(tmp_path / "day.json")


def test_stm_and_ctm_give_the_same_turns(tmp_path):
    (tmp_path / "a.stm").write_text(";; note\nday 1 B 3 4 <o,f0,male> no\nday 1 A 1 2 were you\n")
    (tmp_path / "a.ctm").write_text("day A 1 .3 were .9\nday B 3 .2 no\nday A 1.4 .3 you\n")
    for name in ("a.stm", "a.ctm"):
        turns = read_transcript(tmp_path / name).turns
        assert [(t.speaker, t.text, t.start) for t in turns] == [
            ("A", "were you", 1),
            ("B", "no", 3),
        ]


@pytest.mark.parametrize(
    "text",
    [
        "track,speaker,role,from,offset\n2,Jos\u00e9 Lee,lawyer,0:08:15,1.5\n",
        "Day 3\n\nRole;Speaker;TRACK;From;Offset\n;;;;\nLawyer; Jos\u00e9 Lee ;2;00:08:15;1,5\n",
        'track\tspeaker\trole\tfrom\toffset\t\r\n2.0\t"Jos\u00e9 Lee"\tLAWYER\t0:08:15\t1.5\t\r\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_speakers_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "s.csv").write_bytes(text.encode(encoding))
    (assignment,) = read_speakers(tmp_path / "s.csv").assignments
    assert tuple(vars(assignment).values()) == ("Jos\u00e9 Lee", "lawyer", 2, 495, 1.5)


@pytest.mark.parametrize("row", ["1,A,boss,", "0,A,judge,", "1,A,judge,8:15", "1,,judge,"])
def test_an_invalid_speaker_row_is_reported(tmp_path, row):
    (tmp_path / "s.csv").write_text(f"track,speaker,role,from\n{row}\n")
    with pytest.raises(CourtscribeError, match=r"s\.csv, line 2"):
        read_speakers(tmp_path / "s.csv")


def test_term_lists_are_parsed(tmp_path):
    (tmp_path / "t.txt").write_text('# names\nJo Park\n\n"PinICL"; Horizon,\r\nJo Park')
    assert read_terms(tmp_path / "t.txt") == ["Jo Park", "PinICL", "Horizon"]
    (tmp_path / "t.txt").write_text("1. JO PARK\n- KOWALCZYK\n3,SFFA\n")
    assert read_terms(tmp_path / "t.txt") == ["Jo Park", "Kowalczyk", "SFFA"]


@pytest.mark.parametrize("day", range(1, 14))
def test_harvard_turns_match_a_count_of_the_raw_text(shared_data_directory, day):
    path = shared_data_directory / f"harvard-trial/day{day:02}.pdf"
    raw_text = "\n".join(
        page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)
    )
    turns = read_transcript(path).turns
    answer_count = len(re.findall(r"^ *(A\.|THE WITNESS:)\s", raw_text, re.MULTILINE))
    assert sum(turn.role is Role.WITNESS for turn in turns) == pytest.approx(
        answer_count, rel=0.005
    )
    assert not {"COUNSEL", "THE WITNESS"} & {turn.speaker for turn in turns}
    spoken_text = " ".join(turn.text for turn in turns)
    assert not re.search(
        r"ESQUIRE|sworn by the|I certify|EXAMINATION|\.{8}|Court recessed", spoken_text
    )


def test_a_lone_surrogate_in_stored_pages_does_not_stop_an_export(tmp_path):
    (tmp_path / "plain.txt").write_text("Q. Well?\nA. No.")
    for source, target in (("plain.txt", "paged.txt"), ("paged.txt", "day.json")):
        write_transcript(read_transcript(tmp_path / source), tmp_path / target)
    metadata = json.loads((tmp_path / "day.meta.json").read_bytes())
    metadata["pages"][0]["header"] = ["\ud800"]
    (tmp_path / "day.meta.json").write_text(json.dumps(metadata))
    write_transcript(read_transcript(tmp_path / "day.json"), tmp_path / "day.txt")
    assert [turn.text for turn in read_transcript(tmp_path / "day.txt").turns] == ["Well?", "No."]
