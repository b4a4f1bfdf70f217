"""The diarization stage: a greedy draft of each segment tells the diarizer where its words are."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, tee

import numpy as np

from courtscribe.asr.encoding import EncodedWindow, encode_windows
from courtscribe.asr.engine import Engine
from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.journal import Journal
from courtscribe.asr.packing import pack_segments, shift_words
from courtscribe.audio.segments import Segment
from courtscribe.diarization.diarizer import Diarizer
from courtscribe.diarization.words import DraftSegment


def split_at_speaker_changes(
    windows: Iterable[EncodedWindow], granite: Engine, diarizer: Diarizer, is_live: bool
) -> Iterator[EncodedWindow]:
    """The last of each window's encodings must be `granite`'s."""
    assert isinstance(granite, GraniteEngine)
    drafted = (replace(window, drafts=_draft_window(window, granite)) for window in windows)
    ahead, behind = tee(drafted)
    parts_by_segment = diarizer.split_segments(
        (draft for window in ahead for draft in window.drafts), is_live
    )
    for window in behind:
        window_parts = islice(parts_by_segment, len(window.placements))
        placements = [
            (part, offset + part.start - segment.start)
            for (segment, offset), parts in zip(window.placements, window_parts, strict=True)
            for part in parts
        ]
        yield replace(window, placements=placements)


def draft_segments(segments: Iterable[Segment], granite: GraniteEngine) -> Iterator[DraftSegment]:
    """The greedy words and voice features of `segments`, for a caller that needs no search."""
    for window in encode_windows(
        pack_segments(segments, granite.traits), [granite], Journal(), None
    ):
        yield from _draft_window(window, granite)


def _draft_window(window: EncodedWindow, granite: GraniteEngine) -> list[DraftSegment]:
    if window.saved:
        pairs = zip(window.saved.drafts, window.window.segments, strict=True)
        return [stored.restore(segment) for stored, segment in pairs]
    drafts = []
    for segment, offset in window.placements:
        span = (window.encodings[-1], offset, offset + segment.seconds)
        words = shift_words(granite.decode_greedily(*span), segment, offset)
        features = granite.get_voice_features(*span).astype(np.float16)
        drafts.append(DraftSegment(segment, words, features))
    return drafts
