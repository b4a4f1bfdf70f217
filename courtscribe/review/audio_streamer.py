"""A day's audio as one mono WAV file, generated on demand for each requested byte range."""

import struct
from itertools import groupby

import numpy as np

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.recording import Recording
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.speakers import Speakers

_HEADER_BYTES = 44
# Delay of each track in the mix relative to the previous one, so that a duplicate track with
# inverted polarity does not cancel its original.
_TRACK_DELAY_SAMPLES = 8


class AudioStreamer:
    def __init__(self, recording: Recording, speakers: Speakers | None, min_seconds: float) -> None:
        self._recording = recording
        self._offsets = ChannelMap(speakers, recording.track_count).offsets
        self.track_count = recording.track_count
        self.seconds = max(recording.seconds + max(self._offsets.values(), default=0), min_seconds)
        self.byte_count = _HEADER_BYTES + 2 * round(self.seconds * SAMPLE_RATE)

    def read_bytes(self, track: int, start: int, stop: int) -> bytes:
        """Return bytes `start:stop` of the WAV file for `track` (from 1), or 0 for the mix."""
        if not 0 <= track <= self.track_count:
            raise CourtscribeError(
                f"Track {track} does not exist. Request 1 to {self.track_count}, or 0 for the mix."
            )
        first_sample = max(start - _HEADER_BYTES, 0) // 2
        samples = self._mix_tracks(
            track, first_sample, max(stop - _HEADER_BYTES + 1, 2) // 2 - first_sample
        )
        header = struct.pack(
            "<4sI4s4sIHHIIHH4sI", b"RIFF", self.byte_count - 8, b"WAVE", b"fmt ", 16, 1, 1,
            SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16, b"data", self.byte_count - _HEADER_BYTES,
        )  # fmt: skip
        body: bytes = (np.tanh(samples) * 32767).astype("<i2").tobytes()
        return (header[start:] + body[max(start - _HEADER_BYTES, 0) % 2 :])[: stop - start]

    def _mix_tracks(self, track: int, first_sample: int, sample_count: int) -> np.ndarray:
        mixed, padding = np.zeros(sample_count, np.float32), _TRACK_DELAY_SAMPLES * self.track_count
        selected_tracks = [track] if track else range(1, self.track_count + 1)
        for offset, group in groupby(
            selected_tracks, lambda number: self._offsets.get(number, 0.0)
        ):
            tracks = list(group)
            rows = self._recording.read_excerpt(
                tracks, (first_sample - padding) / SAMPLE_RATE - offset, sample_count + padding
            )
            for number, row in zip(tracks, rows, strict=True):
                delay = _TRACK_DELAY_SAMPLES * (0 if track else number - 1)
                mixed += row[padding - delay :][:sample_count]
        return mixed
