"""The demo's synthetic voices, summed to one track, through Granite and the commands."""

import pytest
from builders import write_wav
from case_helpers import open_day, read_day, run_case, set_settings

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.case.day_voices import list_profiles
from courtscribe.case.folder import Case
from courtscribe.transcript.speakers import read_speakers


@pytest.fixture(scope="module")
def demo_mix(demo_case):
    return next(Recording(sorted(demo_case.glob("days/day3/*.opus"))).read_blocks(600)).sum(0) / 2


def cut_seconds(samples, start, end):
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def find_speaker(transcript, text):
    return next(turn.speaker for turn in transcript.turns if text in turn.text)


def test_voices_named_on_one_day_are_named_on_the_next(demo_mix, run_command, tmp_path):
    (tmp_path / "days").mkdir()
    set_settings(tmp_path, 'anomalies = false\nexports = ["txt"]')
    first_day = write_wav(tmp_path / "days/day1.wav", cut_seconds(demo_mix, 13.7, 32.7))
    list_path = tmp_path / "days/day1.csv"
    output = run_command("inspect", first_day, "-o", list_path).stdout
    assert "SPEAKER 1 (lawyer)" in output and "SPEAKER 2 (witness)" in output
    assert [each.track for each in read_speakers(list_path).assignments] == [1, 1]
    # One is named in the list, and the other in the review page.
    list_path.write_text(list_path.read_text().replace("SPEAKER 1", "MS. OKONKWO"))
    run_case(tmp_path)
    draft = read_day(tmp_path, "day1")
    assert [turn.speaker for turn in draft.turns] == ["MS. OKONKWO", "SPEAKER 2"] * 2 + [
        "MS. OKONKWO"
    ]
    open_day(tmp_path, "day1").post_edit("speaker", turn=1, speaker="MR. QUARRIE", role="witness")
    assert find_speaker(read_day(tmp_path, "day1"), "No.") == "MR. QUARRIE"

    write_wav(tmp_path / "days/day2.wav", cut_seconds(demo_mix, 32.7, 44.8))
    run_case(tmp_path)
    second_day = read_day(tmp_path, "day2")
    assert find_speaker(second_day, "you knew") == "MS. OKONKWO"
    assert find_speaker(second_day, "did not think") == "MR. QUARRIE"
    assert {path.parent for path in tmp_path.rglob("*.voices")} == {tmp_path / "sealed/voices"}

    assert run_command("seal", tmp_path, "QUARRIE").exit_code == 0
    profiles = list_profiles(Case(tmp_path).days, {})
    assert {profile.speaker.label for profile in profiles} == {"MS. OKONKWO"}
