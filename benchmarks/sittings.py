"""Measure sitting detection and loudspeaker echo removal on real speech.

Usage: python benchmarks/sittings.py DATA
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import signal
from scipy.io import wavfile

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.audio.recording import Recording
from courtscribe.audio.segments import BlockSegmenter, Segment
from courtscribe.audio.spectra import FRAMES_PER_SECOND
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.speakers import read_speakers

EXCERPT_SECONDS = 180
ROOMS = ("real-hearings/headsets", "recordings/real-voices", "recordings/harvard-tune")
SINGLE_TRACKS = ("meeting", "town-hall", "testimony-tune", "earnings-call")


def read_tracks(directory: Path) -> Samples:
    return next(Recording(sorted(directory.glob("*.opus"))).read_blocks(2 * EXCERPT_SECONDS))


def list_file_pairs(data: Path, calls: list[Path]) -> Iterator[tuple[str, Samples, Samples]]:
    """(arrangement, first, second). Consecutive pairs are the two halves of one recording."""
    singles = (data / "real-hearings" / name for name in SINGLE_TRACKS)
    for directory in (*calls, *(data / name for name in ROOMS), *singles):
        tracks = read_tracks(directory)
        for first, second in combinations(tracks[:, : EXCERPT_SECONDS * SAMPLE_RATE], 2):
            yield "simultaneous", first, second
        yield "consecutive", *np.array_split(tracks.mean(0), 2)
        if len(tracks) > 1:
            yield "consecutive", *np.array_split(tracks.T, 2)


def measure_detection(data: Path, calls: list[Path]) -> None:
    """The files have neutral names, no start times and different lengths, so only sound tells."""
    outcomes: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, name) for name in ("1.wav", "2.wav")]
        for expected, first, second in list_file_pairs(data, calls):
            wavfile.write(paths[0], SAMPLE_RATE, first)
            wavfile.write(paths[1], SAMPLE_RATE, second[:-SAMPLE_RATE])
            recording = Recording(paths)
            is_right = (len(recording.sittings) == 2) == (expected == "consecutive")
            outcome = ("right" if is_right else "wrong") + ", asks" * recording.is_ambiguous
            outcomes[expected, outcome] += 1
    for (expected, outcome), count in sorted(outcomes.items()):
        print(f"{expected}, {outcome}: {count}")


def add_echo(tracks: Samples, delay_seconds: float, gain: float) -> Samples:
    """Track 2 hears track 1 through a simulated loudspeaker, with 0.4 s of reverberation."""
    response = np.random.default_rng(0).standard_normal(6400) * np.logspace(0, -3, 6400)
    response[0] = np.linalg.norm(response)
    response = np.pad(response / np.linalg.norm(response), (round(delay_seconds * SAMPLE_RATE), 0))
    echo = signal.oaconvolve(tracks[0], response)[: tracks.shape[1]]
    level = np.quantile(np.abs(tracks), 0.99, axis=1)
    return np.array([tracks[0], tracks[1] + gain * level[1] / level[0] * echo], np.float32)


def segment_room_track(tracks: Samples) -> list[Segment]:
    blocks = np.split(tracks, range(60 * SAMPLE_RATE, tracks.shape[1], 60 * SAMPLE_RATE), 1)
    return [segment for segment in BlockSegmenter(2).segment_blocks(blocks) if segment.track == 2]


def create_mask(spans: Iterable[tuple[float, float]]) -> NDArray[np.bool_]:
    mask = np.zeros(2 * EXCERPT_SECONDS * FRAMES_PER_SECOND, bool)
    for start, end in spans:
        mask[round(start * FRAMES_PER_SECOND) : round(end * FRAMES_PER_SECOND)] = True
    return mask


def measure_echo(calls: list[Path]) -> None:
    """The share of each caller's turns that lies in the segments of the room's track."""
    recordings = []
    for directory in calls:
        turns = read_transcript(directory / "reference.json").turns
        assignments = read_speakers(directory / "speakers.csv").assignments
        remote, room = (
            create_mask((t.start or 0, t.end or 0) for t in turns if t.speaker == each.speaker)
            for each in sorted(assignments, key=lambda each: each.track or 0)
        )
        recordings.append((read_tracks(directory), remote & ~room, room))
    for delay_seconds, gain in ((0, 0), (0.1, 0.3), (0.5, 0.3), (0.1, 1), (0.5, 1)):
        remote_frames, room_frames = [], []
        for tracks, remote, room in recordings:
            segments = segment_room_track(add_echo(tracks, delay_seconds, gain))
            is_segmented = create_mask((segment.start, segment.end) for segment in segments)
            remote_frames += list(is_segmented[remote])
            room_frames += list(is_segmented[room])
        print(
            f"echo {delay_seconds} s late at gain {gain}: the room's track holds "
            f"{np.mean(room_frames):.1%} of its own turns, {np.mean(remote_frames):.1%} of remote"
        )


if __name__ == "__main__":
    data_directory = Path(sys.argv[1])
    call_directories = sorted(data_directory.glob("real-hearings/call-[0-9]"))
    measure_echo(call_directories)
    measure_detection(data_directory, call_directories)
