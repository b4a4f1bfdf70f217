import numpy as np
import pytest
from builders import write_wav
from scipy import signal

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.audio.segmenter import Segmenter
from courtscribe.audio.simulate import RoomSettings, mix_tracks
from courtscribe.audio.spectra import compute_stft, invert_stft
from courtscribe.transcript.model import Role, create_turn
from courtscribe.transcript.speakers import read_speakers


def generate_babble(seconds, seed):
    """Speech-shaped noise, amplitude-modulated at a syllable rate."""
    noise = np.random.default_rng(seed).standard_normal(round(seconds * SAMPLE_RATE))
    syllables = np.abs(np.sin(np.arange(len(noise)) * np.pi * 3.3 / SAMPLE_RATE)) ** 2
    return (signal.lfilter([1], [1, -0.8], noise) * syllables * 0.02).astype(np.float32)


def simulate_tracks(schedule, track_count=4, seed=0):
    speech = [
        (create_turn("", Role.OTHER, "", start, track=track), generate_babble(seconds, index))
        for index, (track, start, seconds) in enumerate(schedule)
    ]
    return mix_tracks(speech, track_count, RoomSettings(seed=seed))


def assert_segments_match(segmenter, schedule):
    """Adjacent segments on one track are merged before comparison with `schedule`."""
    merged = []
    for segment in sorted(segmenter.iter_segments(), key=lambda segment: segment.track):
        is_adjacent = (
            merged and merged[-1][0] == segment.track and segment.start - merged[-1][2] < 0.01
        )
        merged.append(
            (segment.track, merged.pop()[1] if is_adjacent else segment.start, segment.end)
        )
    for (track, actual_start, actual_end), (expected_track, start, seconds) in zip(
        merged, sorted(schedule), strict=True
    ):
        assert track == expected_track
        assert start - 0.5 < actual_start < start + 0.05
        assert start + seconds - 0.05 < actual_end < start + seconds + 0.7


@pytest.mark.parametrize("seed", range(4))
def test_bleed_is_excluded_and_overlaps_and_short_answers_are_kept(tmp_path, seed):
    # A 300 ms answer, an objection over an answer, an unused microphone, and a block boundary.
    schedule = [
        (2, 1, 5),
        (3, 6.5, 0.3),
        (2, 7.5, 4),
        (3, 12, 8),
        (1, 15, 1.2),
        (2, 55, 9),
        (3, 65, 0.3),
    ]
    assert_segments_match(
        Segmenter([write_wav(tmp_path / "room.wav", simulate_tracks(schedule, seed=seed))]),
        schedule,
    )


@pytest.mark.parametrize("delay", [0, 160])
def test_the_loudest_track_need_not_be_the_speakers(tmp_path, delay):
    schedule = [(1, 1, 4), (2, 6, 4), (1, 11, 4), (2, 16, 0.3)]
    dry = np.zeros((2, 18 * SAMPLE_RATE))
    for track, start, seconds in schedule:
        dry[track - 1, start * SAMPLE_RATE :][: round(seconds * SAMPLE_RATE)] = generate_babble(
            seconds, start
        )
    mixture = (dry + np.roll(dry[::-1], delay, 1) / 4) * [[6], [1]]
    mixture += np.random.default_rng(0).normal(0, 3e-4, mixture.shape)
    assert_segments_match(Segmenter([write_wav(tmp_path / "room.wav", mixture)]), schedule)


def test_a_room_resonance_is_not_a_second_speaker(tmp_path):
    schedule = [(1, 1, 12), (2, 14, 4)]
    tracks = simulate_tracks(schedule, 2)
    for second in (4, 9):
        excerpt = tracks[:, second * SAMPLE_RATE :][:, :4800]
        tone = np.sin(np.arange(4800) * 2 * np.pi * 700 / SAMPLE_RATE) * np.hanning(4800)
        excerpt += tone * excerpt.std(1, keepdims=True) * [[3], [15]]
    assert_segments_match(Segmenter([write_wav(tmp_path / "room.wav", tracks)]), schedule)


def test_continuous_speech_is_covered_exactly_once(tmp_path):
    segments = list(
        Segmenter(
            [write_wav(tmp_path / "long.wav", simulate_tracks([(1, 1, 200)], 2))]
        ).iter_segments()
    )
    assert len(segments) > 1
    assert [segment.start for segment in segments[1:]] == pytest.approx(
        [segment.end for segment in segments[:-1]]
    )
    assert (segments[0].start, segments[-1].end) == pytest.approx((1, 201), abs=0.6)


@pytest.mark.parametrize("weights", [(1, 0), (-1, 0), (0.5, 0.5)])
def test_duplicate_and_mix_tracks_are_skipped(tmp_path, weights):
    schedule = [(1, 1, 4), (2, 6, 4)]
    tracks = simulate_tracks(schedule, 2)
    segmenter = Segmenter([write_wav(tmp_path / "room.wav", [*tracks, np.dot(weights, tracks)])])
    assert_segments_match(segmenter, schedule)
    assert "track 3" in segmenter.collect_notes()[0]


def test_speech_on_the_last_of_sixteen_channels(tmp_path):
    tracks = np.zeros((16, 4 * SAMPLE_RATE))
    tracks[15, SAMPLE_RATE : 3 * SAMPLE_RATE] = generate_babble(2, 0)
    assert_segments_match(Segmenter([write_wav(tmp_path / "wide.wav", tracks)]), [(16, 1, 2)])


def test_files_with_different_sample_rates_and_lengths_are_aligned(tmp_path):
    def generate_tone(rate, seconds):
        return np.sin(2 * np.pi * 440 * np.arange(rate * seconds) / rate) / 2

    paths = [
        write_wav(tmp_path / f"{r}.wav", generate_tone(r, s), r) for r, s in ((8000, 3), (44100, 1))
    ]
    tracks = np.concatenate(list(Recording(paths).read_blocks(0.7, {2: 0.5})), 1)
    assert tracks.shape == (2, 3 * SAMPLE_RATE)
    assert tracks[0, 100:-100] == pytest.approx(generate_tone(SAMPLE_RATE, 3)[100:-100], abs=0.01)
    assert tracks[1, 8100:23900] == pytest.approx(generate_tone(SAMPLE_RATE, 1)[100:-100], abs=0.01)
    assert not tracks[1, :8000].any()


def test_a_speaker_change_splits_a_segment_at_the_pause(tmp_path):
    (tmp_path / "s.csv").write_text("track,speaker,role,from\n1,A,lawyer,\n1,B,lawyer,0:00:06\n")
    audio = write_wav(tmp_path / "room.wav", simulate_tracks([(1, 1, 5.2), (1, 6.8, 3)], 2))
    segmenter = Segmenter([audio], read_speakers(tmp_path / "s.csv"))
    first, second = segmenter.iter_segments()
    assert [
        segmenter.channel_map.find_assignment(segment).speaker for segment in (first, second)
    ] == [
        "A",
        "B",
    ]
    assert 6.2 <= second.start <= 6.8


def test_stft_round_trip():
    samples = generate_babble(1, 0)
    assert invert_stft(compute_stft(samples)) == pytest.approx(samples, abs=1e-6)
