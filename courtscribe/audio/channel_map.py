"""The assignment of speakers to tracks over time."""

import math
from collections.abc import Iterable, Iterator

from courtscribe.audio.segments import Segment
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.speakers import SpeakerAssignment, Speakers, get_speaker_key

# The `from` column has 1 s resolution, so the speaker change is sought in a pause near it.
_SECONDS_BEFORE, _SECONDS_AFTER = 1.0, 1.5


class ChannelMap:
    """Speakers who are listed on one track from the same time share it."""

    def __init__(self, speakers: Speakers | None, track_count: int) -> None:
        self.track_count = track_count
        self.assignments = speakers.assignments if speakers else ()
        self.first_words = speakers.first_words if speakers else {}
        self._schedules: dict[int, dict[float, list[SpeakerAssignment]]] = {}
        """Track -> start time, ascending -> the speakers from that time."""
        self.offsets: dict[int, float] = {}
        if speakers is None:
            return
        for assignment in sorted(
            speakers.assignments, key=lambda assignment: assignment.start_time
        ):
            if assignment.track is not None:
                self._add_assignment(
                    assignment, assignment.track, f"{speakers.path} lists {assignment.speaker}"
                )
        if not self._schedules:
            raise CourtscribeError(
                f"{speakers.path} assigns no speaker to a track. "
                "Add a column named track, counting from 1."
            )

    def _add_assignment(
        self, assignment: SpeakerAssignment, track: int, message_prefix: str
    ) -> None:
        if track > self.track_count:
            raise CourtscribeError(
                f"{message_prefix} on track {track}, but the audio has {self.track_count}. "
                "Pass every file of the recording, or correct the track number."
            )
        if (
            assignment.offset
            and self.offsets.setdefault(track, assignment.offset) != assignment.offset
        ):
            raise CourtscribeError(
                f"{message_prefix} on track {track} with a second offset. Keep one."
            )
        listed = self._schedules.setdefault(track, {}).setdefault(assignment.start_time, [])
        if get_speaker_key(assignment.speaker) not in (get_speaker_key(a.speaker) for a in listed):
            listed.append(assignment)

    def list_shared_assignments(self, track: int) -> list[SpeakerAssignment]:
        """The assignments that share `track` with another speaker."""
        schedule = self._schedules.get(track, {})
        return [each for listed in schedule.values() if len(listed) > 1 for each in listed]

    def list_diarized_tracks(self) -> list[int]:
        """The tracks for which, at some time, not exactly one speaker is listed."""
        return [
            track
            for track in range(1, self.track_count + 1)
            if min(self._schedules.get(track, ()), default=math.inf) >= _SECONDS_AFTER
            or self.list_shared_assignments(track)
        ]

    def find_assignment(self, segment: Segment) -> SpeakerAssignment | None:
        """None unless exactly one speaker is listed for the segment's track and time."""
        midpoint = (segment.start + segment.end) / 2
        schedule = self._schedules.get(segment.track, {})
        first_time = min(schedule, default=math.inf)
        if first_time >= midpoint + _SECONDS_AFTER:
            return None
        listed = schedule[max((t for t in schedule if t <= midpoint), default=first_time)]
        return listed[0] if len(listed) == 1 else None

    def split_at_changes(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        for segment in segments:
            for start_time in list(self._schedules.get(segment.track, ()))[1:]:
                change_time = start_time - segment.start
                if _SECONDS_BEFORE / 2 < change_time < segment.seconds - _SECONDS_BEFORE:
                    head, segment = segment.split_at_pause(
                        max(change_time - _SECONDS_BEFORE, _SECONDS_BEFORE / 2),
                        change_time + _SECONDS_AFTER,
                    )
                    yield head
            yield segment
