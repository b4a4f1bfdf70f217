"""A journal of each decoded window's words, so that a killed run need not decode them again.

A resumed run replays the words through the same code, which rebuilds the monitor and the caches.
"""

import copy
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from courtscribe.asr.packing import Window
from courtscribe.audio.segments import Segment
from courtscribe.diarization.words import DraftSegment
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.append_log import AppendLog
from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.tokens import Word

VERSION = 2


class StoredDraft(Struct, frozen=True):
    words: list[Word]
    features: bytes
    width: int

    def restore(self, segment: Segment) -> DraftSegment:
        features = np.frombuffer(self.features, np.float16).reshape(-1, self.width)
        return DraftSegment(segment, self.words, features)


class JournalEntry(Struct, frozen=True):
    window: str
    words: list[list[Word]]
    drafts: list[StoredDraft] = []


class Journal:
    """`input_digest` covers all inputs that affect the words. A mismatch discards the file."""

    def __init__(self, path: Path | None = None, input_digest: str = "") -> None:
        self._log = AppendLog(path, VERSION) if path else None
        self._entries: dict[str, JournalEntry] = {}
        self._pass_name = "first"
        if self._log:
            try:
                header, *rows = self._log.read() or [{}]
            except CourtscribeError:
                # Another version's journal only saved time, as its words may now differ.
                header, rows = {}, []
            if header.get("inputs") == input_digest:
                fix = "Delete it, and run this again."
                entries = (validate_value(row, JournalEntry, path, fix) for row in rows)
                self._entries = {entry.window: entry for entry in entries}
            else:
                self._log.path.unlink(missing_ok=True)
                self._log.append({"inputs": input_digest})

    def select_pass(self, pass_name: str) -> "Journal":
        """A view of the same file for another decoding pass, whose windows may coincide."""
        view = copy.copy(self)
        view._pass_name = pass_name
        return view

    def find_entry(self, window: Window) -> JournalEntry | None:
        return self._entries.get(self._format_key(window))

    def add_entry(
        self, window: Window, words: list[list[Word]], drafts: Sequence[DraftSegment]
    ) -> None:
        if self._log:
            stored_drafts = [
                StoredDraft(draft.words, draft.features.tobytes(), draft.features.shape[1])
                for draft in drafts
            ]
            entry = JournalEntry(self._format_key(window), words, stored_drafts)
            self._log.append(msgspec.to_builtins(entry))

    def _format_key(self, window: Window) -> str:
        spans = (f"{s.track}:{s.start:.2f}-{s.end:.2f}" for s in window.segments)
        return " ".join([self._pass_name, *spans])
