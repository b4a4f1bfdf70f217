"""The diarizer's input, and its reduction to one voice embedding for each word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from courtscribe.audio.segments import FRAME_MULTIPLE, Segment
from courtscribe.audio.spectra import FRAMES_PER_SECOND, HOP
from courtscribe.diarization.statistics import VoiceStatistics
from courtscribe.transcript.tokens import Word

FRAME_SECONDS = FRAME_MULTIPLE / FRAMES_PER_SECOND
# A CTC model's times mark single frames inside a word, so the word's sound extends beyond them.
_LEADING_FRAMES, _TRAILING_FRAMES = 2, 2
_MIN_FRAME_WEIGHT = 0.01
_GAP_MARGIN_SECONDS, _MIN_ANSWER_FRAMES, _MIN_ANSWER_LEVEL = 0.2, 2, 0.4


@dataclass(frozen=True)
class DraftSegment:
    segment: Segment
    words: list[Word]
    """A first, punctuated reading. Times are in seconds from the start of the recording."""
    features: NDArray[np.floating]
    """(80 ms frames, dimensions), from `embedding.project_features`."""


@dataclass(frozen=True)
class EmbeddedWord:
    text: str
    """Empty for a sound in which no word was recognised."""
    start: float
    end: float
    cut_time: float
    """Where to cut the segment if the speaker changes before this word."""
    statistics: VoiceStatistics


def embed_words(draft: DraftSegment, embeddings: NDArray[np.floating]) -> list[EmbeddedWord]:
    """At least one. Words that begin in the same frame are joined, since no cut separates them."""
    segment = draft.segment
    frame_count = min(len(embeddings), len(segment.speech_activity) // FRAME_MULTIPLE)
    activity = segment.speech_activity[: frame_count * FRAME_MULTIPLE]
    activity = activity.reshape(frame_count, FRAME_MULTIPLE).mean(1)
    weights = np.maximum(activity, _MIN_FRAME_WEIGHT) * FRAME_SECONDS

    def get_frame(time: float) -> int:
        return min(max(round((time - segment.start) / FRAME_SECONDS), 0), frame_count)

    drafted = list(_add_unrecognised_answers(draft.words, segment))
    words = drafted[:1] or [Word("", segment.start, segment.end, 0)]
    cuts = [0]
    for word in drafted[1:]:
        previous, last = words[-1], min(get_frame(word.start), frame_count - 1)
        if last <= max(cuts[-1], get_frame(previous.start)):
            words[-1] = Word(f"{previous.text} {word.text}", previous.start, word.end, 0)
            continue
        first = min(max(get_frame(previous.end), cuts[-1] + 1), last)
        # A cut lies between two frames, so both must be quiet.
        cuts.append(first + int((activity[first - 1 : last] + activity[first : last + 1]).argmin()))
        words.append(word)
    embedded = []
    for word, (first, last) in zip(words, pairwise([*cuts, frame_count]), strict=True):
        frames = slice(
            max(first, get_frame(word.start) - _LEADING_FRAMES),
            min(last, get_frame(word.end) + _TRAILING_FRAMES),
        )
        statistics = VoiceStatistics.from_frames(embeddings[frames], weights[frames])
        cut_time = segment.start + first * FRAME_SECONDS
        embedded.append(EmbeddedWord(word.text, word.start, word.end, cut_time, statistics))
    return embedded


def _add_unrecognised_answers(words: Sequence[Word], segment: Segment) -> Iterator[Word]:
    """Add a word without text for a loud sound after a question.

    Granite can skip a "Yes." between two questions. As a piece of its own, it is decoded again.
    """
    frames = segment.samples.reshape(-1, FRAME_MULTIPLE * HOP)
    times = segment.start + FRAME_SECONDS * np.arange(len(frames))
    is_loud = frames.std(1) > _MIN_ANSWER_LEVEL * segment.samples.std()
    yield from words[:1]
    for previous, word in pairwise(words):
        if previous.text.endswith("?"):
            first, last = previous.end + _GAP_MARGIN_SECONDS, word.start - _GAP_MARGIN_SECONDS
            loud_times = times[is_loud & (first <= times) & (times + FRAME_SECONDS <= last)]
            if len(loud_times) >= _MIN_ANSWER_FRAMES:
                yield Word("", float(loud_times[0]), float(loud_times[-1]) + FRAME_SECONDS, 0)
        yield word
