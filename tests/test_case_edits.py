"""Ordinary accidents with a case's files lose no correction."""

import json
import shutil
import subprocess
from dataclasses import replace

import docx
import pytest
from builders import build_random_day, create_case_with_days
from case_helpers import (
    DAY_TEXT,
    find_files_containing,
    find_word,
    get_day_states,
    open_day,
    read_day,
    read_words,
    replace_in_file,
    run_case,
    set_settings,
)

from courtscribe.case import redact
from courtscribe.case.conflicts import list_conflicts
from courtscribe.case.folder import Case
from courtscribe.case.run import run, verify_case
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.tokens import Word

TEXT_FORMATS = ("txt", "docx", "pdf", "rtf", "json", "srt", "vtt")


@pytest.fixture
def edited_case(transcribed_case):
    """The demo case, exported in several formats, with three edits from the page."""
    set_settings(transcribed_case, f"anomalies = false\nexports = {list(TEXT_FORMATS)}")
    client = open_day(transcribed_case)
    client.post_edit("rewrite", **find_word(transcribed_case, "compressor"), text="turbocharger")
    client.post_edit("parenthetical", turn=4, text="Exhibit 7 admitted.")
    client.post_edit("rewrite", turn=2, word=0, text="Maybe.")
    return transcribed_case


def edit_docx(path, old, new):
    """A line break in `new` starts another paragraph."""
    document = docx.Document(path)
    paragraph = next(paragraph for paragraph in document.paragraphs if old in paragraph.text)
    *first_lines, paragraph.text = paragraph.text.replace(old, new, 1).split("\n")
    for line in first_lines:
        paragraph.insert_paragraph_before(line)
    document.save(path)


def list_timed_words(case_directory, day_name="day3"):
    turns = read_day(case_directory, day_name).turns
    assert all(turn.words or not turn.text for turn in turns)
    return [(word.text, word.start, word.end) for turn in turns for word in turn.words]


def test_edits_and_seals_follow_a_renamed_day(edited_case):
    redact.redact_passage(Case(edited_case), "children", "day3")
    expected, days = read_words(edited_case), edited_case / "days"
    (days / "day3").rename(days / "day03")
    assert read_words(edited_case, "day03") == expected
    (days / "day03").rename(days / "day4")
    (days / "day03.txt").write_text(DAY_TEXT)
    assert "transcribing" not in run_case(edited_case)
    assert read_words(edited_case, "day4") == expected and "zebra" in read_words(
        edited_case, "day03"
    )
    assert {path[:4] for path in find_files_containing(edited_case / "exports", "maybe")} == {
        "day4"
    }


@pytest.mark.parametrize("accident", ["crlf", "newline", "download", "indent", "convert", "docx"])
def test_saving_the_same_words_changes_nothing(edited_case, run_command, accident):
    expected, exports = read_day(edited_case).elements, edited_case / "exports"
    draft_path, text = (
        edited_case / "drafts/day3/transcript.json",
        (exports / "day3.txt").read_text(),
    )
    if accident in ("crlf", "newline"):
        (exports / "day3.txt").write_text(
            text + "\n", newline="\r\n" if accident == "crlf" else "\n"
        )
    elif accident == "download":
        (exports / "day3.pdf").write_bytes(open_day(edited_case).send_request("/export.pdf").data)
    elif accident == "indent":
        draft_path.write_text(json.dumps(json.loads(draft_path.read_bytes()), indent=4))
    elif accident == "convert":
        assert run_command("convert", draft_path, "-o", exports / "day3.txt").exit_code == 0
    else:
        docx.Document(exports / "day3.docx").save(exports / "day3.docx")
    assert ("Note" in run_case(edited_case)) == (accident == "convert")
    assert read_day(edited_case).elements == expected and not list(
        list_conflicts(Case(edited_case))
    )
    assert (exports / "day3.txt").read_text().split() == text.split()
    assert len(Case(edited_case).day("day3").read_history()) == 3


@pytest.mark.parametrize("suffix", ["txt", "docx", "rtf", "json", "srt", "vtt"])
def test_one_corrected_word_changes_in_every_export(edited_case, suffix):
    before, path = list_timed_words(edited_case), edited_case / f"exports/day3.{suffix}"
    (edit_docx if suffix == "docx" else replace_in_file)(path, "manager", "foreman")
    assert "Note" not in run_case(edited_case)
    assert list_timed_words(edited_case) == [
        (t.replace("manager", "foreman"), *times) for t, *times in before
    ]
    expected = {f"day3.{name}" for name in TEXT_FORMATS}
    for word in ("foreman", "admitted", "uncertified"):
        assert find_files_containing(edited_case / "exports", word) >= expected - (
            {"day3.json", "day3.srt", "day3.vtt"} if word == "uncertified" else set()
        )


def test_structure_typed_into_a_docx_and_a_word_in_the_text_file_all_merge(edited_case):
    path = edited_case / "exports/day3.docx"
    edit_docx(path, "Maybe.", "Maybe.\n          (Recess taken.)")
    edit_docx(
        path,
        "Yes, he did.",
        "Yes, he did.\n          ANN RAY, having been first duly sworn, testified as follows:",
    )
    edit_docx(path, "That is enough. ", "That is enough.\n          ")
    replace_in_file(edited_case / "exports/day3.txt", "manager", "foreman")
    assert "Note" not in run_case(edited_case)
    day = read_day(edited_case)
    blocks = {e.text: e.kind for e in day.elements if e not in day.turns}
    assert blocks["(Recess taken.)"] == "parenthetical" and "sworn" in blocks.values()
    assert [t.text for turn in day.turns for t in turn.tokens[1:] if t.starts_paragraph] == ["You"]
    assert "foreman" in read_words(edited_case) and list_timed_words(edited_case)


def test_a_new_turn_and_a_changed_speaker_merge(edited_case):
    path = edited_case / "exports/day3.txt"
    replace_in_file(path, "Yes, he did.", "Yes, he did.\n    Q.  Every night?\n    A.  No.")
    replace_in_file(path, "THE COURT:  That is enough", "MR. RAY:  That is enough")
    run_case(edited_case)
    turns = [(turn.speaker, turn.text) for turn in read_day(edited_case).turns]
    index = turns.index(("MS. OKONKWO", "Every night?"))
    assert turns[index + 1] == ("ANDRAS SZABO", "No.")
    assert [speaker for speaker, text in turns if text.startswith("That is enough")] == ["MR. RAY"]
    assert "Every night?" in (edited_case / "exports/day3.srt").read_text()


@pytest.mark.parametrize(("option", "expected"), [("--keep", "director"), ("--use", "foreman")])
def test_a_true_conflict_keeps_both_versions(edited_case, run_command, option, expected):
    path = edited_case / "exports/day3.txt"
    text_in_editor = path.read_text().replace("manager", "foreman").replace("ethylene", "methane")
    open_day(edited_case).post_edit("rewrite", **find_word(edited_case, "manager"), text="director")
    path.write_text(text_in_editor)
    assert "courtscribe conflicts" in run_case(edited_case)
    assert all(word in read_words(edited_case) for word in ("director", "methane"))
    listing = run_command("conflicts", edited_case).stdout
    assert "<< director >>" in listing and "<< foreman >>" in listing
    assert "No conflicts" in run_command("conflicts", edited_case, option, 1).stdout
    assert f"the {expected} at" in path.read_text()


def test_two_exports_that_change_one_word_conflict(edited_case):
    exports = edited_case / "exports"
    subtitles_in_editor = (exports / "day3.srt").read_text().replace("manager", "director")
    replace_in_file(exports / "day3.txt", "manager", "foreman")
    run_case(edited_case)
    (exports / "day3.srt").write_text(subtitles_in_editor)
    (conflict,) = list_conflicts(Case(edited_case))
    assert "foreman" in conflict.day_text and "director" in conflict.file_text


def test_taking_back_a_correction_in_an_export_is_never_ignored(edited_case):
    path = edited_case / "exports/day3.txt"
    for words in (("manager", "foreman"), ("foreman", "manager")):
        replace_in_file(path, *words)
        run_case(edited_case)
    (conflict,) = list_conflicts(Case(edited_case))
    assert "<< manager >>" in conflict.file_text


def test_a_file_that_stays_open_is_merged_from_its_last_save(edited_case):
    path = edited_case / "exports/day3.txt"
    text = path.read_text().replace("manager", "foreman").replace("ethylene", "methane")
    path.write_text(text)
    client = open_day(edited_case)
    client.post_edit("rewrite", **find_word(edited_case, "foreman"), text="director")
    client.post_edit("rewrite", **find_word(edited_case, "office"), text="desk.")
    path.write_text(text.replace("methane", "ozone"))
    assert "Note" not in run_case(edited_case)
    assert all(word in read_words(edited_case) for word in ("director", "desk.", "ozone"))


@pytest.mark.parametrize("content", ["", "junk", DAY_TEXT, "half"])
def test_a_damaged_or_foreign_export_replaces_nothing(edited_case, content):
    path, expected = edited_case / "exports/day3.txt", read_words(edited_case)
    text = path.read_text()
    path.write_text(
        text[: text.index("\n14 ", text.index("P R O C"))] if content == "half" else content
    )
    assert "Note" in run_case(edited_case)
    assert read_words(edited_case) == expected and path.read_text() == text


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_fifty_corrections_in_a_docx_merge_with_fifty_from_the_page(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", 'exports = ["docx", "srt"]')
    day, turns = build_random_day(0, 200), []
    for index, turn in enumerate(day.turns):
        texts = [f"mark{index}x", *turn.text.split()]
        words = [
            Word(text, 20 * index + i, 20 * index + i + 0.5, 0.9) for i, text in enumerate(texts)
        ]
        turns.append(replace(turn.replace_words(words), start=words[0].start, end=words[-1].end))
    write_transcript(replace(day, elements=tuple(turns)), case_directory / "days/day1.json")
    client, path = open_day(case_directory, "day1"), case_directory / "exports/day1.docx"
    client.post_edit("confirm", turn=0, word=0)
    expected, open_path = list_timed_words(case_directory, "day1"), shutil.copy(path, tmp_path)
    replacements = {f"mark{index}x": f"fixed{index}" for index in range(0, 200, 2)}
    for count, (old, new) in enumerate(replacements.items()):
        if count % 2:
            edit_docx(open_path, old, new)
        else:
            assert client.post_edit("rewrite", turn=2 * count, word=0, text=new).status_code == 200
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "docx:MS Word 2007 XML"]
    subprocess.run([*command, "--outdir", path.parent, open_path], check=True, capture_output=True)
    assert "conflicts" not in run_case(case_directory)
    assert list_timed_words(case_directory, "day1") == [
        (replacements.get(text, text), *times) for text, *times in expected
    ]


@pytest.mark.parametrize(
    "name",
    [
        "day3/notes.txt",
        "Copy of day2.txt",
        "day2 (1).txt",
        "day3/speakers.xlsx",
        "day3/exhibit7.jpg",
        "day3/speakers.csv~",
        "day3/speakers.csv.bak",
        "day3/track1 (conflicted copy).opus",
    ],
)
def test_a_stray_file_changes_nothing(edited_case, name):
    expected = read_words(edited_case)
    (edited_case / "days" / name).write_text(DAY_TEXT)
    (edited_case / "terms.txt").write_text("# One term on each line\n")
    assert run(edited_case).completed_steps == []
    assert list(get_day_states(edited_case)) == ["day1", "day2", "day3"]
    assert read_words(edited_case) == expected


@pytest.mark.parametrize("name", ["certified day3.txt", "day3/questions.txt"])
def test_an_ambiguous_file_is_named(edited_case, run_command, name):
    (edited_case / "days" / name).write_text(DAY_TEXT)
    result = run_command("run", edited_case)
    assert result.exit_code == 1 and name in result.stderr


def test_speakers_are_renamed_and_swapped_under_the_edits(edited_case):
    before = read_day(edited_case).turns
    (edited_case / "days/day3/speakers.csv").write_text(
        "track,speaker,role\n2,THE COURT,judge\n1,MS. OKONKWO,lawyer\n3,ANDRE SABO,witness\n"
    )
    assert "transcribing" not in run_case(edited_case)
    renames = {"THE COURT": "MS. OKONKWO", "MS. OKONKWO": "THE COURT", "ANDRAS SZABO": "ANDRE SABO"}
    assert [(t.speaker, t.text) for t in read_day(edited_case).turns] == [
        (renames[t.speaker], t.text) for t in before
    ]
    assert "ANDRE SABO" in (edited_case / "exports/day3.srt").read_text()


def test_edits_and_seals_are_carried_over_when_audio_changes(edited_case):
    redact.redact_passage(Case(edited_case), "children", "day3")
    (edited_case / "days/day3/track4.opus").unlink()
    assert "transcribing" in run_case(edited_case)
    words = read_words(edited_case)
    assert all(
        part in words
        for part in ("turbocharger", "Maybe.", "(Exhibit 7 admitted.)", "your [***] go")
    )
    assert {check.outcome for _, check in verify_case(edited_case)} == {"ok"}


def test_a_corrected_passage_keeps_its_mark_and_its_label(transcribed_case):
    client, position = open_day(transcribed_case), find_word(transcribed_case, "children")

    def find_threat(items):
        return next(item for item in items if "go to school" in item["text"])

    key = find_threat(client.send_request("/anomalies").json["places"])["key"]
    client.send_request(f"/api/anomalies/{key}", {"mark": "relevant"}, "PUT")
    client.send_request(f"/api/labels/{key}", {"label": "threat"}, "PUT")
    client.post_edit("rewrite", **position, text="daughters")
    run_case(transcribed_case)
    finding = find_threat(client.send_request("/anomalies").json["places"])
    assert "daughters" in finding["text"] and finding["mark"] == "relevant"
    assert find_threat(client.send_request("/api/labels").json["labelled"])["label"] == "threat"


def test_exports_are_current_after_a_page_edit(edited_case):
    assert len(find_files_containing(edited_case / "exports", "maybe")) == len(TEXT_FORMATS)
    assert get_day_states(edited_case)["day3"] == ("edited", ())


def test_only_the_latest_days_keep_their_models(transcribed_case):
    shutil.copytree(transcribed_case / "days/day3", transcribed_case / "days/day4")
    run_case(transcribed_case)
    assert [path.name for path in (transcribed_case / "models/day3").iterdir()] == ["words.json"]
    assert (transcribed_case / "models/day4/combined.arpa").exists()
    assert {check.outcome for _, check in verify_case(transcribed_case)} == {"ok"}
    assert run(transcribed_case).completed_steps == []
