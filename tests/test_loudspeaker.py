"""A remote speaker whom the room's microphones hear through a loudspeaker."""

import numpy as np
import pytest
from builders import load_demo_speech, write_wav
from scipy import signal

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.segmenter import Segmenter


@pytest.fixture(scope="module")
def utterances(demo_case):
    """Synthetic voices, longest first."""
    return sorted(load_demo_speech(demo_case).values(), key=len, reverse=True)


def simulate_remote_hearing(path, schedule, delay_seconds, gain):
    """Track 1 is remote and track 2 the room. `schedule` holds (track, start, samples)."""
    rng = np.random.default_rng(0)
    tracks = np.zeros((2, round((schedule[-1][1] + 8) * SAMPLE_RATE)))
    for track, start, samples in schedule:
        tracks[track - 1, round(start * SAMPLE_RATE) :][: len(samples)] = (
            0.03 * samples / samples.std()
        )
    response = rng.standard_normal(6400) * 10 ** (-3 * np.arange(6400) / 6400)
    response[0] = np.linalg.norm(response)
    response = np.pad(response / np.linalg.norm(response), (round(delay_seconds * SAMPLE_RATE), 0))
    tracks[1] += gain * signal.oaconvolve(tracks[0], response)[: tracks.shape[1]]
    return write_wav(path, tracks + rng.normal(0, 3e-4, tracks.shape))


@pytest.mark.parametrize(("delay_seconds", "gain"), [(0.05, 1), (0.1, 0.3), (0.27, 2), (0.5, 1)])
def test_a_remote_voice_is_segmented_once(tmp_path, utterances, delay_seconds, gain):
    long, short = [each[: 5 * SAMPLE_RATE] for each in utterances[:3]], utterances[-1]
    # The room answers as the echo ends, and a short remote answer lies alone in a later block.
    schedule = [
        (1, 1, long[0]),
        (2, 6.8, short),
        (2, 10, long[1]),
        (1, 16, long[2]),
        (1, 70, short),
    ]
    path = simulate_remote_hearing(tmp_path / "a.wav", schedule, delay_seconds, gain)
    segments = list(Segmenter([path]).iter_segments())
    assert [(segment.track, segment.start) for segment in segments] == [
        (track, pytest.approx(start, abs=0.5)) for track, start, _ in schedule
    ]


def test_the_only_remote_word_is_segmented_once(tmp_path, utterances):
    schedule = [(2, 1, utterances[0][: 4 * SAMPLE_RATE]), (1, 6.5, utterances[-1])]
    path = simulate_remote_hearing(tmp_path / "a.wav", schedule, 0.5, 1)
    assert [segment.track for segment in Segmenter([path]).iter_segments()] == [2, 1]


def test_an_objection_over_the_remote_voice_is_kept(tmp_path, utterances):
    schedule = [(1, 1, utterances[0][: 7 * SAMPLE_RATE]), (2, 4, utterances[1][:SAMPLE_RATE])]
    path = simulate_remote_hearing(tmp_path / "a.wav", schedule, 0.3, 0.4)
    (objection,) = (each for each in Segmenter([path]).iter_segments() if each.track == 2)
    assert (objection.start, objection.end) == pytest.approx((3.9, 5.2), abs=0.4)


def test_shared_loudspeaker_file(shared_data_directory):
    segments = Segmenter([shared_data_directory / "failing-inputs/loudspeaker.flac"])
    assert [(s.track, round(s.start)) for s in segments.iter_segments()] == [(1, 0), (2, 6)]
