"""Telling consecutive files from simultaneous ones. The voices are synthetic."""

import struct

import numpy as np
import pytest
from builders import write_wav
from test_audio_files import find_onsets, generate_beep

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Arrangement, Recording
from courtscribe.audio.segmenter import Segmenter
from courtscribe.case.storage.day_inputs import find_day_inputs
from courtscribe.errors import CourtscribeError
from courtscribe.review.audio_streamer import AudioStreamer
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.sittings import create_clock
from courtscribe.transcript.speakers import read_speakers


@pytest.fixture(scope="module")
def demo_tracks(demo_case):
    return next(Recording(sorted(demo_case.glob("days/day3/*.opus"))).read_blocks(60))


def write_files(directory, samples_by_name):
    for name, samples in samples_by_name.items():
        (directory / name).parent.mkdir(exist_ok=True)
        write_wav(directory / name, samples)
    return [directory / name for name in samples_by_name]


def write_beeps(directory, names, channel_count=1):
    """Files of different lengths, whose sound says nothing about their arrangement."""
    beeps = ([generate_beep(i + 0.2, i + 1)] * channel_count for i in range(len(names)))
    return write_files(directory, dict(zip(names, beeps, strict=True)))


def write_bwf(path, samples, origination, reference_seconds=0):
    content = write_wav(path, samples).read_bytes()
    reference = struct.pack("<Q", round(reference_seconds * SAMPLE_RATE))
    bext = (bytes(320) + b"2027-01-08" + origination.encode() + reference).ljust(602, b"\0")
    body = content[8:36] + b"bext" + struct.pack("<I", len(bext)) + bext + content[36:]
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def list_sittings(recording):
    return [[file.stem for file in sitting.files] for sitting in recording.sittings]


@pytest.mark.parametrize(
    "stems",
    [
        ["morning", "afternoon", "evening"],
        ["Day3AM", "Day3PM"],
        ["9am", "10.30 a.m", "12pm", "1pm"],
        ["hearing part 2", "hearing part 10"],
        ["first session", "second session", "third session", "fourth session"],
        ["before lunch", "after lunch"],
    ],
)
def test_names_separate_and_order_sittings(tmp_path, stems):
    paths = write_beeps(tmp_path, [f"{stem}.wav" for stem in stems])
    assert list_sittings(Recording(paths[::-1])) == [[stem] for stem in stems]


def test_sound_separates_sittings_whose_names_and_lengths_say_nothing(tmp_path, demo_tracks):
    first, second = np.split(demo_tracks, 2, 1)
    parts = {"r4": second[2], "r1": first[1], "r3": second[1], "r2": first[2]}
    recording = Recording(write_files(tmp_path, {f"{n}.wav": parts[n] for n in sorted(parts)}))
    assert list_sittings(recording) == [["r1", "r2"], ["r3", "r4"]]
    assert [sitting.record.tracks for sitting in recording.sittings] == [(1, 2), (1, 2)]
    recording = Recording(write_files(tmp_path, {"2.wav": second, "1.wav": first}))
    assert list_sittings(recording) == [["1"], ["2"]] and not recording.is_ambiguous


def test_shared_sound_outweighs_names_and_aligns_a_late_recorder(tmp_path, demo_tracks):
    late_track = demo_tracks[2, 3 * SAMPLE_RATE :]
    recording = Recording(write_files(tmp_path, {"AM.wav": demo_tracks[1], "PM.wav": late_track}))
    (sitting,) = recording.sittings
    assert sitting.record.offsets == pytest.approx((0, 3), abs=0.03)
    block = next(recording.read_blocks(10))
    assert recording.read_excerpt([2], 5, 800) == pytest.approx(block[1:, 80000:80800], abs=1e-4)


def test_real_callers_who_take_turns_are_simultaneous(shared_data_directory, tmp_path):
    paths = [tmp_path / name for name in ("lee.opus", "park.opus", "ray.opus")]
    for path, name in zip(paths, ("1/track1", "1/track2", "3/track1"), strict=True):
        path.symlink_to(shared_data_directory / f"real-hearings/call-{name}.opus")
    assert list_sittings(Recording(paths)) == [["lee", "park"], ["ray"]]


def test_recorded_start_times_order_sittings_and_give_clock_times(tmp_path):
    paths = [
        write_bwf(tmp_path / "a.wav", generate_beep(1, 3), "13:30:00"),
        write_bwf(tmp_path / "b.wav", generate_beep(2, 3), "09:15:00", 3600),
    ]
    recording = Recording(paths)
    assert list_sittings(recording) == [["b"], ["a"]] and not recording.is_ambiguous
    (onsets,) = find_onsets(recording)
    clock = create_clock(Transcript("day", (), {"sittings": recording.describe_sittings()}))
    assert list(map(clock, onsets)) == [9.25 * 3600 + 2, 13.5 * 3600 + 1]


def test_files_that_a_recorder_split_are_joined_without_a_gap(tmp_path):
    paths = [
        write_bwf(
            tmp_path / f"{take}_{name}.wav", generate_beep(onset, 3), "09:00:00", 32400 + start
        )
        for name, onset in (("judge", 1), ("witness", 2))
        for take, start in (("a", 0), ("b", 3))
    ]
    assert find_onsets(Recording(paths)) == [[1, 4], [2, 5]]


def test_a_microphone_keeps_its_track_and_another_gets_a_new_one(tmp_path):
    names = ["morning/lee.wav", "morning/park.wav", "afternoon/park.wav", "afternoon/ray.wav"]
    write_beeps(tmp_path, [*names, "morning/lee - Copy.wav", "morning/._lee.wav"])
    recording = Recording([tmp_path / "afternoon", tmp_path / "morning"])
    assert [sitting.record.tracks for sitting in recording.sittings] == [(1, 2), (2, 3)]
    paths = [*write_beeps(tmp_path, ["morning.wav"], 4), *write_beeps(tmp_path, ["afternoon.wav"])]
    assert [sitting.record.tracks for sitting in Recording(paths).sittings] == [(1, 2, 3, 4), (5,)]


def test_an_ambiguous_pair_is_noted_and_can_be_stated(tmp_path):
    paths = write_beeps(tmp_path, ["smith.wav", "jones.wav"])
    assert "is a guess" in Recording(paths).notes[-1]
    assert Recording(paths, arrangement=Arrangement.SIMULTANEOUS).notes == []
    consecutive = Recording(paths, arrangement=Arrangement.CONSECUTIVE)
    assert list_sittings(consecutive) == [["smith"], ["jones"]] and not consecutive.is_ambiguous
    (tmp_path / "s.csv").write_text("track,speaker,role\n1,A,lawyer\n2,B,witness\n")
    assert Recording(paths, speakers=read_speakers(tmp_path / "s.csv")).notes == []
    (tmp_path / "sittings.csv").write_text("File;Sitting;Start\nSmith.WAV;2;1:30 PM\njones;1;9:00")
    stated = Recording([*paths, tmp_path / "sittings.csv"])
    assert list_sittings(stated) == [["jones"], ["smith"]]
    assert [sitting.record.clock_seconds for sitting in stated.sittings] == [32400, 48600]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.wav,1", "does not list b.wav"),
        ("a.wav,1\nc.wav,2", "line 3: 'c.wav' is not one of the recordings"),
        ("a.wav,1\na.wav,2", "listed twice"),
        ("a.wav,morning", "'morning' is not a sitting"),
        ("a.wav,1,25:00", "not a time of day"),
        ("a.wav,1,9:30\nb.wav,2,1:30", "sitting 2 starts before sitting 1"),
        ("a.wav,1,,1\nb.wav,1,,1", "the same track"),
    ],
)
def test_a_mistake_in_the_sitting_list_is_named(tmp_path, rows, message):
    (tmp_path / "sittings.csv").write_text(f"file,sitting,start,track\n{rows}\n")
    with pytest.raises(CourtscribeError, match=message):
        Recording([*write_beeps(tmp_path, ["a.wav", "b.wav"]), tmp_path / "sittings.csv"])


def test_each_sitting_is_segmented_and_played_as_if_alone(tmp_path, demo_tracks):
    first, second = np.split(demo_tracks[:, : 30 * SAMPLE_RATE], 2, 1)
    paths = write_files(tmp_path, {"morning.wav": first, "afternoon.wav": second / 4})
    segmenter = Segmenter(paths)
    start = segmenter.recording.sittings[1].record.start
    assert [(s.track, s.start) for s in segmenter.iter_segments()] == [
        (segment.track, offset + segment.start)
        for path, offset in zip(paths, (0, start), strict=True)
        for segment in Segmenter([path]).iter_segments()
    ]
    streamer = AudioStreamer(segmenter.recording, None, 0)
    played = np.frombuffer(streamer.read_bytes(2, 44, streamer.byte_count), "<i2") / 32767
    gap = np.zeros(round(start * SAMPLE_RATE) - first.shape[1])
    assert np.abs(played - np.tanh(np.concatenate([first[1], gap, second[1] / 4]))).max() < 1e-3


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["day3 morning.wav", "day3-afternoon.wav", "day4.wav"], [("day3", 2), ("day4", 1)]),
        (["day3 am.wav", "day3 am.txt"], [("day3 am", 1)]),
        (["trial session 1.wav", "trial session 2.wav"], [(f"trial session {n}", 1) for n in "12"]),
        (["3 afternoon/a.wav", "3 morning/a.wav"], [("3 morning", 1), ("3 afternoon", 1)]),
    ],
)
def test_loose_files_of_one_day_are_grouped(tmp_path, names, expected):
    write_beeps(tmp_path, names)
    assert [(day.name, len(day.audio)) for day in find_day_inputs(tmp_path)] == expected
