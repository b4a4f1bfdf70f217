"""Splitting a stream of blocks into single-speaker segments, in order of start time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from courtscribe.audio import Samples
from courtscribe.audio.activity import Activity
from courtscribe.audio.crosstalk import CrosstalkModel, estimate_noise_floor
from courtscribe.audio.duplicate_tracks import DuplicateTrackDetector
from courtscribe.audio.loudspeaker import LoudspeakerModel, remove_echo
from courtscribe.audio.spectra import FRAMES_PER_SECOND, HOP, compute_band_power
from courtscribe.transcript.model import Speaker

BLOCK_SECONDS = 60
FRAME_MULTIPLE = 4
"""Segment lengths are multiples of 4 frames (80 ms), a whole number of frames for every engine."""
AUDIBLE_THRESHOLD = 0.3
"""A frame whose `Segment.speech_activity` exceeds this contains the track's own speaker."""

_LEADING_FRAMES, _TRAILING_FRAMES = 10, 14
_CONTEXT_FRAMES = 2 * FRAMES_PER_SECOND
_MAX_PENDING_SECONDS = 60


@dataclass(frozen=True)
class Segment:
    track: int
    """1-based."""
    start: float
    samples: Samples
    speech_activity: Samples
    """For each 20 ms frame, the activity of the track's own speaker, from 0 to 1."""
    overlap_mask: NDArray[np.bool_]
    """For each 20 ms frame, whether another track's speaker is active."""
    speaker: Speaker | None = None
    """Set by diarization. If None, the channel map names the speaker."""

    @property
    def seconds(self) -> float:
        return len(self.speech_activity) / FRAMES_PER_SECOND

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def mute_other_speakers(self) -> "Segment":
        """A copy that is silent in the frames where only another speaker is active."""
        keep_mask = ~self.overlap_mask | (
            uniform_filter1d(self.speech_activity, 3) > AUDIBLE_THRESHOLD
        )
        gains = uniform_filter1d(np.repeat(keep_mask, HOP).astype(np.float32), HOP // 2)
        return replace(self, samples=self.samples * gains)

    def split_at_pause(self, min_seconds: float, max_seconds: float) -> tuple["Segment", "Segment"]:
        """Split at the lowest activity from `min_seconds` to `max_seconds` after the start."""
        smoothed = uniform_filter1d(self.speech_activity, 25) + uniform_filter1d(
            self.speech_activity, 7
        )
        first = max(1, int(min_seconds * FRAMES_PER_SECOND) // FRAME_MULTIPLE) * FRAME_MULTIPLE
        last = min(len(smoothed) - FRAME_MULTIPLE, int(max_seconds * FRAMES_PER_SECOND))
        split_frame = first + FRAME_MULTIPLE * int(
            smoothed[first : max(first, last) + 1 : FRAME_MULTIPLE].argmin()
        )
        return self.slice_frames(0, split_frame), self.slice_frames(split_frame, len(smoothed))

    def slice_time(self, start: float, end: float) -> "Segment":
        """The slice from `start` to `end`, in seconds of the recording, rounded to 80 ms."""
        first, last = (
            round((t - self.start) * FRAMES_PER_SECOND / FRAME_MULTIPLE) * FRAME_MULTIPLE
            for t in (start, end)
        )
        return self.slice_frames(max(first, 0), max(last, 0))

    def slice_frames(self, first: int, last: int) -> "Segment":
        """The slice from frame `first` to frame `last` (exclusive) of this segment."""
        start = self.start + first / FRAMES_PER_SECOND
        samples, frames = self.samples[first * HOP : last * HOP], slice(first, last)
        activity, overlap_mask = self.speech_activity[frames], self.overlap_mask[frames]
        return Segment(self.track, start, samples, activity, overlap_mask, self.speaker)


class BlockSegmenter:
    def __init__(self, track_count: int) -> None:
        self._crosstalk = CrosstalkModel(track_count)
        self._loudspeaker = LoudspeakerModel(track_count)
        self._detector = DuplicateTrackDetector(track_count)
        self.duplicate_tracks: list[int] = []
        """The 1-based tracks that duplicate others and are skipped."""
        self._buffer = np.zeros((track_count, 0), np.float32)
        self._buffer_start_frame = 0
        self._emitted_until = [0.0] * track_count

    def segment_blocks(self, blocks: Iterable[Samples]) -> Iterator[Segment]:
        stream = iter(blocks)
        block = next(stream, None)
        while block is not None:
            next_block = next(stream, None)
            yield from self.process_block(block, next_block is None)
            block = next_block

    def process_block(
        self, new_block: Samples, is_last: bool, max_pending_seconds: float = _MAX_PENDING_SECONDS
    ) -> Iterator[Segment]:
        duplicates = self._detector.detect_duplicates(new_block)
        self.duplicate_tracks = sorted(track + 1 for track in duplicates)
        buffered_frames = self._buffer.shape[1] // HOP
        new_block = np.pad(new_block, ((0, 0), (0, -new_block.shape[1] % (FRAME_MULTIPLE * HOP))))
        block = np.concatenate([self._buffer, new_block], 1)
        power = compute_band_power(block)
        power[duplicates] = 0
        noise = estimate_noise_floor(power)
        echo = self._loudspeaker.estimate_echo(block, power, noise, buffered_frames)
        direct_power = remove_echo(power, noise, echo)
        self._crosstalk.update_statistics(
            new_block, direct_power[:, buffered_frames:], noise[:, buffered_frames:]
        )
        leakage = self._crosstalk.estimate_leakage(power.shape[2])
        activity = Activity.from_power(direct_power, noise, leakage)
        # The samples still hold the echo, which `suppress_bleed` attenuates like any bleed.
        activity = replace(activity, power=power, bleed=np.maximum(activity.bleed, echo))
        segments = self._extract_segments(block, activity)

        # A segment that reaches the end of the block may continue in the next, so it and all later
        # segments are deferred.
        horizon = (self._buffer_start_frame + power.shape[1] - _CONTEXT_FRAMES) / FRAMES_PER_SECOND
        resume_time = horizon
        for segment in segments:
            is_pending = not is_last and segment.end > horizon
            if is_pending and segment.seconds > max_pending_seconds:
                segment = segment.split_at_pause(
                    segment.seconds - max_pending_seconds / 3,
                    segment.seconds - max(max_pending_seconds / 12, 3),
                )[0]
            elif is_pending:
                resume_time = min(resume_time, segment.start)
                break
            yield segment
            self._emitted_until[segment.track - 1] = segment.end
            resume_time = min(resume_time, segment.end) if is_pending else resume_time
        dropped_frames = max(
            0, round(resume_time * FRAMES_PER_SECOND) - self._buffer_start_frame - _CONTEXT_FRAMES
        )
        self._buffer = block[:, dropped_frames * HOP :].copy()
        self._buffer_start_frame += dropped_frames

    def _extract_segments(self, block: Samples, activity: Activity) -> list[Segment]:
        frame_count = activity.own_fraction.shape[1]
        spans = activity.find_speech_spans()
        is_speaking = np.zeros(activity.own_fraction.shape, bool)
        for track, track_spans in enumerate(spans):
            for start, end in track_spans:
                is_speaking[track, max(0, start - 2) : end + _TRAILING_FRAMES // 2] = True
        segments = []
        for track, track_spans in enumerate(spans):
            overlap_mask = is_speaking.sum(0) > is_speaking[track]
            consumed_until = max(
                0, round(self._emitted_until[track] * FRAMES_PER_SECOND) - self._buffer_start_frame
            )
            for start, end in track_spans:
                if end <= consumed_until + FRAME_MULTIPLE:
                    continue
                first = max(start - _LEADING_FRAMES, consumed_until)
                length = (
                    min(end + _TRAILING_FRAMES - first + FRAME_MULTIPLE - 1, frame_count - first)
                    // FRAME_MULTIPLE
                    * FRAME_MULTIPLE
                )
                consumed_until = first + length
                samples = activity.suppress_bleed(
                    block, track, (first, consumed_until), overlap_mask
                )
                time = (self._buffer_start_frame + first) / FRAMES_PER_SECOND
                speech_activity = activity.own_fraction[track, first:consumed_until].copy()
                segments.append(
                    Segment(
                        track + 1,
                        time,
                        samples,
                        speech_activity,
                        overlap_mask[first:consumed_until],
                    )
                )
        return sorted(segments, key=lambda segment: segment.start)
