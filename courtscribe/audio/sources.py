"""Finding the audio streams in recorders' files, and joining the files that a recorder split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from pathlib import Path

import av
from rapidfuzz import fuzz

from courtscribe.audio import start_times
from courtscribe.audio.containers import EXPORT_ADVICE, open_audio
from courtscribe.audio.file_kinds import list_audio_files as list_audio_files
from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits

_MAX_SPLIT_GAP_SECONDS = 0.05
# A shorter gap between two .trm files is a missing piece, and a longer one is a recess.
_MIN_RECESS_SECONDS = 15 * 60


@dataclass(frozen=True)
class AudioStream:
    parts: tuple[tuple[Path, float], ...]
    """(file, start time in seconds) pairs."""
    index: int
    """The index among each file's audio streams."""
    channels: int
    seconds: float
    """The duration in the file headers; 0 if they have none."""

    @property
    def name(self) -> str:
        return self.parts[0][0].name + f", stream {self.index + 1}" * (self.index > 0)


@dataclass(frozen=True)
class Source:
    """One file, or the pieces into which a recorder split one continuous recording."""

    streams: tuple[AudioStream, ...]
    start_time: datetime | None = None
    """The local time of its first sample."""
    timecode: float | None = None
    """Its start in seconds on the recorder's own clock, which is exact between its files."""
    creation_time: datetime | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path, _ in self.streams[0].parts]

    @property
    def path(self) -> Path:
        return self.files[0]

    @property
    def seconds(self) -> float:
        return max(stream.seconds for stream in self.streams)

    @property
    def channels(self) -> tuple[int, ...]:
        """The channel count of each stream."""
        return tuple(stream.channels for stream in self.streams)

    @property
    def clock_seconds(self) -> float | None:
        """`start_time`, in seconds from midnight."""
        if self.start_time is None:
            return None
        return (self.start_time - datetime.combine(self.start_time, time())).total_seconds()

    @property
    def is_trm(self) -> bool:
        return self.path.suffix.lower() == ".trm"


def find_sources(files: Sequence[Path], splits_at_recesses: bool = False) -> list[Source]:
    """In the order of each source's first file in `files`."""
    probed = list(map(_probe_file, files))
    trm_pieces = [source for source in probed if source.is_trm]
    sources = [
        *_join_split_files([source for source in probed if not source.is_trm]),
        *(_join_trm_files(trm_pieces, splits_at_recesses) if trm_pieces[1:] else trm_pieces),
    ]
    for source in sources:
        limits.require_within_limit(source.path, source.seconds / 3600, limits.MAX_HOURS, "hours")
    return sorted(sources, key=lambda source: min(map(files.index, source.files)))


def _join_split_files(sources: list[Source]) -> list[Source]:
    """A recorder starts a new BWF file at its size limit, with no sample lost."""
    joined: list[Source] = []
    for source in sorted(sources, key=lambda source: source.timecode or 0):
        predecessors = [
            earlier
            for earlier in joined
            if source.timecode
            and earlier.timecode
            and earlier.channels == source.channels
            and abs(earlier.timecode + earlier.seconds - source.timecode) < _MAX_SPLIT_GAP_SECONDS
        ]
        if predecessors:
            earlier = max(predecessors, key=lambda s: fuzz.ratio(s.path.name, source.path.name))
            joined[joined.index(earlier)] = _append_source(earlier, source)
        else:
            joined.append(source)
    return joined


def _join_trm_files(pieces: list[Source], splits_at_recesses: bool) -> list[Source]:
    courtrooms = {start_times.parse_trm_name(piece.path).courtroom for piece in pieces}
    if len(courtrooms) > 1:
        raise CourtscribeError(
            f"The .trm files are from {' and '.join(sorted(courtrooms))}. "
            "Pass the files of one courtroom."
        )
    piece_by_timecode = {piece.timecode or 0: piece for piece in pieces}
    first_timecode, *later_timecodes = sorted(piece_by_timecode)
    joined = [first := piece_by_timecode[first_timecode]]
    for timecode in later_timecodes:
        last, piece = joined[-1], piece_by_timecode[timecode]
        gap_seconds = timecode - (last.timecode or 0) - last.seconds
        if splits_at_recesses and gap_seconds > _MIN_RECESS_SECONDS:
            elapsed = timedelta(seconds=timecode - first_timecode)
            joined.append(
                replace(piece, start_time=first.start_time and first.start_time + elapsed)
            )
        elif piece.channels != last.channels:
            raise CourtscribeError(
                f"{piece.path} and {last.path.name} have different channel counts. "
                "Transcribe them separately."
            )
        else:
            joined[-1] = _append_source(last, piece)
    return joined


def _append_source(source: Source, piece: Source) -> Source:
    start = (piece.timecode or 0) - (source.timecode or 0)
    streams = (
        replace(stream, parts=(*stream.parts, (piece.path, start)), seconds=start + last.seconds)
        for stream, last in zip(source.streams, piece.streams, strict=True)
    )
    return replace(source, streams=tuple(streams))


def _probe_file(path: Path) -> Source:
    with open_audio(path) as container:
        seconds, metadata = (container.duration or 0) / av.time_base, dict(container.metadata)
        codecs = [stream.codec_context for stream in container.streams.audio]
        channels = [codec.layout.nb_channels if codec else 0 for codec in codecs]
        if not channels or not all(channels):
            raise CourtscribeError(f"{path} has no decodable audio. {EXPORT_ADVICE}")
        timecode = start_times.read_bwf_timecode(metadata, codecs[0].sample_rate or 1)
    start_time = start_times.read_bwf_start(metadata, timecode)
    if start_times.has_trm_name(path):
        _, timecode, start_time = start_times.parse_trm_name(path)
    streams = tuple(
        AudioStream(((path, 0.0),), index, channel_count, seconds)
        for index, channel_count in enumerate(channels)
    )
    return Source(streams, start_time, timecode, start_times.read_creation_time(metadata))
