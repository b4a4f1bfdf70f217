"""What passes between the stages after the search."""

from dataclasses import dataclass
from typing import NamedTuple

from courtscribe.audio.segments import Segment
from courtscribe.transcript.model import MonitorReading
from courtscribe.transcript.tokens import Word


class ModelSelection(NamedTuple):
    """The language model in force for a segment."""

    model: str = "none"
    reason: str = "no language model"
    monitor: MonitorReading | None = None


@dataclass(frozen=True)
class SegmentHypothesis:
    segment: Segment
    words: list[Word]
    """Times are in seconds from the start of the recording."""
    has_missing_text: bool = False
    """Whether the segment contains speech that yielded no text."""
    language: str | None = None
    """The language code, if the speech is not English."""
    unverified: str | None = None
    selection: ModelSelection = ModelSelection()
    requests: tuple[Segment, ...] = ()
    """Parts of `segment` to decode again, each alone and without a language model."""
