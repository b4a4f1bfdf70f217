"""The sittings of a recorded day, as a draft's record lists them, and their clock times."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from msgspec import Struct

from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.model import Transcript

SECONDS_PER_DAY = 24 * 3600


class SittingRecord(Struct, frozen=True):
    name: str
    files: tuple[int, ...]
    """Indices into the record's `sha256.audio`."""
    start: float
    """Seconds from the start of the day's timeline, on which every word's time is given."""
    seconds: float
    tracks: tuple[int, ...]
    """The day's track number for each of the sitting's channels."""
    offsets: tuple[float, ...]
    """Seconds by which each channel starts late, apart from any offset in speakers.csv."""
    clock_seconds: float | None = None
    """The local time at `start`, in seconds from midnight."""


def read_sittings(transcript: Transcript) -> list[SittingRecord]:
    """Empty unless `transcript` was made from audio by a version that records sittings."""
    return validate_value(
        transcript.record.get("sittings", []),
        list[SittingRecord],
        f"The .meta.json of {transcript.session}",
        "Restore it from a backup.",
        "sittings",
    )


def find_sitting_index(sittings: Sequence[SittingRecord], seconds: float) -> int:
    """The sitting that contains the time `seconds`, or the last one before it."""
    return max(bisect_right(sittings, seconds, key=lambda sitting: sitting.start) - 1, 0)


def create_clock(transcript: Transcript) -> Callable[[float], float]:
    """A function from a word's time to seconds from midnight.

    It is the identity unless every sitting has a clock time, since a margin that mixed clock
    times with elapsed times would be misread.
    """
    sittings = read_sittings(transcript)
    shifts = [s.clock_seconds - s.start for s in sittings if s.clock_seconds is not None]
    if not shifts or len(shifts) < len(sittings):
        return lambda seconds: seconds
    return lambda seconds: (
        (seconds + shifts[find_sitting_index(sittings, seconds)]) % SECONDS_PER_DAY
    )
