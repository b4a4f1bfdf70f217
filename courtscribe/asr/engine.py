"""The interface that an ASR engine implements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from torch import Tensor

from courtscribe.asr.scorer import Fusion, Scorer
from courtscribe.transcript.tokens import Word

Reader = Callable[[float, float, Scorer], list[Word]]
"""Searches one window between a start and an end, in seconds. Called once per segment, in order."""


@dataclass(frozen=True)
class Traits:
    fusion: Fusion
    """Fusion parameters fitted for this engine."""
    window_seconds: float
    """Segments are packed, in spoken order, into windows of at most this length."""
    gap_seconds: float = 0.0
    """Silence inserted between the segments of a window."""
    punctuates: bool = True
    generates_freely: bool = False
    """Whether the engine can skip a segment or hallucinate text from noise, as Whisper can."""
    encodes_segments_apart: bool = False
    """Whether `Engine.encode` gets each segment as its own window, and the outputs are joined."""


class Engine(Protocol):
    name: str
    traits: Traits
    batch_size: int

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        """Encode each window's samples into the input of `reader`, without a language model."""
        ...

    def reader(self, encoded: Tensor, beam: int) -> Reader: ...


class Context(NamedTuple):
    """A segment's words on each side of a span, in seconds from the start of the window."""

    before: Sequence[Word]
    after: Sequence[Word]


Rescorer = Callable[[Context, Sequence[str]], list[float]]
"""The log probability of each text in the span. Only their differences have a meaning."""


@runtime_checkable
class RescoringEngine(Protocol):
    """An engine that can also score a text that its search did not find. This is optional."""

    def create_rescorer(self, encoded: Tensor, start: float, end: float) -> Rescorer: ...
