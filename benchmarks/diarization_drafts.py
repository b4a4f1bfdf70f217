"""Granite's drafts of benchmark recordings, cached so that a second run takes seconds."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from recordings import read_tracks

from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.speaker_changes import draft_segments
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.segments import BLOCK_SECONDS, BlockSegmenter, Segment
from courtscribe.diarization.embedding import EMBEDDER_NAME
from courtscribe.diarization.words import DraftSegment
from courtscribe.inference.threads import limit_torch_threads
from courtscribe.transcript.tokens import Word

_load_granite = cache(GraniteEngine)


def load_drafts(
    name: str, paths: Sequence[Path], groups: Sequence[Sequence[int]], work_directory: Path
) -> list[DraftSegment]:
    """Each of `groups` lists the 0-based tracks of `paths` that are summed into one track."""
    cache_path = work_directory / EMBEDDER_NAME / f"{name}.npz"
    if not cache_path.exists():
        tracks = read_tracks(list(paths))
        mixed = np.stack([tracks[list(group)].sum(0) for group in groups])
        block_length = BLOCK_SECONDS * SAMPLE_RATE
        blocks = np.split(mixed, range(block_length, mixed.shape[1], block_length), 1)
        with limit_torch_threads():
            segments = BlockSegmenter(len(mixed)).segment_blocks(blocks)
            _save_drafts(list(draft_segments(segments, _load_granite())), cache_path)
    with np.load(cache_path) as file:
        rows = msgspec.json.decode(file["rows"].item(), type=list[tuple[int, float, list[Word]]])
        drafts = []
        for index, (track, start, words) in enumerate(rows):
            *arrays, features = (file[f"arr_{4 * index + offset}"] for offset in range(4))
            drafts.append(DraftSegment(Segment(track, start, *arrays), words, features))
    return drafts


def _save_drafts(drafts: Sequence[DraftSegment], path: Path) -> None:
    rows = [(draft.segment.track, draft.segment.start, draft.words) for draft in drafts]
    arrays = [
        array
        for d in drafts
        for array in (
            d.segment.samples,
            d.segment.speech_activity,
            d.segment.overlap_mask,
            d.features,
        )
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, *arrays, rows=msgspec.json.encode(rows, enc_hook=float).decode())
