"""Recorders' files. Apart from the shared samples, the inputs are synthetic tones."""

import struct
from datetime import datetime

import av
import numpy as np
import pytest
from builders import write_wav

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits

FILETIME = 0x01D9_0000_0000_0000


def generate_beep(onset, seconds, rate=SAMPLE_RATE):
    time = np.arange(round(seconds * rate)) / rate
    return (np.sin(2 * np.pi * 440 * time) * ((time >= onset) & (time < onset + 0.5)) / 2).astype(
        "f4"
    )


def find_onsets(recording):
    """Each track's beep onset times, in seconds."""
    is_loud = np.abs(np.concatenate(list(recording.read_blocks(60)), 1)) > 0.2
    loud_indices = (np.flatnonzero(track) for track in is_loud)
    return [
        [round(index / SAMPLE_RATE, 1) for index in indices[np.diff(indices, prepend=-9999) > 800]]
        for indices in loud_indices
    ]


def encode_file(path, codec, streams, starts=(0, 0), **options):
    with av.open(str(path), "w", options=options) as container:
        outputs = [container.add_stream(codec, 32000, layout="mono") for _ in streams]
        for output, samples, start in zip(outputs, streams, starts, strict=False):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = 32000, start * 32000
            container.mux([*output.encode(frame), *output.encode(None)])
    return path


def write_trm_file(directory, start, samples):
    """Write WAV data under a For The Record file name."""
    return write_wav(
        directory / f"Room 1_20260105-0900_{FILETIME + round(start * 1e7):016x}.trm", samples
    )


@pytest.mark.parametrize(
    ("name", "tracks", "seconds"),
    [
        ("1.wma", 2, 60),
        ("A101_3.WAV", 2, 1),
        ("Apple_voice_memo.m4a", 1, 1),
        ("elephant.asf", 1, 28),
        ("ffmpeg-missing-chunksize.wav", 2, 0.6),
        ("matroska-test-w1-test5-short.mkv", 3, 2),
        ("mulaw.wav", 2, 0.1),
        ("no-duration.webm", 1, 25.5),
        ("nuendo_7.1.wav", 8, 1),
        ("nuendo_Quad.wav", 4, 1),
        ("stereo.sph", 2, 1),
        ("viq0001min_a.mp2", 1, 60),
    ],
)
def test_shared_samples_decode_with_expected_tracks_and_duration(
    shared_data_directory, name, tracks, seconds
):
    recording = Recording([shared_data_directory / "audio-formats" / name])
    samples = np.concatenate(list(recording.read_blocks(60)), 1)
    assert len(samples) == tracks and not recording.notes
    assert samples.shape[1] / SAMPLE_RATE == pytest.approx(seconds, rel=0.06)


@pytest.mark.parametrize("name", ["memo.dss", "court.DCR"])
def test_a_proprietary_format_error_recommends_wav(tmp_path, name):
    with pytest.raises(CourtscribeError, match=rf"{name}.*Export it as WAV"):
        Recording([write_wav(tmp_path / name, generate_beep(0, 1))])


def test_channel_four_of_eight(tmp_path):
    tracks = np.zeros((8, 3 * SAMPLE_RATE))
    tracks[3] = generate_beep(1, 3)
    assert (
        find_onsets(Recording([write_wav(tmp_path / "a.wav", tracks)]))
        == [[]] * 3 + [[1]] + [[]] * 4
    )


def test_rf64(tmp_path):
    path = encode_file(
        tmp_path / "a.wav", "pcm_s24le", [generate_beep(1, 3, 32000)], rf64="always", write_bext="1"
    )
    assert path.read_bytes()[:4] == b"RF64"
    assert find_onsets(Recording([path])) == [[1]]


def test_a_second_stream_that_starts_late(tmp_path):
    streams = [generate_beep(9, 6, 32000), generate_beep(1, 3, 32000)]
    assert find_onsets(
        Recording([encode_file(tmp_path / "a.mkv", "pcm_s16le", streams, (0, 2))])
    ) == [
        [],
        [3],
    ]


def test_a_damaged_frame_is_reported_and_later_timestamps_are_preserved(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.02, 10 * 32000).astype("f4")
    path = encode_file(tmp_path / "a.flac", "flac", [generate_beep(8, 10, 32000) + noise])
    content = path.read_bytes()
    damage_offset = len(content) // 3
    path.write_bytes(content[:damage_offset] + bytes(40_000) + content[damage_offset + 40_000 :])
    recording = Recording([path])
    assert find_onsets(recording)[0][-1] == 8
    assert any("missing at 0:00:03" in note for note in recording.notes)


def test_trm_files_are_joined_by_their_start_times(tmp_path):
    # The second file starts before the first has ended, and the third is missing.
    trm_files = [
        write_trm_file(tmp_path, start, [generate_beep(1, 10), generate_beep(2, 10)])
        for start in (309.7, 0, 9.7)
    ]
    for recording in (Recording(trm_files), Recording([tmp_path])):
        assert find_onsets(recording) == [[1, 10.7, 310.7], [2, 11.7, 311.7]]
        (note,) = recording.notes
        assert (
            float(note.split()[2]) == pytest.approx(290, abs=0.1) and "missing at 0:00:19" in note
        )


def test_a_recess_between_trm_files_starts_a_sitting_at_its_true_time(tmp_path):
    start = (datetime(2026, 1, 5, 14, 0, 20) - datetime(1601, 1, 1)).total_seconds()
    for name, seconds in (("0900", 0), ("1000", 3600)):
        ticks = round(start + seconds) * 10**7
        write_wav(tmp_path / f"Room 1_20260105-{name}_{ticks:016x}.trm", generate_beep(1, 3))
    records = [sitting.record for sitting in Recording([tmp_path]).sittings]
    assert [(record.start, record.clock_seconds) for record in records] == [
        (0, 9 * 3600 + 20),
        (3600, 10 * 3600 + 20),
    ]


def test_track_and_duration_limits_are_enforced(tmp_path):
    with pytest.raises(CourtscribeError, match="the limit is 64"):
        Recording([write_wav(tmp_path / "wide.wav", np.zeros((16, 100)))] * 5)
    with pytest.raises(CourtscribeError, match="the limit is 24"):
        Recording(
            [write_trm_file(tmp_path, start, generate_beep(0, 1)) for start in (0, 25 * 3600)]
        )
    size = (limits.MAX_HOURS + 1) * 3600 * 2000
    header = write_wav(tmp_path / "long.wav", [0], 1000).read_bytes()[:40]
    with (tmp_path / "long.wav").open("wb") as file:
        file.write(header[:4] + struct.pack("<I", size + 36) + header[8:] + struct.pack("<I", size))
        file.truncate(size + 44)
    with pytest.raises(CourtscribeError, match="25 hours"):
        Recording([tmp_path / "long.wav"])
