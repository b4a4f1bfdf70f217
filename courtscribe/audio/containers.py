"""Opening a file with FFmpeg, and reading its packets past any damage."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from courtscribe.audio.wav_header import CorrectedWavFile, read_wav_lengths
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import require_file
from courtscribe.runtime.growing_file import GrowingFile

EXPORT_ADVICE = "Export it as WAV, with every channel, from the recorder's own player."
# FFmpeg opens some of these, and decodes them as noise.
_PROPRIETARY_FORMATS = {".dcr": "Liberty", ".dss": "dictation", ".ds2": "dictation"}
# MP4, WAV, AIFF, FLAC, Ogg, MP3, Matroska and ASF.
_KNOWN_SIGNATURE = re.compile(rb"....ftyp|RIFF|RF64|FORM|fLaC|OggS|ID3|\x1aE\xdf\xa3|0&\xb2u", re.S)
_MAX_CONSECUTIVE_ERRORS = 1000


@contextmanager
def open_audio(path: Path, idle_timeout: float | None = None) -> Iterator[InputContainer]:
    """With `idle_timeout`, read the file as it grows, and ignore the length in its header."""
    require_file(path)
    if format_name := _PROPRIETARY_FORMATS.get(path.suffix.lower()):
        raise CourtscribeError(f"{path} is in a proprietary {format_name} format. {EXPORT_ADVICE}")
    # A playlist could otherwise make FFmpeg open a connection.
    options = {"protocol_whitelist": "file"}
    with ExitStack() as stack:
        source: Any = f"file:{path.resolve()}"
        if idle_timeout is not None:
            source = GrowingFile(stack.enter_context(path.open("rb")), idle_timeout)
            options |= {"ignore_length": "1", "analyzeduration": "500000"}
        elif (lengths := read_wav_lengths(path)) and not lengths.is_reliable:
            source = CorrectedWavFile(stack.enter_context(path.open("rb")), lengths.data_range)
        try:
            container = av.open(source, "r", options=options)
        except av.FFmpegError as error:
            raise CourtscribeError(_describe_unreadable_file(path)) from error
        yield stack.enter_context(container)


def read_packets(
    container: InputContainer, stream_index: int | None
) -> Iterator["av.Packet[Any] | None"]:
    """The packets of one audio stream or, if `stream_index` is None, of all of them.

    Yields None where the demuxer fails. It has consumed the damaged bytes, and can continue.
    """
    streams = container.streams.audio
    error_count = 0
    while error_count < _MAX_CONSECUTIVE_ERRORS:
        try:
            for packet in container.demux(
                streams if stream_index is None else streams[stream_index]
            ):
                error_count = 0
                yield packet
            return
        except av.FFmpegError:
            error_count += 1
            yield None


def _describe_unreadable_file(path: Path) -> str:
    with path.open("rb") as file:
        if not _KNOWN_SIGNATURE.match(file.read(8)):
            return f"{path} cannot be decoded as audio. {EXPORT_ADVICE}"
    return (
        f"{path} is damaged or incomplete, and none of its audio can be reached. Copy it again "
        "from the recorder, or repair it with the recorder's own software."
    )
