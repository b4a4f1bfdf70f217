"""Splitting a recording into segments, using its channel map."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.recording import AudioInput, open_recording
from courtscribe.audio.segments import BLOCK_SECONDS, BlockSegmenter, Segment
from courtscribe.audio.sittings.sitting import Sitting
from courtscribe.runtime.prefetch import prefetch_items
from courtscribe.transcript.speakers import Speakers

_PREFETCH_SEGMENT_COUNT = 48
_LIVE_BLOCK_SECONDS = 10
_LIVE_MAX_PENDING_SECONDS = 24


class Segmenter:
    """Validates the files on construction, and decodes them as the segments are consumed."""

    def __init__(
        self,
        audio: AudioInput,
        speakers: Speakers | None = None,
        idle_timeout: float | None = None,
    ) -> None:
        self.recording = open_recording(audio, speakers, idle_timeout)
        self.channel_map = ChannelMap(speakers, self.recording.track_count)
        self._duplicate_tracks: dict[str, list[int]] = {}
        self._cached_segments: list[Segment] | None = None

    def iter_segments(self) -> Iterable[Segment]:
        """Decoding starts immediately, in a background thread."""
        return (
            self._cached_segments
            if self._cached_segments is not None
            else prefetch_items(self._stream_segments(), _PREFETCH_SEGMENT_COUNT)
        )

    def iter_live_segments(self) -> Iterator[list[Segment]]:
        """For each block of a growing recording, yield the segments that the block completes."""
        (sitting,) = self.recording.sittings
        track_count = len(sitting.record.tracks)
        block_segmenter = BlockSegmenter(track_count)
        blocks = self._read_blocks(sitting, _LIVE_BLOCK_SECONDS)
        trailing_silence = np.zeros((track_count, SAMPLE_RATE), np.float32)
        for block in chain(blocks, [trailing_silence]):
            segments = block_segmenter.process_block(
                block, block is trailing_silence, _LIVE_MAX_PENDING_SECONDS
            )
            yield list(self._map_to_timeline(sitting, segments))
        self._record_duplicates(sitting, block_segmenter)

    def cache_segments(self) -> "Segmenter":
        """Cache the segments in memory, for experiments that transcribe a recording repeatedly."""
        self._cached_segments = list(self._stream_segments())
        return self

    def collect_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.recording.notes))
        for name, tracks in self._duplicate_tracks.items():
            location = f" of {name}" * (len(self.recording.sittings) > 1)
            notes += (f"track {t}{location} only repeats others and was left out" for t in tracks)
        return notes

    def _stream_segments(self) -> Iterable[Segment]:
        """Each sitting is segmented alone, since gains and microphone positions may change."""
        for index, sitting in enumerate(self.recording.sittings):
            if index not in self.recording.skipped_sittings:
                block_segmenter = BlockSegmenter(len(sitting.record.tracks))
                segments = block_segmenter.segment_blocks(self._read_blocks(sitting, BLOCK_SECONDS))
                yield from self._map_to_timeline(sitting, segments)
                self._record_duplicates(sitting, block_segmenter)

    def _read_blocks(self, sitting: Sitting, seconds: float) -> Iterator[Samples]:
        return self.recording.read_sitting_blocks(sitting, seconds, self.channel_map.offsets)

    def _map_to_timeline(self, sitting: Sitting, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Give `segments` the day's track numbers and times."""
        record = sitting.record
        return self.channel_map.split_at_changes(
            replace(each, track=record.tracks[each.track - 1], start=record.start + each.start)
            for each in segments
        )

    def _record_duplicates(self, sitting: Sitting, block_segmenter: BlockSegmenter) -> None:
        self._duplicate_tracks[sitting.record.name] = [
            sitting.record.tracks[row - 1] for row in block_segmenter.duplicate_tracks
        ]
