"""Placing a plan's sittings on the day's timeline, and numbering their tracks."""

import math
from collections.abc import Hashable, Sequence
from pathlib import Path

from courtscribe.audio.file_reader import measure_seconds
from courtscribe.audio.sittings.names import get_relative_names, list_microphone_labels
from courtscribe.audio.sittings.plan import PlannedFile, SittingPlan
from courtscribe.audio.sittings.sitting import Sitting
from courtscribe.audio.sources import Source, find_sources
from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.transcript.sittings import SECONDS_PER_DAY, SittingRecord

# Longer than any pause within a turn, so that no turn spans two sittings.
_GAP_SECONDS = 4


def build_sittings(plan: SittingPlan, files: Sequence[Path], max_offset: float) -> list[Sitting]:
    """`max_offset` is the largest in speakers.csv. Such offsets replace any that were detected."""
    sittings: list[Sitting] = []
    names = get_relative_names([each.path for planned in plan.sittings for each in planned])
    numbering, start = _TrackNumbering(), 0.0
    for planned_files in plan.sittings:
        by_path = {planned.path: planned for planned in planned_files}
        sources = find_sources([planned.path for planned in planned_files])
        planned = [by_path[source.path] for source in sources]
        offsets = [0.0 if max_offset and not plan.is_stated else each.offset for each in planned]
        # A header's length can be an estimate, and the next sitting must not overlap this one.
        lengths = [_measure_source(s) if plan.sittings[1:] else s.seconds for s in sources]
        if sittings and sources[0].is_trm and (first := sittings[0].sources[0]).is_trm:
            start = max(start, (sources[0].timecode or 0) - (first.timecode or 0))
        clock_times = [
            (clock - offset) % SECONDS_PER_DAY
            for each, source, offset in zip(planned, sources, offsets, strict=True)
            for clock in (each.clock_seconds, source.clock_seconds if plan.is_stated else None)
            if clock is not None
        ]
        record = SittingRecord(
            names[sources[0].path] + f" and {len(by_path) - 1} more" * (len(by_path) > 1),
            tuple(files.index(each.path) for each in planned_files),
            start,
            max(map(sum, zip(lengths, offsets, strict=True))),
            numbering.assign_tracks(sources, planned),
            tuple(o for s, o in zip(sources, offsets, strict=True) for _ in range(sum(s.channels))),
            clock_times[0] if clock_times else None,
        )
        sittings.append(Sitting(record, tuple(sources)))
        subject = f"With {sources[-1].path}, the recording"
        limits.require_within_limit(subject, max(record.tracks), limits.MAX_TRACKS, "tracks")
        end = start + record.seconds
        limits.require_within_limit(subject, end / 3600, limits.MAX_HOURS, "hours")
        start = float(math.ceil(end + max_offset) + _GAP_SECONDS)
    return sittings


def _measure_source(source: Source) -> float:
    path, start = source.streams[0].parts[-1]
    return max(source.seconds, start + measure_seconds(path))


class _TrackNumbering:
    """A microphone keeps its number from one sitting to the next, where it can be recognised.

    Any other gets a new number, since an earlier number would give it another speaker's name.
    """

    def __init__(self) -> None:
        self._track_by_key: dict[Hashable, int] = {}
        self._unnamed_tracks: dict[int, tuple[int, ...]] = {}
        self._track_count = 0

    def assign_tracks(
        self, sources: Sequence[Source], planned: Sequence[PlannedFile]
    ) -> tuple[int, ...]:
        labels = list_microphone_labels([source.path for source in sources])
        keys = [
            (label, labels[:index].count(label), sum(source.channels), channel)
            for index, (label, source) in enumerate(zip(labels, sources, strict=True))
            for channel in range(sum(source.channels))
        ]
        stated = [
            each.track and each.track + channel
            for each, source in zip(planned, sources, strict=True)
            for channel in range(sum(source.channels))
        ]
        known = [self._track_by_key.get(key) for key in keys]
        # Channels, and files that differ only by number, correspond in order if they are as many.
        is_unnamed = not any(word for label in labels for _, word in label)
        if is_unnamed and not any(known) and len(keys) in self._unnamed_tracks:
            known = list(self._unnamed_tracks[len(keys)])
        self._track_count = max([self._track_count, *filter(None, stated)])
        tracks = []
        for stated_track, known_track in zip(stated, known, strict=True):
            track = stated_track or (None if known_track in stated else known_track)
            self._track_count += track is None
            tracks.append(track or self._track_count)
        if len(set(tracks)) < len(tracks):
            raise CourtscribeError(
                f"Two channels in the sitting of {sources[0].path} have the same track. "
                "Correct the column named track in sittings.csv."
            )
        self._track_by_key.update(zip(keys, tracks, strict=True))
        if is_unnamed:
            self._unnamed_tracks[len(keys)] = tuple(tracks)
        return tuple(tracks)
