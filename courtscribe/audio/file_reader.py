"""Decoding one stream of one file into frames with their true times, and reporting damage."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer

from courtscribe.audio.containers import open_audio, read_packets
from courtscribe.audio.frame_index import UNTIMED_FORMATS, FrameIndex, index_frames
from courtscribe.audio.wav_header import read_wav_lengths
from courtscribe.text.timecodes import format_timecode

type Reporter = Callable[[str, float], None]
"""Takes a problem, in which `{time}` stands for its time, and that time in seconds."""

MAX_JITTER_SECONDS = 0.05
"""Many containers round timestamps; a larger jump than this means that audio is missing."""
# A decoder's output is unreliable just after a seek, so seek this much earlier.
_PRE_ROLL_SECONDS = 0.3
_LENGTH_TOLERANCE_SECONDS = 0.5
# For these, the duration is read from a header. For others it can be an estimate.
_FORMATS_WITH_LENGTH = ("flac", "mov", "matroska", "asf", "avi", "aiff", "caf", "w64", "nistsphere")
# In these, many bytes after the last packet are audio that the header omits.
_FORMATS_WITHOUT_TRAILER, _MAX_UNREAD_SHARE = ("aiff", "w64", "caf", "au"), 0.05
_MAX_OGG_PAGE_BYTES = 65307
_OGG_END_OF_STREAM = 4


class FileReader:
    """Reads the audio stream number `stream_index` of `path`, once."""

    def __init__(self, path: Path, stream_index: int, report: Reporter) -> None:
        self._path, self._stream_index, self._report = path, stream_index, report
        self._frame_index = FrameIndex()
        self._origin: float | None = None
        self._end_time = 0.0
        self._last_position = 0
        self._damage_times: list[float] = []
        self._is_in_damage = False

    def read_frames(
        self, seek_time: float, idle_timeout: float | None
    ) -> Iterator[tuple[float, av.AudioFrame]]:
        """Yield (seconds from the file's start, frame), starting at or before `seek_time`."""
        with open_audio(self._path, idle_timeout) as container:
            if idle_timeout is not None:
                yield from self._decode_frames(container, seek_time)
                self._report_damaged_frames()
                return
            if container.format.name in UNTIMED_FORMATS:
                self._frame_index = index_frames(self._path)
            if (lengths := read_wav_lengths(self._path)) and lengths.is_stale:
                declared = format_timecode(lengths.declared_seconds or 0)
                self._report(
                    f"its header gives a length of {declared}, but it was read to its true end "
                    "at {time}",
                    lengths.actual_seconds,
                )
            yield from self._decode_frames(container, seek_time)
            self._report_damaged_frames()
            declared_end = lengths.declared_seconds if lengths else self._find_end(container)
            self._report_early_end(container.format.name, declared_end or 0)

    def _decode_frames(
        self, container: InputContainer, seek_time: float
    ) -> Iterator[tuple[float, av.AudioFrame]]:
        for shift, frame in self._decode_packets(container):
            if self._origin is None:
                self._origin = _find_origin(container, frame)
                target = self._frame_index.get_counted_time(seek_time - _PRE_ROLL_SECONDS)
                if target > _PRE_ROLL_SECONDS and frame.time is not None:
                    with suppress(av.FFmpegError):
                        container.seek(round((self._origin + target) * av.time_base))
                    yield from self._decode_frames(container, 0)
                    return
            time = self._end_time if frame.time is None else frame.time - self._origin + shift
            # Damage that leaves a gap is reported as that gap.
            if self._is_in_damage and time - self._end_time <= MAX_JITTER_SECONDS:
                self._damage_times.append(time)
            self._is_in_damage, self._end_time = False, time + frame.samples / frame.sample_rate
            yield time, frame

    def _decode_packets(self, container: InputContainer) -> Iterator[tuple[float, av.AudioFrame]]:
        """Yield (the correction to its timestamp, frame)."""
        shift = 0.0
        for packet in read_packets(container, self._stream_index):
            if packet is None or self._frame_index.is_in_hole(packet.pos):
                self._is_in_damage = True
                continue
            if packet.pos is not None:
                shift = self._frame_index.find_shift(packet.pos)
                self._last_position = packet.pos + packet.size
            try:
                frames = packet.decode()
            except av.FFmpegError:
                self._is_in_damage = True
                continue
            yield from ((shift, frame) for frame in frames)

    def _find_end(self, container: InputContainer) -> float | None:
        """The time at which the header says that the stream ends."""
        format_name, origin = container.format.name.partition(",")[0], self._origin or 0
        if format_name not in _FORMATS_WITH_LENGTH and not self._frame_index.has_declared_length:
            return None
        stream = container.streams.audio[self._stream_index]
        if stream.duration and stream.time_base:
            return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin
        # The header has only the longest stream's length, so any stream may reach it.
        end = (container.duration or 0) / av.time_base
        with suppress(av.FFmpegError):
            container.seek(0)
            for packet in container.demux():
                packet_end = ((packet.pts or 0) + (packet.duration or 0)) * (packet.time_base or 0)
                if packet_end > end - _LENGTH_TOLERANCE_SECONDS:
                    return None
        return end - origin

    def _report_damaged_frames(self) -> None:
        if times := self._damage_times:
            others = f" and at {len(times) - 1} later times" * (len(times) > 1)
            self._report("damaged audio at {time}" + others, times[0])

    def _report_early_end(self, format_name: str, declared_end: float) -> None:
        if (lost_seconds := declared_end - self._end_time) > _LENGTH_TOLERANCE_SECONDS:
            problem = f"the audio stops at {{time}}, {lost_seconds:.1f} s before its stated end"
            self._report(problem + ". The file is cut short or damaged", self._end_time)
            return
        unread_share = 1 - self._last_position / self._path.stat().st_size
        if (
            self._frame_index.is_cut_off
            # The MP3 decoder also fails on a trailing tag.
            or (self._is_in_damage and format_name != "mp3")
            or (format_name == "ogg" and not _has_final_ogg_page(self._path))
            or (format_name in _FORMATS_WITHOUT_TRAILER and unread_share > _MAX_UNREAD_SHARE)
        ):
            problem = "the audio stops abruptly at {time}. The file may be cut short or damaged"
            self._report(problem, self._end_time)


def measure_seconds(path: Path) -> float:
    """The time at which the last audio packet ends. Nothing is decoded."""
    if lengths := read_wav_lengths(path):
        return lengths.actual_seconds
    with open_audio(path) as container:
        holes = index_frames(path).holes if container.format.name in UNTIMED_FORMATS else ()
        ends = (
            ((packet.pts or 0) + (packet.duration or 0)) * float(packet.time_base or 0)
            for packet in read_packets(container, None)
            if packet is not None
        )
        end = max(ends, default=0) - (container.start_time or 0) / av.time_base
    return end + max((hole.shift for hole in holes), default=0)


def _find_origin(container: InputContainer, first_frame: av.AudioFrame) -> float:
    """The timestamp that a player shows as zero: the earliest start of any picture or sound."""
    pictures = (
        stream
        for stream in container.streams.video
        if not stream.disposition & av.stream.Disposition.attached_pic
    )
    starts = [
        float(stream.start_time * stream.time_base)
        for stream in (*container.streams.audio, *pictures)
        if stream.start_time is not None and stream.time_base
    ]
    return min([first_frame.time or 0.0, *starts])


def _has_final_ogg_page(path: Path) -> bool:
    """An Ogg file states no length, but its last page has a flag."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _MAX_OGG_PAGE_BYTES))
        _, capture_pattern, page = file.read().rpartition(b"OggS\0")
    if not capture_pattern or len(page) < 22 or not page[0] & _OGG_END_OF_STREAM:
        return False
    lacing_values = page[22 : 22 + page[21]]
    return len(page) >= 22 + len(lacing_values) + sum(lacing_values)
