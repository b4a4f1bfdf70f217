"""Packing segments into an engine's windows, in spoken order, so that silence is never encoded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from courtscribe.asr.engine import Traits
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Samples
from courtscribe.audio.segments import Segment
from courtscribe.text.normalise import normalise_word
from courtscribe.transcript.tokens import Word

_TARGET_RMS = 0.05
# Split a segment only if the window has this many seconds left in which to find a pause.
_MIN_SPLIT_SECONDS = 8.0
# Where speech is cut, an engine guesses the next word, and invents a start for the sentence. So it
# also hears this much from the other side of the cut.
_CONTEXT_SAMPLES = 14 * 1280
_MAX_TIME_JITTER = 0.25
_NO_SAMPLES = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Window:
    segments: list[Segment]
    gap_seconds: float
    lead: Samples = field(default_factory=_NO_SAMPLES.copy)
    """The audio before the first segment, if that continues the previous window's speech."""
    trail: Samples = field(default_factory=_NO_SAMPLES.copy)
    """Likewise, the audio after the last segment."""

    @property
    def offsets(self) -> list[float]:
        """Each segment's offset in the window, in seconds, then the offset of a further one."""
        lengths = (segment.seconds + self.gap_seconds for segment in self.segments)
        return list(accumulate(lengths, initial=len(self.lead) / SAMPLE_RATE))

    def list_samples(self) -> list[Tensor]:
        """Each segment's samples, with any context, and then the gap."""
        parts = [segment.samples for segment in self.segments]
        parts[0] = np.concatenate([self.lead, parts[0]])
        parts[-1] = np.concatenate([parts[-1], self.trail])
        gap_length = round(self.gap_seconds * SAMPLE_RATE)
        return [torch.nn.functional.pad(normalise_level(part), (0, gap_length)) for part in parts]


def normalise_level(samples: Samples) -> Tensor:
    """Scale `samples` to `_TARGET_RMS`, whatever the microphone's gain."""
    return torch.from_numpy(samples * np.float32(_TARGET_RMS / (samples.std() + 1e-7)))


def pack_segments(segments: Iterable[Segment], traits: Traits) -> Iterator[Window]:
    # Whisper's word times are too coarse to tell which words belong to the context.
    context_length = 0 if traits.generates_freely else _CONTEXT_SAMPLES
    capacity = traits.window_seconds - context_length / SAMPLE_RATE
    window = Window([], traits.gap_seconds)
    for segment in segments:
        while segment.seconds > (remaining := capacity - window.offsets[-1]):
            # Whisper's cost per window is constant, so segments are split to fill its windows.
            should_split = traits.generates_freely or segment.seconds > capacity
            if not window.segments or (should_split and remaining > _MIN_SPLIT_SECONDS):
                head, segment = segment.split_at_pause(
                    max(remaining - 7, remaining / 2), min(remaining, segment.seconds - 2)
                )
                window.segments.append(head)
            last = window.segments[-1]
            is_cut = last.track == segment.track and abs(last.end - segment.start) < 0.01
            length = context_length * is_cut
            yield replace(window, trail=segment.samples[:length])
            window = Window(
                [], traits.gap_seconds, last.samples[max(0, len(last.samples) - length) :]
            )
        window.segments.append(segment)
    if window.segments:
        yield window


def shift_words(words: Iterable[Word], segment: Segment, offset: float) -> list[Word]:
    """From times in a window, which has `segment` at `offset`, to times in the recording."""
    shift = segment.start - offset
    return [
        replace(word, start=word.start + shift, end=min(word.end + shift, segment.end))
        for word in words
    ]


def drop_leading_context(words: list[Word], previous: list[Word], cut_time: float) -> list[Word]:
    """Remove from `words` those that the `previous` window output, before `cut_time`."""
    if not previous:
        return [word for word in words if word.start >= cut_time]
    last = previous[-1]
    # A word's time can differ between the windows, so its text identifies it where possible.
    matches = [
        (distance, index)
        for index, word in enumerate(words)
        if (distance := abs(word.start - last.start)) < _MAX_TIME_JITTER
        and normalise_word(word.text) == normalise_word(last.text)
    ]
    if matches:
        return words[min(matches)[1] + 1 :]
    return [word for word in words if word.start >= min(cut_time, last.end) - 0.01]
