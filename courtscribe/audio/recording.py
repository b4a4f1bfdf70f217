"""A day's audio files as numbered tracks on one timeline, with its sittings end to end."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio import Samples as Samples
from courtscribe.audio.file_kinds import is_sitting_list, list_audio_files
from courtscribe.audio.sittings.detection import SittingDetector
from courtscribe.audio.sittings.plan import SITTINGS_FILE, SittingPlan, read_plan
from courtscribe.audio.sittings.sitting import Sitting
from courtscribe.audio.sittings.timeline import build_sittings
from courtscribe.audio.sources import find_sources
from courtscribe.audio.stream_decoder import generate_silence, split_into_blocks
from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.sittings import SittingRecord
from courtscribe.transcript.speakers import Speakers

_MAX_SOURCES = 4 * limits.MAX_TRACKS


class Arrangement(StrEnum):
    CONSECUTIVE = "consecutive"
    SIMULTANEOUS = "simultaneous"


class Recording:
    """Within a sitting, every channel of every audio stream is a track, in the order of `paths`."""

    def __init__(
        self,
        paths: Sequence[Path | str],
        idle_timeout: float | None = None,
        speakers: Speakers | None = None,
        arrangement: Arrangement | SittingPlan | Sequence[SittingRecord] | None = None,
    ) -> None:
        """With `idle_timeout`, read growing files until they are idle for that many seconds.

        `paths` may include a sittings.csv. Without that or an `arrangement`, the sittings are
        detected. An `arrangement` of records restores the timeline of an earlier transcript.
        """
        self.paths = [Path(path) for path in paths]
        self.files = list_audio_files(self.paths)
        self._idle_timeout = idle_timeout
        self.plan: SittingPlan | None = None
        self.skipped_sittings: set[int] = set()
        """The indices of sittings that already have a transcript, and need no segments."""
        if isinstance(arrangement, Arrangement | SittingPlan | None):
            assignments = speakers.assignments if speakers else ()
            listed_tracks = max([0, *(assignment.track or 0 for assignment in assignments)])
            self.plan = (
                arrangement
                if isinstance(arrangement, SittingPlan)
                else self._plan_sittings(arrangement, listed_tracks)
            )
            max_offset = max([0, *(assignment.offset or 0 for assignment in assignments)])
            self.sittings = build_sittings(self.plan, self.files, max_offset)
        else:
            self.sittings = [
                Sitting(record, tuple(find_sources([self.files[i] for i in record.files])))
                for record in arrangement
            ]
        self.track_count = max(max(sitting.record.tracks) for sitting in self.sittings)
        descriptions = [sitting.describe_tracks() for sitting in self.sittings]
        self.track_sources = [
            "; ".join(each[track] for each in descriptions if track in each) or "no file"
            for track in range(1, self.track_count + 1)
        ]
        """Each track's file name, stream and channel."""
        self.seconds = self.sittings[-1].record.start + self.sittings[-1].record.seconds
        self.notes = list(self._describe_arrangement())
        """How the files were arranged, and the damage that decoding has found so far."""

    @property
    def is_ambiguous(self) -> bool:
        """Whether the sittings are only a guess, which a person should confirm."""
        return bool(self.plan and self.plan.is_ambiguous)

    def describe_sittings(self) -> list[dict[str, Any]]:
        """For a transcript's record, from which `read_sittings` reads them."""
        records: list[dict[str, Any]] = msgspec.json.decode(
            msgspec.json.encode([sitting.record for sitting in self.sittings])
        )
        return records

    def read_blocks(self, seconds: float, offsets: Mapping[int, float] = {}) -> Iterator[Samples]:
        """Yield (tracks, samples) blocks. `offsets` maps a 1-based track to a delay in seconds."""
        return split_into_blocks(
            self._read_timeline(seconds, offsets), round(seconds * SAMPLE_RATE)
        )

    def read_sitting_blocks(
        self, sitting: Sitting, seconds: float, offsets: Mapping[int, float]
    ) -> Iterator[Samples]:
        """Like `read_blocks`, with only the tracks and the time of `sitting`."""
        return sitting.read_blocks(seconds, offsets, self.notes, self._idle_timeout)

    def read_excerpt(self, tracks: Sequence[int], start: float, sample_count: int) -> Samples:
        """(tracks, sample_count) of the 1-based `tracks`, seeking to `start` seconds."""
        excerpt = np.zeros((len(tracks), sample_count), np.float32)
        ends = [*(sitting.record.start for sitting in self.sittings[1:]), np.inf]
        for sitting, end in zip(self.sittings, ends, strict=True):
            if start < end:
                sitting.add_excerpt(dict(zip(tracks, excerpt, strict=True)), start)
        return excerpt

    def _read_timeline(self, seconds: float, offsets: Mapping[int, float]) -> Iterator[Samples]:
        position = 0
        for sitting in self.sittings:
            start = round(sitting.record.start * SAMPLE_RATE)
            yield from generate_silence(self.track_count, start - position)
            position = max(position, start)
            for block in self.read_sitting_blocks(sitting, seconds, offsets):
                chunk = np.zeros((self.track_count, block.shape[1]), np.float32)
                chunk[np.subtract(sitting.record.tracks, 1)] = block
                position += block.shape[1]
                yield chunk

    def _plan_sittings(self, arrangement: Arrangement | None, listed_tracks: int) -> SittingPlan:
        lists = list(filter(is_sitting_list, self.files))
        if not (files := [file for file in self.files if file not in lists]):
            raise CourtscribeError("No audio file was given. Name the files of the recording.")
        if len(lists) > 1:
            raise CourtscribeError(f"{lists[0]} and {lists[1].name} both list sittings. Keep one.")
        if lists and not arrangement:
            return read_plan(lists[0], files)
        sources = find_sources(files, splits_at_recesses=True)
        limits.require_within_limit("The recording", len(sources), _MAX_SOURCES, "files")
        detector, indices = SittingDetector(sources), list(range(len(sources)))
        if arrangement is None:
            plan = detector.detect_sittings(listed_tracks, self._idle_timeout is None)
            if self._idle_timeout is not None and len(plan.sittings) > 1:
                raise CourtscribeError(
                    "The files belong to several sittings, and --follow reads one. "
                    "Name only the files that are being recorded."
                )
            return plan
        # Where sittings are consecutive, a directory that was named is one of them.
        groups: dict[Path, list[int]] = {}
        for index, source in enumerate(sources):
            is_grouped = len(self.paths) > 1 and source.path.parent in self.paths
            groups.setdefault(source.path.parent if is_grouped else source.path, []).append(index)
        is_consecutive = arrangement is Arrangement.CONSECUTIVE
        plan = detector.create_plan(list(groups.values()) if is_consecutive else [indices])
        return SittingPlan(plan.sittings)

    def _describe_arrangement(self) -> Iterator[str]:
        first_tracks = set(self.sittings[0].record.tracks)
        for number, sitting in enumerate(self.sittings, 1):
            record = sitting.record
            if len(self.sittings) > 1:
                yield f"sitting {number} is {record.name}, from {format_timecode(record.start)}"
            if new_tracks := [str(track) for track in record.tracks if track not in first_tracks]:
                yield (
                    f"sitting {number} has microphones that the first has not, "
                    f"with the track numbers {', '.join(new_tracks)}"
                )
            offsets = dict(zip(record.tracks, record.offsets, strict=True))
            for track, description in sitting.describe_tracks().items():
                if offsets[track]:
                    yield f"{description} starts {offsets[track]:.2f} s after its sitting"
        if self.is_ambiguous:
            guess = "in the sittings above" if self.sittings[1:] else "as simultaneous tracks"
            yield (
                f"the files were read {guess}, which is a guess. If it is wrong, use "
                f"`transcribe --sittings` or, in a case, a {SITTINGS_FILE}"
            )


type AudioInput = Sequence[Path | str] | Recording


def open_recording(
    audio: AudioInput, speakers: Speakers | None = None, idle_timeout: float | None = None
) -> Recording:
    return audio if isinstance(audio, Recording) else Recording(audio, idle_timeout, speakers)
