"""A sealed word is in no file outside the sealed store, and only the chosen words are sealed."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from builders import create_case_with_days
from case_helpers import (
    DAY_TEXT,
    SECRET_PASSAGE,
    find_files_containing,
    find_public_files_containing,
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
from courtscribe.case.folder import Case
from courtscribe.case.run import run
from courtscribe.errors import CourtscribeError

NAMED_DAY = """               ILSE VORNBROCK,
called as a witness, having been first duly sworn,
testified as follows:
               DIRECT EXAMINATION OF ILSE VORNBROCK
BY MS. LEE:
Q. Is that Vornbrock's car, and do you live at 14 Alder Street?
A. It is. I live at 14, uh, Alder Street, next to the other Vornbrocks' shop.
(Ms. Vornbrock left the room.)
MR. VORNBROCK: Objection.
Q. And who lives at 14 Elder Street?
A. No.
Q. Not ivornbrock62@example.org?
A. No.
"""
ALL_FORMATS = 'exports = ["pdf", "txt", "docx", "rtf", "json"]\n'


def seal_words(case_directory, words, *arguments):
    return redact.redact_passage(Case(case_directory), words, *arguments).number


def select_words(case_directory, first_word, count, day_name="day3"):
    first = find_word(case_directory, first_word, day_name)
    return first | {"last_turn": first["turn"], "last_word": first["word"] + count - 1}


def test_redacted_text_remains_only_in_the_sealed_directory_and_sources(transcribed_case):
    settings_path = transcribed_case / "case.toml"
    formats = '["pdf", "txt", "docx", "rtf", "json", "vtt", "srt", "stm", "ctm"]'
    settings_path.write_text(f"exports = {formats}\n{settings_path.read_text()}")
    (transcribed_case / "days/day4.txt").write_text(DAY_TEXT)
    run(transcribed_case)
    assert {path.split("/")[0] for path in find_files_containing(transcribed_case, "children")} == {
        "anomalies", "drafts", "exports", "models",
    }  # fmt: skip
    before = (transcribed_case / "exports/day3.txt").read_text().splitlines()
    threat = next(
        turn
        for turn in Case(transcribed_case).day("day3").transcript().turns
        if "children" in turn.text
    )
    assert redact.redact_passage(Case(transcribed_case), threat.text.upper()).counts == {"day3": 1}
    for _ in range(2):
        assert {
            path.split("/")[0] for path in find_files_containing(transcribed_case, "children")
        } == {"sealed"}
        assert "day3/draft" not in run(transcribed_case).completed_steps
    after = (transcribed_case / "exports/day3.txt").read_text().splitlines()
    assert list(map(len, after)) == list(map(len, before))
    assert all(
        new_character in (old_character, "*")
        for old_line, new_line in zip(before, after, strict=True)
        for old_character, new_character in zip(old_line, new_line, strict=True)
    )
    redact.remove_redaction(Case(transcribed_case), 1, "day3")
    assert (transcribed_case / "exports/day3.txt").read_text().splitlines() == before


@pytest.mark.parametrize(
    "corrected_text",
    [
        DAY_TEXT,
        DAY_TEXT.replace("juggled", "was juggling some").replace("standing", "stood"),
        "Q. Are you ready?\nA. Yes.\n" + DAY_TEXT.replace("the zebra", "a grey zebra"),
        DAY_TEXT.replace(SECRET_PASSAGE, "(redacted)"),
    ],
)
def test_a_redaction_applies_to_a_corrected_version(tmp_path, corrected_text):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    redact.redact_passage(Case(case_directory), "the zebra", through="marmalade")
    (case_directory / "days/day1.txt").write_text(corrected_text)
    assert not run(case_directory).failures
    exported = " ".join((case_directory / "exports/day1.txt").read_text().split())
    assert not {"zebra", "grey", "marmalade", "juggl"} & {
        word[:5] if "jug" in word else word.strip(",") for word in exported.split()
    }
    assert "by the gate" in exported and "Did anybody else see it?" in exported


def test_an_unmatched_redaction_fails_the_day(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    redact.redact_passage(Case(case_directory), SECRET_PASSAGE)
    (case_directory / "days/day1.txt").write_text("Q. Marmalade, was it?\nA. And a zebra.")
    (failure,) = run(case_directory).failures
    assert "cannot be found" in failure and not find_files_containing(
        case_directory / "exports", "zebra"
    )
    (case_directory / "days/day1.txt").rename(case_directory / "days/first.txt")
    assert "cannot be found" in run(case_directory).failures[0]


def test_a_seal_of_a_missing_day_stops_all_output(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    redact.redact_passage(Case(case_directory), SECRET_PASSAGE, "day1")
    (case_directory / "days/day1.txt").unlink()
    (case_directory / "days/first.txt").write_text(DAY_TEXT.replace("zebra", "zebras"))
    with pytest.raises(CourtscribeError, match="no longer in days"):
        read_day(case_directory, "first")


def test_a_name_is_sealed_in_every_kind_of_text_and_in_later_days(tmp_path):
    settings = ALL_FORMATS + '[caption]\ntitle = "State v. Vornbrock"'
    case_directory = create_case_with_days(tmp_path / "case", settings, day1=NAMED_DAY)
    seal_words(case_directory, "vornbrock")
    (case_directory / "days/day2.txt").write_text("Q. Who?\nA. VORNBROCK'S son.")
    run_case(case_directory)
    assert (case_directory / "exports/day2.pdf").exists()
    assert find_public_files_containing(case_directory, "vornbrock") == {"case.toml"}
    assert b"vornbrock" not in pickle.dumps(read_day(case_directory, "day1")).lower()
    assert "Alder" in (case_directory / "exports/day1.txt").read_text()


def test_a_word_that_is_corrected_to_a_sealed_name_is_sealed(transcribed_case):
    client = open_day(transcribed_case)
    client.post_edit("replace", old="compressor", new="Vornbrock")
    assert "Vornbrock" in Case(transcribed_case).get_terms()
    (transcribed_case / "days/day4.txt").write_text(DAY_TEXT)
    run_case(transcribed_case)
    number = seal_words(transcribed_case, "Vornbrock")
    assert not find_public_files_containing(transcribed_case, "vornbrock")
    client = open_day(transcribed_case)
    client.post_edit("rewrite", **find_word(transcribed_case, "glycol"), text="Vornbrock's")
    client.post_edit("replace", old="solenoid", new="Vornbrock")
    run_case(transcribed_case)
    assert not find_public_files_containing(transcribed_case, "vornbrock")
    assert "vornbrock" not in client.send_request("/history").text.lower()
    redact.remove_redaction(Case(transcribed_case), number)
    assert (transcribed_case / "terms.txt").read_text().split() == ["Vornbrock"]


def test_a_filler_does_not_hide_a_sealed_phrase(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", 'layout = "own.toml"', day1=NAMED_DAY)
    (case_directory / "own.toml").write_text("fillers = false")
    seal_words(case_directory, "14 Alder Street")
    assert not find_public_files_containing(case_directory, "alder")


@pytest.mark.parametrize("is_declined", [False, True])
def test_the_page_seals_other_occurrences_and_near_matches_unless_declined(tmp_path, is_declined):
    case_directory = create_case_with_days(
        tmp_path / "case", day1=NAMED_DAY, day2="Q. Where?\nA. At 14 Alder Street."
    )
    client, selection = (
        open_day(case_directory, "day1"),
        select_words(case_directory, "14", 3, "day1"),
    )
    matches = client.post_edit("", "/seals/matches", **selection).json["matches"]
    assert [(match["day"], match["exact"]) for match in matches] == [
        ("day1", True),
        ("day1", False),
        ("day2", True),
    ]
    declined = [match["key"] for match in matches[1:] if is_declined]
    assert client.post_edit("", "/seals", **selection, declined=declined).status_code == 200
    assert "Alder" not in read_words(case_directory, "day1")
    assert ("Elder" in read_words(case_directory, "day1")) == is_declined
    assert ("Alder" in read_words(case_directory, "day2")) == is_declined


def test_sealing_one_answer_leaves_the_same_answer_elsewhere(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", day1=NAMED_DAY)
    open_day(case_directory, "day1").post_edit(
        "", "/seals", **select_words(case_directory, "No.", 1, "day1")
    )
    assert [turn.text for turn in read_day(case_directory, "day1").turns[-3::2]] == ["[***]", "No."]


def test_only_the_chosen_words_are_sealed(tmp_path):
    """The answer overlaps the question in time."""
    case_directory = create_case_with_days(tmp_path / "case")
    segments = [
        {
            "speaker": "MS. LEE",
            "role": "lawyer",
            "words": "Was it Vornbrock there?",
            "start_time": 0,
            "end_time": 4,
        },
        {"speaker": "ANN RAY", "role": "witness", "words": "No.", "start_time": 1, "end_time": 2},
    ]
    (case_directory / "days/day1.json").write_text(json.dumps(segments))
    client = open_day(case_directory, "day1")
    client.post_edit("", "/seals", turn=0, word=1, last_turn=0, last_word=3)
    client.post_edit("rewrite", turn=0, word=4, length=0, text="Truly?")
    client.post_edit("rewrite", turn=0, word=0, text="So was")
    assert [turn.text for turn in read_day(case_directory, "day1").turns] == [
        "So was [***] [***] [***] Truly?",
        "No.",
    ]


def test_page_edits_beside_masks_neither_publish_nor_erase_sealed_words(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", day1=NAMED_DAY)
    numbers = [seal_words(case_directory, words) for words in ("14 Alder Street", "Vornbrock")]
    (case_directory / "days/day2.txt").write_text(
        "Q. At 14 Alder Street?\n(Vornbrock nods.)\nMR. VORNBROCK: No."
    )
    client = open_day(case_directory, "day2")
    client.post_edit("rewrite", turn=0, word=2, length=0, text="North")
    client.post_edit("speaker", turn=0, speaker="MR. *********", role="lawyer")
    assert client.post_edit("parenthetical", turn=0, text="[***] sighs.").status_code == 400
    assert not find_public_files_containing(case_directory, "alder")
    for number in numbers:
        redact.remove_redaction(Case(case_directory), number)
    assert "14 North Alder Street? (Vornbrock nods.)" in read_words(case_directory, "day2")
    assert {turn.speaker for turn in read_day(case_directory, "day2").turns} == {"MR. VORNBROCK"}


def test_a_word_between_two_sealed_names_stays_public_when_corrected(tmp_path):
    case_directory = create_case_with_days(tmp_path / "case", day1="Q. Vornbrock or Vornbrock?")
    seal_words(case_directory, "Vornbrock")
    open_day(case_directory, "day1").post_edit("rewrite", turn=0, word=1, text="and")
    assert read_day(case_directory, "day1").turns[0].text == "[***] and [***]"


def test_old_and_copied_exports_move_into_the_sealed_store(transcribed_case, run_command):
    exports = transcribed_case / "exports"
    (exports / "sent").mkdir()
    shutil.copy(exports / "day3.pdf", exports / "sent/day3 - Copy.pdf")
    shutil.copy(exports / "day3.txt", transcribed_case.parent / "old.txt")
    (exports / "cover letter.txt").write_text("Dear Sir, here it is.")
    result = run_command("seal", transcribed_case, "your children go to school")
    assert "day3 - Copy.pdf holds sealed words" in result.stderr
    shutil.copy(transcribed_case.parent / "old.txt", exports / "day3 old.txt")
    shutil.copy(transcribed_case.parent / "old.txt", exports / "day3.txt")
    assert "day3 old.txt holds sealed words" in run_case(transcribed_case)
    assert not find_public_files_containing(transcribed_case, "children")
    assert (exports / "cover letter.txt").exists()
    assert len(find_files_containing(transcribed_case / "sealed/moved", "children")) >= 2


def test_an_unreadable_day_stops_a_seal_before_it_starts(tmp_path, run_command):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    (case_directory / "days/day2.pdf").write_text("not a PDF")
    result = run_command("seal", case_directory, "zebra")
    assert (
        result.exit_code == 1
        and "Nothing is sealed" in result.stderr
        and "day2.pdf" in result.stderr
    )
    assert "zebra" in read_words(case_directory, "day1")


def test_a_seal_of_one_day_needs_no_other_day_to_have_been_read(tmp_path):
    case_directory = create_case_with_days(
        tmp_path / "case", day1=DAY_TEXT, day2=DAY_TEXT + "Q. So?"
    )
    seal_words(case_directory, "zebra", "day2")
    assert ["zebra" in read_words(case_directory, name) for name in ("day1", "day2")] == [
        True,
        False,
    ]


def test_seal_numbers_are_stable(tmp_path, run_command):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    for word in ("zebra", "juggled", "marmalade"):
        run_command("seal", case_directory, word)
    for number in (1, 2):
        assert (
            f"Lifted: Seal {number} "
            in run_command("seal", case_directory, "--lift", number).stderr
        )
    assert "zebra juggled [***]" in read_words(case_directory, "day1")
    assert run_command("seal", case_directory, "--lift", 1).exit_code == 1
    (listed,) = run_command("seal", case_directory, "--list").stdout.splitlines()
    assert listed.startswith("Seal 3 ") and "day1" in listed and "marmalade" not in listed


def test_an_edited_export_stays_a_draft_through_a_seal_and_its_lifting(transcribed_case):
    path = transcribed_case / "exports/day3.txt"
    replace_in_file(path, "compressor", "turbocharger")
    number = seal_words(transcribed_case, "where your children go to school")
    assert "UNCERTIFIED DRAFT" in path.read_text()
    replace_in_file(path, "Listen to me", "Now listen closely to me")
    run_case(transcribed_case)
    assert "I know [***] [***] [***] [***] [***] [***] and you" in read_words(transcribed_case)
    redact.remove_redaction(Case(transcribed_case), number)
    assert "*" not in path.read_text() and "turbocharger" in path.read_text()
    assert all(
        part in read_words(transcribed_case)
        for part in ("Now listen closely", "where your children go")
    )


@pytest.mark.parametrize("suffix", ["txt", "srt", "rtf", "json"])
def test_a_correction_in_a_sealed_export_changes_nothing_else(transcribed_case, suffix):
    """The undo gives two revisions with the same words, and the seals several sets of masks."""
    set_settings(transcribed_case, f'anomalies = false\nexports = ["{suffix}"]')
    client = open_day(transcribed_case)
    number = seal_words(transcribed_case, "where your children go to school")
    for action in ("rewrite", "undo"):
        client.version = client.send_request("").json["version"]
        assert client.post_edit(action, turn=2, word=0, text="Maybe.").status_code == 200
    redact.remove_redaction(Case(transcribed_case), number)
    expected = [
        (t.speaker, t.text.replace("manager", "foreman")) for t in read_day(transcribed_case).turns
    ]
    numbers = [
        seal_words(transcribed_case, "I know where", "day3", "school"),
        seal_words(transcribed_case, "Szabo"),
    ]
    replace_in_file(transcribed_case / f"exports/day3.{suffix}", "manager", "foreman")
    assert "Note" not in run_case(transcribed_case)
    for number in numbers:
        redact.remove_redaction(Case(transcribed_case), number)
    assert [(turn.speaker, turn.text) for turn in read_day(transcribed_case).turns] == expected


def test_any_command_withdraws_an_old_copy_that_was_saved_over_an_export(transcribed_case):
    path = transcribed_case / "exports/day3.txt"
    old_text = path.read_text()
    seal_words(transcribed_case, "children")
    path.write_text(old_text)
    assert "txt" in get_day_states(transcribed_case)["day3"][1]
    assert not find_public_files_containing(transcribed_case, "children")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("junk" * 999)])
def test_lost_seals_stop_all_output_until_lifted(tmp_path, run_command, damage):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    seal_words(case_directory, "zebra")
    damage(case_directory / "sealed/case.sqlite3")
    for _ in range(2):
        result = run_command("run", case_directory)
        assert result.exit_code == 1 and "--lift-lost" in result.stderr
    assert not find_public_files_containing(case_directory, "zebra")
    run_command("seal", case_directory, "--lift-lost")
    assert "zebra" in read_words(case_directory, "day1")


def test_verify_anomalies_and_history_work_after_a_seal(transcribed_case, run_command):
    client = open_day(transcribed_case)
    client.post_edit("rewrite", **find_word(transcribed_case, "carefully"), text="closely,")
    seal_words(transcribed_case, "solenoid")
    seal_words(transcribed_case, "children")
    assert run_command("verify", transcribed_case).exit_code == 0
    assert client.send_request("/anomalies").json["places"]
    (change,) = client.send_request("/history").json["edits"][0]["changes"]
    assert "closely," in change["after"][0]["text"] and "[***]" in change["before"][0]["text"]
    for word in ("solenoid", "children"):
        assert not find_public_files_containing(transcribed_case, word)


def test_an_open_file_stops_neither_a_seal_nor_other_days(tmp_path, run_command, monkeypatch):
    case_directory = create_case_with_days(
        tmp_path / "case", day1=DAY_TEXT, day2=DAY_TEXT + "Q. So?"
    )
    seal_words(case_directory, "flood")
    open_path = case_directory / "exports/day1.txt"

    def refuse_open_path(function):
        def call_function(*paths, **options):
            if open_path in paths:
                raise PermissionError(13, "The file is being used by another process")
            return function(*paths, **options)

        return call_function

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, refuse_open_path(getattr(Path, name)))
        assert f"{open_path} is open" in run_command("seal", case_directory, "zebra").stderr
        assert find_public_files_containing(case_directory, "zebra") == {"exports/day1.txt"}
        replace_in_file(open_path, "yard", "garden")
        assert f"{open_path} is open" in run_command("run", case_directory).stderr
    run_case(case_directory)
    assert not find_public_files_containing(case_directory, "zebra")
    assert "garden" in open_path.read_text()
