"""One sitting: simultaneous tracks, decoded as a stream."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.audio.sources import AudioStream, Source
from courtscribe.audio.stream_decoder import StreamDecoder
from courtscribe.transcript.sittings import SittingRecord


@dataclass(frozen=True)
class Sitting:
    """Every channel of every stream of `sources` is a row, whose track is in `record.tracks`."""

    record: SittingRecord
    sources: tuple[Source, ...]

    @property
    def files(self) -> list[Path]:
        return [file for source in self.sources for file in source.files]

    @cached_property
    def _rows_by_stream(self) -> list[tuple[AudioStream, range]]:
        streams, first_row = [], 0
        for stream in chain.from_iterable(source.streams for source in self.sources):
            streams.append((stream, range(first_row, first_row + stream.channels)))
            first_row += stream.channels
        return streams

    def describe_tracks(self) -> dict[int, str]:
        """Each track's file name, stream and channel."""
        return {
            self.record.tracks[row]: stream.name + f", channel {channel}" * (stream.channels > 1)
            for stream, rows in self._rows_by_stream
            for channel, row in enumerate(rows, 1)
        }

    def read_blocks(
        self,
        seconds: float,
        offsets: Mapping[int, float],
        notes: list[str],
        idle_timeout: float | None,
    ) -> Iterator[Samples]:
        """Yield (rows, samples) blocks. `offsets` maps a track to a further delay in seconds."""
        block_size, record = round(seconds * SAMPLE_RATE), self.record
        decoders = [
            (StreamDecoder(stream, notes, record.start, idle_timeout).decode_chunks(), rows)
            for stream, rows in self._rows_by_stream
        ]
        queues = [
            [np.zeros(round((offset + offsets.get(track, 0)) * SAMPLE_RATE), np.float32)]
            for track, offset in zip(record.tracks, record.offsets, strict=True)
        ]
        while True:
            for decoder, rows in decoders:
                buffered_count = min(sum(map(len, queues[row])) for row in rows)
                while buffered_count < block_size and (chunk := next(decoder, None)) is not None:
                    buffered_count += chunk.shape[1]
                    for row, channel in zip(rows, chunk, strict=True):
                        queues[row].append(channel)
            tracks = [np.concatenate(queue) for queue in queues]
            block = np.zeros((len(tracks), min(block_size, max(map(len, tracks)))), np.float32)
            if not block.size:
                return
            for block_row, track in zip(block, tracks, strict=True):
                block_row[: len(track)] = track[:block_size]
            queues = [[track[block_size:].copy()] for track in tracks]
            yield block

    def add_excerpt(self, outputs: Mapping[int, Samples], start: float) -> None:
        """Add each track's audio from `start`, on the day's timeline, to its array in `outputs`."""
        tracks, sample_count = self.record.tracks, min(map(len, outputs.values()), default=0)
        for stream, rows in self._rows_by_stream:
            stream_time = start - self.record.start - self.record.offsets[rows[0]]
            position = round(max(-stream_time, 0) * SAMPLE_RATE)
            channels = [(c, tracks[row]) for c, row in enumerate(rows) if tracks[row] in outputs]
            chunks = StreamDecoder(stream).decode_chunks(max(stream_time, 0))
            while (
                channels and position < sample_count and (chunk := next(chunks, None)) is not None
            ):
                chunk = chunk[:, : sample_count - position]
                for channel, track in channels:
                    outputs[track][position : position + chunk.shape[1]] += chunk[channel]
                position += chunk.shape[1]
