"""The encoding stage: the engines' encoders run ahead of the search, in other threads."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import batched, islice
from pathlib import Path

import torch
from torch import Tensor

from courtscribe.asr.caching import encode_with_cache
from courtscribe.asr.engine import Engine
from courtscribe.asr.journal import Journal, JournalEntry
from courtscribe.asr.packing import Window
from courtscribe.audio.segments import Segment
from courtscribe.diarization.words import DraftSegment
from courtscribe.inference.threads import WORKER_COUNT, create_encoder_pool


@dataclass(frozen=True)
class EncodedWindow:
    window: Window
    encodings: tuple[Tensor, ...]
    """One for each engine. Empty if `saved` makes them unnecessary."""
    saved: JournalEntry | None
    placements: Sequence[tuple[Segment, float]]
    """Each segment, or each speaker's part of one, with its offset in the window in seconds."""
    drafts: Sequence[DraftSegment] = ()


def encode_windows(
    windows: Iterator[Window], engines: Sequence[Engine], journal: Journal, cache: Path | None
) -> Iterator[EncodedWindow]:
    batch_size = min(engine.batch_size for engine in engines)
    worker_count = WORKER_COUNT if batch_size == 1 else 1
    pool = create_encoder_pool(worker_count)
    pending: deque[tuple[tuple[Window, ...], list[Future[list[Tensor]]]]] = deque()
    batches = batched(windows, batch_size)
    try:
        while True:
            for batch in islice(batches, worker_count + 1 - len(pending)):
                # A GPU's rounding depends on the batch, so a resumed run encodes whole batches.
                needed_engines = () if all(map(journal.find_entry, batch)) else engines
                pending.append(
                    (batch, [pool.submit(_encode, e, batch, cache) for e in needed_engines])
                )
            if not pending:
                return
            batch, futures = pending.popleft()
            for window, *encodings in zip(batch, *(f.result() for f in futures), strict=True):
                placements = list(zip(window.segments, window.offsets, strict=False))
                yield EncodedWindow(
                    window, tuple(encodings), journal.find_entry(window), placements
                )
    finally:
        pool.shutdown(cancel_futures=True)


def _encode(engine: Engine, windows: Sequence[Window], cache: Path | None) -> list[Tensor]:
    encode = partial(encode_with_cache, engine, cache) if cache else engine.encode
    if not engine.traits.encodes_segments_apart:
        return encode([torch.cat(window.list_samples()) for window in windows])
    encodings = iter(encode([samples for window in windows for samples in window.list_samples()]))
    return [torch.cat(list(islice(encodings, len(window.segments)))) for window in windows]
