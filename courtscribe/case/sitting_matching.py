"""Finding the sittings that two drafts of a day have in common."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from courtscribe.transcript.model import Element, Transcript
from courtscribe.transcript.sitting_parts import shift_elements, split_by_sitting
from courtscribe.transcript.sittings import read_sittings


def list_track_schedule(assignments: Sequence[Sequence[Any]]) -> list[tuple[int, float, float]]:
    """The tracks, start times and offsets of `assignments`, as a draft's record lists them."""
    return sorted(
        (track, start, offset or 0) for _, _, track, start, offset in assignments if track
    )


def match_sittings(old: Transcript, new: Transcript) -> dict[int, int]:
    """Index in `new` -> index in `old`, for each sitting with the same audio and track schedule."""
    old_indices = {key: index for index, key in enumerate(_list_sitting_keys(old))}
    return {
        index: old_indices.pop(key)
        for index, key in enumerate(_list_sitting_keys(new))
        if key in old_indices
    }


def move_sittings(
    old: Transcript, new: Transcript, matches: Mapping[int, int]
) -> dict[int, list[Element]]:
    """By index in `new`: the elements of each matched sitting of `old`, on `new`'s timeline."""
    parts, old_sittings, new_sittings = (
        split_by_sitting(old),
        read_sittings(old),
        read_sittings(new),
    )
    return {
        index: shift_elements(parts[old_index], new_sittings[index].start - old_start)
        for index, old_index in matches.items()
        for old_start in [old_sittings[old_index].start if old_sittings else 0]
    }


def list_audio_digests(record: Mapping[str, Any]) -> list[str]:
    return [digest for _, digest in record.get("sha256", {}).get("audio", ())]


def _list_sitting_keys(draft: Transcript) -> list[Hashable]:
    """For each sitting, everything in the draft's record that determines its segments."""
    digests = list_audio_digests(draft.record)
    seats = list_track_schedule(draft.record.get("seats", ()))

    def get_schedule(start: float, end: float, tracks: Sequence[int]) -> Hashable:
        """The rows in force from `start` to `end`. A draft takes new names without new segments."""
        first_times = {track: time for track, time, _ in seats if time <= start}
        return tuple(
            (track, round(max(time - start, 0), 2), offset)
            for track, time, offset in seats
            if track in tracks and first_times.get(track, start) <= time < end
        )

    if not (sittings := read_sittings(draft)):
        tracks = [track for track, _, _ in seats]
        return [(tuple(digests), (), get_schedule(0, float("inf"), tracks))] if digests else []
    return [
        (
            tuple(digests[index] for index in sitting.files),
            # Empty for the usual layout, which is also that of a draft that lists no sittings.
            tuple(
                (number, track, offset)
                for number, (track, offset) in enumerate(
                    zip(sitting.tracks, sitting.offsets, strict=True), 1
                )
                if offset or track != number
            ),
            get_schedule(sitting.start, sitting.start + sitting.seconds, sitting.tracks),
        )
        for sitting in sittings
    ]
