"""Locating the holes in a file whose frames have no timestamps, such as an MP3.

FFmpeg times such frames by counting them, so everything after a hole would be early.
"""

import mmap
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray
from scipy import ndimage

from courtscribe.audio.containers import open_audio, read_packets
from courtscribe.audio.wav_header import TAG_PREFIXES

UNTIMED_FORMATS = ("mp3", "aac", "ac3", "eac3")
# "position" is the byte position that FFmpeg reports, and "offset" is the true one.
_PACKET_TYPE = np.dtype(
    [("position", "i8"), ("offset", "i8"), ("size", "i8"), ("seconds", "f8"), ("header", "u4")]
)
_MAX_FRAME_BYTES = 8192


class Hole(NamedTuple):
    byte_range: range
    counted_time: float
    """FFmpeg's timestamp of the last frame before the hole."""
    resume_time: float
    """The true time of the first frame after the hole."""
    shift: float
    """The seconds to add to the timestamps after the hole. It includes the earlier holes."""


@dataclass(frozen=True)
class FrameIndex:
    holes: tuple[Hole, ...] = ()
    is_cut_off: bool = False
    """Whether the file ends inside a frame, or in bytes that are not frames."""
    has_declared_length: bool = False
    """Without a length header, FFmpeg's duration is an estimate from the bit rate."""
    can_seek_past_holes: bool = True

    def is_in_hole(self, position: int | None) -> bool:
        hole = None if position is None else self._find_last_hole(position)
        return hole is not None and position in hole.byte_range

    def find_shift(self, position: int) -> float:
        """The seconds to add to the timestamp of the packet at byte `position`."""
        return hole.shift if (hole := self._find_last_hole(position)) else 0.0

    def get_counted_time(self, true_time: float) -> float:
        """FFmpeg's timestamp at or before `true_time`, for seeking."""
        earlier = [hole for hole in self.holes if hole.resume_time <= true_time]
        earlier = earlier if self.can_seek_past_holes else []
        time = true_time - (earlier[-1].shift if earlier else 0)
        return min([time, *(hole.counted_time for hole in self.holes[len(earlier) :])])

    def _find_last_hole(self, position: int) -> Hole | None:
        index = bisect_right(self.holes, position, key=lambda hole: hole.byte_range.start)
        return self.holes[index - 1] if index else None


def index_frames(path: Path) -> FrameIndex:
    """Cached, since the review page reads the file again for each excerpt."""
    status = path.stat()
    return _scan_file(path, (status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=128)
def _scan_file(path: Path, signature: tuple[int, int]) -> FrameIndex:
    with (
        open_audio(path) as container,
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        packets = np.fromiter(_describe_packets(container, content), _PACKET_TYPE)
        if not (is_valid := _find_valid_packets(packets)).any():
            return FrameIndex()
        valid = packets[is_valid]
        ends = valid["offset"] + valid["size"]
        junk_sizes = np.append(valid["offset"][1:], len(content)) - ends
        for index in np.flatnonzero(junk_sizes):
            junk_sizes[index] *= not content[ends[index] : ends[index] + 8].startswith(TAG_PREFIXES)
        header = content[max(0, valid["offset"][0] - _MAX_FRAME_BYTES) : valid["offset"][0]]
        has_length = bool(re.search(rb"Xing|Info|VBRI", header))
        is_cut_off = bool(junk_sizes[-1]) or (
            container.format.name == "mp3" and _is_last_frame_partial(valid)
        )
        declared_seconds = (container.duration or 0) / av.time_base
    # The indices of the valid packets that precede a hole.
    before = np.flatnonzero(junk_sizes[:-1])
    frame_seconds = np.median(valid["seconds"])
    true_seconds = np.round(junk_sizes[before] / valid["size"].mean()) * frame_seconds
    # Bytes may have been removed or inserted, or the bit rate may vary. The header knows better.
    missing_seconds = declared_seconds - valid["seconds"].sum()
    is_header_usable = has_length and not is_cut_off and missing_seconds > -1
    if is_header_usable and abs(missing_seconds - true_seconds.sum()) > 0.2:
        true_seconds = max(missing_seconds, 0) * junk_sizes[before] / junk_sizes[before].sum()
    times = (np.cumsum(packets["seconds"]) - packets["seconds"])[is_valid]
    shifts = np.cumsum(true_seconds - (times[before + 1] - times[before] - frame_seconds))
    starts, stops = (valid["position"] + valid["size"]).tolist(), valid["position"].tolist()
    holes = [
        Hole(range(starts[index], stops[index + 1]), times[index], times[index + 1] + shift, shift)
        for index, shift in zip(before, shifts.tolist(), strict=True)
    ]
    if junk_sizes[-1]:
        holes.append(Hole(range(starts[-1], signature[0]), times[-1], np.inf, 0.0))
    has_true_positions = bool((valid["position"] == valid["offset"]).all())
    return FrameIndex(tuple(holes), is_cut_off, has_length, has_true_positions)


def _describe_packets(
    container: InputContainer, content: mmap.mmap
) -> Iterator[tuple[int, int, int, float, int]]:
    """Rows of `_PACKET_TYPE`."""
    end = 0
    for packet in read_packets(container, 0):
        if packet is not None and packet.size:
            prefix, position = bytes(packet)[:32], packet.pos or 0
            # The AAC demuxer leaves the bytes that it skips out of its positions.
            offset = max(content.find(prefix, max(position, end)), position)
            seconds = (packet.duration or 0) * float(packet.time_base or 0)
            yield position, offset, packet.size, seconds, int.from_bytes(prefix[:3])
            end = offset + packet.size


def _find_valid_packets(packets: NDArray[Any]) -> NDArray[np.bool_]:
    """Noise has false sync words, but not the same two header bytes three times in a row."""
    is_repeat = np.diff(packets["header"] >> 8) == 0
    is_repeat = ndimage.binary_opening(is_repeat, [1, 1]) if len(is_repeat) > 1 else is_repeat
    is_in_run = np.append(is_repeat, False) | np.append(False, is_repeat)
    return np.asarray(is_in_run & (packets["size"] <= _MAX_FRAME_BYTES))


def _is_last_frame_partial(packets: NDArray[Any]) -> bool:
    """The first three bytes of an MPEG audio frame determine its size."""
    sizes = packets["size"][packets["header"] == packets["header"][-1]]
    return bool(sizes[-1] < np.median(sizes))
