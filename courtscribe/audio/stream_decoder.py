"""Decoding an audio stream to samples at `SAMPLE_RATE`, with silence in place of missing audio."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import av
import numpy as np

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.audio.containers import EXPORT_ADVICE
from courtscribe.audio.file_reader import MAX_JITTER_SECONDS, FileReader
from courtscribe.audio.sources import AudioStream
from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.text.timecodes import format_timecode

_MAX_LISTED_GAPS = 20


class StreamDecoder:
    def __init__(
        self,
        stream: AudioStream,
        notes: list[str] | None = None,
        timeline_start: float = 0.0,
        idle_timeout: float | None = None,
    ) -> None:
        """Damage is appended to `notes`, with its time counted from `-timeline_start`."""
        self._stream, self._idle_timeout = stream, idle_timeout
        self._notes = [] if notes is None else notes
        self._timeline_start = timeline_start

    def decode_chunks(self, seek_time: float = 0.0) -> Iterator[Samples]:
        """Yield (channels, samples) chunks from `seek_time` seconds on."""
        frames = self._read_frames(seek_time)
        if (first_frame := next(frames, None)) is None:
            if seek_time:
                return
            raise CourtscribeError(f"{self._stream.name} has no decodable audio. {EXPORT_ADVICE}")
        position = min(first_frame[0], seek_time) if seek_time else 0.0
        skip_count = round((seek_time - position) * SAMPLE_RATE)
        for chunk in self._resample_frames(chain([first_frame], frames), position):
            yield chunk[:, max(skip_count, 0) :]
            skip_count -= chunk.shape[1]

    def _resample_frames(
        self, frames: Iterator[tuple[float, av.AudioFrame]], position: float
    ) -> Iterator[Samples]:
        """Resample `frames`, and fill gaps with silence so that later timestamps stay correct."""
        stream, resampler, resampler_format = self._stream, None, None
        gaps: list[tuple[float, float]] = []
        for time, frame in frames:
            gap_seconds = time - position
            limits.require_within_limit(
                stream.name, max(time, position) / 3600, limits.MAX_HOURS, "hours"
            )
            frame_format = (frame.format.name, frame.sample_rate, frame.layout.nb_channels)
            if gap_seconds > MAX_JITTER_SECONDS or frame_format != resampler_format:
                yield from _resample_frame(resampler, None)
                layout = None if frame_format[2] == stream.channels else f"{stream.channels}c"
                resampler = av.AudioResampler("flt", layout, SAMPLE_RATE, frame_size=SAMPLE_RATE)
                resampler_format = frame_format
            if gap_seconds > MAX_JITTER_SECONDS:
                # Some codecs give their first frames irregular timestamps, which need no warning.
                if position > 1 or gap_seconds > 1:
                    gaps.append((position, gap_seconds))
                    if len(gaps) <= _MAX_LISTED_GAPS:
                        self._report_gap(position, gap_seconds)
                yield from generate_silence(stream.channels, round(gap_seconds * SAMPLE_RATE))
                position += gap_seconds
            position += frame.samples / frame.sample_rate
            frame.pts = None
            yield from _resample_frame(resampler, frame)
        yield from _resample_frame(resampler, None)
        if unlisted := gaps[_MAX_LISTED_GAPS:]:
            total = sum(seconds for _, seconds in unlisted)
            problem = f"{total:.2f} s missing in {len(unlisted)} more gaps, from {{time}} on"
            self._report_problem(stream.name, 0, problem, unlisted[0][0])

    def _read_frames(self, seek_time: float) -> Iterator[tuple[float, av.AudioFrame]]:
        """Yield (time in the stream, frame). Each part is truncated where the next starts."""
        stream = self._stream
        ends = [*(start for _, start in stream.parts[1:]), float("inf")]
        for (path, start), end in zip(stream.parts, ends, strict=True):
            if end <= seek_time:
                continue
            reader = FileReader(path, stream.index, partial(self._report_problem, path.name, start))
            for time, frame in reader.read_frames(seek_time - start, self._idle_timeout):
                if start + time + frame.samples / frame.sample_rate / 2 > end:
                    break
                yield start + time, frame

    def _report_gap(self, start: float, seconds: float) -> None:
        if start:
            self._report_problem(
                self._stream.name, 0, f"{seconds:.2f} s missing at {{time}}", start
            )
        else:
            self._report_problem(self._stream.name, 0, "there is no sound before {time}", seconds)

    def _report_problem(self, name: str, part_start: float, problem: str, seconds: float) -> None:
        time = format_timecode(self._timeline_start + part_start + seconds)
        if self._timeline_start and len(self._stream.parts) == 1:
            time += f" ({format_timecode(seconds)} into the file)"
        self._notes.append(f"{name}: {problem.format(time=time)}")


def generate_silence(channel_count: int, sample_count: int) -> Iterator[Samples]:
    """In chunks of one second, since a gap can last hours."""
    for start in range(0, sample_count, SAMPLE_RATE):
        yield np.zeros((channel_count, min(SAMPLE_RATE, sample_count - start)), np.float32)


def split_into_blocks(chunks: Iterator[Samples], block_size: int) -> Iterator[Samples]:
    """Regroup (channels, samples) `chunks` into blocks. Only the last can be shorter."""
    pending: list[Samples] = []
    pending_count = 0
    for chunk in chunks:
        pending.append(chunk)
        pending_count += chunk.shape[1]
        while pending_count >= block_size:
            joined = np.concatenate(pending, 1) if len(pending) > 1 else pending[0]
            pending, pending_count = [joined[:, block_size:]], pending_count - block_size
            yield joined[:, :block_size]
    if pending_count:
        yield np.concatenate(pending, 1)


def _resample_frame(
    resampler: av.AudioResampler | None, frame: av.AudioFrame | None
) -> list[Samples]:
    frames = resampler.resample(frame) if resampler else []
    arrays = (np.asarray(f.to_ndarray(), np.float32).reshape(f.samples, -1).T for f in frames)
    return [np.nan_to_num(array, posinf=0, neginf=0) for array in arrays]
