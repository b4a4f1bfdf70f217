"""Comparing the length in a WAV file's header with the length of the file, and correcting it."""

import io
import re
import struct
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

_SIZE_MODULUS = 2**32
# Programs that write to a pipe put one of these in the header, for "until the end of the file".
_UNKNOWN_SIZES = (2**32 - 1, 2**31 - 1, 0x7FFFF000)
_CHUNK_ID = re.compile(rb"[A-Za-z_][\w ]{3}")
TAG_PREFIXES = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_MAX_CHUNK_COUNT = 1000
_TOLERANCE_SECONDS = 0.05


class WavLengths(NamedTuple):
    declared_seconds: float | None
    """None if the header leaves the length open."""
    actual_seconds: float
    data_range: range
    """The bytes of the file that hold audio."""

    @property
    def is_stale(self) -> bool:
        """Whether the audio continues past the declared length."""
        declared = self.declared_seconds
        return declared is not None and self.actual_seconds > declared + _TOLERANCE_SECONDS

    @property
    def is_reliable(self) -> bool:
        return self.declared_seconds is not None and not self.is_stale


class CorrectedWavFile(io.RawIOBase):
    """`file` as RF64, with the length of `data_range` in its header. The file is not changed.

    FFmpeg's `ignore_length` would search the audio past the declared length for chunks, which
    takes minutes in a long silence, and would decode any real chunks there as audio.
    """

    def __init__(self, file: io.BufferedReader, data_range: range) -> None:
        # The chunks from the file's format tag to its data chunk's size field.
        chunks = file.read(data_range.start - 4)[12:] + b"\xff" * 4
        riff_size = 40 + len(chunks) + len(data_range)
        sizes = struct.pack("<IQQQI", 28, riff_size, len(data_range), 0, 0)
        self._header = b"RF64\xff\xff\xff\xffWAVEds64" + sizes + chunks
        self._file, self._data_range, self._position = file, data_range, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        size = len(self._header) + len(self._data_range)
        self._position = offset + (0, self._position, size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not (content := self._header[self._position : self._position + len(buffer)]):
            remaining = self._data_range[self._position - len(self._header) :]
            self._file.seek(remaining.start)
            content = self._file.read(min(len(buffer), len(remaining)))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def read_wav_lengths(path: Path) -> WavLengths | None:
    """None unless `path` is a RIFF, RF64 or BW64 file with format and data chunks."""
    file_size = path.stat().st_size
    with path.open("rb") as file:
        if not re.fullmatch(rb"(RIFF|RF64|BW64)....WAVE", file.read(12), re.S):
            return None
        byte_rate, long_size = 0, None
        for _ in range(_MAX_CHUNK_COUNT):
            start = file.tell() + 8
            chunk_id, size, field = struct.unpack("<4sI8xQ", file.read(24).ljust(24, b"\0"))
            if chunk_id == b"data" and byte_rate:
                declared = size if long_size is None else long_size
                if declared in _UNKNOWN_SIZES:
                    return WavLengths(
                        None, (file_size - start) / byte_rate, range(start, file_size)
                    )
                actual = _find_data_size(file, start, declared, file_size)
                return WavLengths(
                    declared / byte_rate, actual / byte_rate, range(start, start + actual)
                )
            if chunk_id == b"fmt ":
                byte_rate = field % _SIZE_MODULUS
            elif chunk_id == b"ds64":
                long_size = field
            file.seek(start + size + size % 2)
    return None


def _find_data_size(file: BinaryIO, start: int, declared_size: int, file_size: int) -> int:
    """The size field is right modulo 4 GB if only metadata follows the audio that it covers."""
    for size in range(declared_size, file_size - start + 1, _SIZE_MODULUS):
        if any(_is_metadata(file, start + size + pad, file_size) for pad in {0, size % 2}):
            return size
    return file_size - start


def _is_metadata(file: BinaryIO, position: int, file_size: int) -> bool:
    """Whether the bytes from `position` on are whole chunks, or a tag."""
    for _ in range(_MAX_CHUNK_COUNT):
        file.seek(position)
        header = file.read(8)
        if len(header) < 8 or header.startswith(TAG_PREFIXES):
            return True
        size = int.from_bytes(header[4:], "little")
        if not _CHUNK_ID.fullmatch(header[:4]) or position + 8 + size > file_size:
            return False
        position += 8 + size + size % 2
    return False
