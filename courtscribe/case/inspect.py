"""Summarising a recording's tracks and voices, so that the user can name the speakers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.speaker_changes import draft_segments
from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.recording import AudioInput, open_recording
from courtscribe.audio.segments import BLOCK_SECONDS, BlockSegmenter
from courtscribe.diarization.diarizer import Diarizer
from courtscribe.diarization.draft_turns import build_draft_turns
from courtscribe.inference.threads import limit_torch_threads
from courtscribe.runtime.files import write_csv
from courtscribe.runtime.progress import create_progress_bar
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.model import Role, Speaker, Turn
from courtscribe.transcript.speakers import format_numbered_speaker

_PREVIEW_WORD_COUNT = 14
_MIN_PREVIEW_WORD_COUNT = 6


@dataclass(frozen=True)
class VoiceSummary:
    speaker: Speaker
    speech_seconds: float
    first_words: str
    """The time and the words of an early turn, in the form that `find_quotation` reads."""


@dataclass(frozen=True)
class TrackSummary:
    track: int
    source: str
    peak: float
    """The peak level in dBFS."""
    is_duplicate: bool
    voices: tuple[VoiceSummary, ...]


def inspect_recording(
    audio: AudioInput, minutes: int = 30, speaker_count: int | None = None
) -> tuple[list[TrackSummary], list[str]]:
    """Return a summary of each track's first `minutes`, and warnings about damaged audio."""
    recording = open_recording(audio)
    block_segmenter, peaks = BlockSegmenter(recording.track_count), np.zeros(recording.track_count)
    diarizer = Diarizer(ChannelMap(None, recording.track_count), speaker_count=speaker_count)
    turns: list[Turn] = []
    with create_progress_bar("Listening", min(recording.seconds, minutes * 60)) as bar:

        def measure_block(block: np.ndarray) -> np.ndarray:
            np.maximum(peaks, np.abs(block).max(1), out=peaks)
            bar.update(min(BLOCK_SECONDS, bar.total - bar.n) if bar.total else 0)
            return block

        blocks = islice(
            recording.read_blocks(BLOCK_SECONDS), math.ceil(minutes * 60 / BLOCK_SECONDS)
        )
        segments = block_segmenter.segment_blocks(map(measure_block, blocks))
        if first_segment := next(segments, None):
            with limit_torch_threads():
                drafts = draft_segments(chain([first_segment], segments), GraniteEngine())
                turns = build_draft_turns(drafts, diarizer)
    summaries = [
        TrackSummary(
            track,
            source,
            20 * math.log10(peaks[track - 1]) if peaks[track - 1] else -math.inf,
            track in block_segmenter.duplicate_tracks,
            tuple(_summarise_voices([turn for turn in turns if turn.track == track])),
        )
        for track, source in enumerate(recording.track_sources, 1)
    ]
    return summaries, list(dict.fromkeys(recording.notes))


def _summarise_voices(turns: Sequence[Turn]) -> Iterator[VoiceSummary]:
    turns_by_speaker = defaultdict(list)
    for turn in turns:
        turns_by_speaker[turn.person].append(turn)
    for speaker, own_turns in turns_by_speaker.items():
        # The sample identifies the voice later, so it must be long enough and certainly theirs.
        sample = max(
            own_turns,
            key=lambda t: (min(len(t.words), _MIN_PREVIEW_WORD_COUNT), not t.speaker_alternative),
        )
        words = " ".join(word.text for word in sample.words[:_PREVIEW_WORD_COUNT])
        seconds = sum((turn.end or 0) - (turn.start or 0) for turn in own_turns)
        yield VoiceSummary(speaker, seconds, f"{format_timecode(sample.words[0].start)} {words}")


def write_speakers_template(summaries: Sequence[TrackSummary], path: Path) -> None:
    rows: list[tuple[object, ...]] = [("track", "speaker", "role", "from", "first words")]
    for summary in summaries:
        track = summary.track
        rows += (
            (track, v.speaker.label, v.speaker.role, "", v.first_words) for v in summary.voices
        )
        if not (summary.voices or summary.is_duplicate):
            rows.append((track, format_numbered_speaker(track), Role.OTHER, "", ""))
    write_csv(path, rows)
