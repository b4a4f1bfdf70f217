"""A case's day in several sittings, which arrive one by one. The voices are synthetic."""

import numpy as np
import pytest
from builders import create_case_with_days
from case_helpers import (
    find_public_files_containing,
    find_word,
    get_day_states,
    open_day,
    read_day,
    run_case,
)
from test_sittings import write_beeps, write_bwf

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.case.day_sittings import DraftUpdate
from courtscribe.case.folder import Case
from courtscribe.case.redact import redact_passage
from courtscribe.case.run import verify_case
from courtscribe.case.sitting_matching import match_sittings
from courtscribe.transcript.model import Role, Status, Transcript, create_turn
from courtscribe.transcript.tokens import Word

SETTINGS = 'preset = "fast"\nexports = ["txt", "srt"]\nlayout = "timed.toml"\n'


def list_tokens(transcript):
    return [(t.id, t.text, t.checked) for element in transcript.elements for t in element.tokens]


def test_added_sittings_leave_edits_ids_and_seals_alone(demo_case, tmp_path):
    tracks = next(Recording(sorted(demo_case.glob("days/day3/*.opus"))).read_blocks(90))[:3]
    case = create_case_with_days(tmp_path, SETTINGS)
    (directory := case / "days/day3").mkdir()
    (case / "timed.toml").write_text("margin_times = true")
    (case / "speakers.csv").write_bytes((demo_case / "days/day3/speakers.csv").read_bytes())

    def add_sitting(name, start, end, clock_time):
        samples = tracks[:, round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        write_bwf(directory / name, samples, clock_time)

    add_sitting("b.wav", 23.5, 27.7, "10:00:00")
    run_case(case)
    client = open_day(case)
    client.post_edit("rewrite", **find_word(case, "order"), text="really requisition")
    client.post_edit("confirm", **find_word(case, "No"))
    client.post_edit("parenthetical", turn=1, text="Recess.")
    redact_passage(Case(case), "requisition")
    morning = list_tokens(read_day(case))
    run_case(case)
    morning_export = (case / "exports/day3.txt").read_text()

    # The afternoon also has "Did you" and "No", to which an aligner could give the morning's IDs.
    add_sitting("a.wav", 41.9, 46.3, "14:00:00")
    (directory / "a.csv").write_text("track,speaker,role\n3,JO PARK,witness\n")
    assert "sitting 1 keeps the words" in run_case(case)
    day = read_day(case)
    assert list_tokens(day)[: len(morning)] == morning
    assert day.turns[-1].speaker == "JO PARK" and "did not" in day.turns[-1].text
    assert "14:00:00" in (case / "exports/day3.txt").read_text()
    assert "did not" in (case / "exports/day3.srt").read_text()
    client = open_day(case)
    assert [sitting["name"] for sitting in client.send_request("").json["sittings"]] == [
        "b.wav",
        "a.wav",
    ]
    first_byte = 44 + 2 * round(day.turns[-1].start * SAMPLE_RATE)
    response = client.send_request("/audio/3.wav", headers={"Range": f"bytes={first_byte}-"})
    played = np.frombuffer(response.data, "<i2")[:8000] / 32767
    first_sample = round((41.9 + day.turns[-1].start - 9) * SAMPLE_RATE)
    assert played == pytest.approx(tracks[2, first_sample:][:8000], abs=0.01)

    # An export of the morning alone, saved only now, must not delete the afternoon.
    (case / "exports/day3.txt").write_text(morning_export.replace("really", "rashly"))
    both = list_tokens(read_day(case))
    assert [text for _, text, _ in both] == [
        text.replace("really", "rashly") for _, text, _ in list_tokens(day)
    ]
    add_sitting("c.wav", 57.4, 60.8, "09:00:00")
    run_case(case)
    later = read_day(case)
    assert list_tokens(later)[-len(both) :] == both
    assert later.turns[-1].start == pytest.approx(day.turns[-1].start + 8)
    assert find_public_files_containing(case, "requisition") == set()
    assert get_day_states(case) == {"day3": ("edited", ())}
    assert {check.outcome for _, check in verify_case(case)} == {"ok"}


def test_renumbered_voices_take_the_labels_of_the_kept_sitting(tmp_path):
    recording = Recording(write_beeps(tmp_path, ["morning.wav", "afternoon.wav"]))
    sittings = recording.describe_sittings()

    def build_draft(sitting_count, text, numbers):
        turns = tuple(
            create_turn(f"SPEAKER {number}", Role.OTHER, "", start, track=1).replace_words(
                [Word(text, start, start + 0.3, 1)]
            )
            for number, start in zip(numbers, (0, 0.5, 5, 5.5, 6), strict=False)
        )
        audio = [("morning.wav", "a"), ("afternoon.wav", "b")][:sitting_count]
        record = {"sittings": sittings[:sitting_count], "sha256": {"audio": audio}}
        return Transcript("day", turns, record, Status.DRAFT)

    update = DraftUpdate(recording, build_draft(1, "old", [1, 2]))
    merged = update.merge_draft(build_draft(2, "new", [2, 3, 3, 2, 1]))
    assert [(turn.speaker[-1], turn.text) for turn in merged.turns] == [
        *[("1", "old"), ("2", "old")],
        *[("2", "new"), ("1", "new"), ("4", "new")],
    ]


def test_an_answer_at_the_terminal_is_saved_with_the_day(tmp_path, run_command, monkeypatch):
    monkeypatch.setattr("courtscribe.cli.sittings._has_terminal", lambda: True)
    monkeypatch.setattr("courtscribe.case.archive.run_cases", lambda *_: [])
    (directory := create_case_with_days(tmp_path) / "days/day1").mkdir()
    write_beeps(directory, ["jones.wav", "smith.wav"])
    assert "Is that right?" in run_command("run", tmp_path, stdin_text="n\n2\n1\n").stderr
    recording = Recording(Case(tmp_path).days[0].audio)
    assert [sitting.record.name for sitting in recording.sittings] == ["smith.wav", "jones.wav"]
    assert run_command("run", tmp_path).stderr == ""


@pytest.mark.parametrize(
    ("new_rows", "expected"),
    [
        ([("B", 0)], {0: 0, 1: 1}),
        ([("A", 0), ("B", 5)], {0: 0, 1: 1}),
        ([("A", 0), ("B", 6)], {0: 0}),
        ([("A", 0), ("B", 0)], {}),
        ([], {}),
    ],
)
def test_only_a_change_to_its_own_schedule_replaces_a_sitting(tmp_path, new_rows, expected):
    recording = Recording(write_beeps(tmp_path, ["morning.wav", "afternoon.wav"]))
    record = {
        "sittings": recording.describe_sittings(),
        "sha256": {"audio": [("m", "1"), ("a", "2")]},
    }
    old, new = (
        Transcript("day", (), record | {"seats": [(n, "other", 1, t, None) for n, t in rows]})
        for rows in ([("A", 0)], new_rows)
    )
    assert match_sittings(old, new) == expected
