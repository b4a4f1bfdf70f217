"""What each exported file held, and the conflicts that merging a person's changes left."""

import hashlib
from dataclasses import replace

import msgspec
from msgspec import Struct

from courtscribe.case.storage.database import Database
from courtscribe.case.storage.encoding import (
    decode_transcript,
    decode_value,
    encode_transcript,
    encode_value,
)
from courtscribe.case.storage.merge import Hunk
from courtscribe.case.storage.stored_day import Revision
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import Transcript

_MAX_BASELINES = 2000


class Baseline(Struct, frozen=True):
    """All that is needed to write the file again."""

    revision: Revision
    redaction_numbers: tuple[int, ...]
    style: Style
    session: str
    sealed_ids: tuple[int, ...] = ()
    """For a certified text: its sealed tokens, and those that an erratum replaced with one."""

    def get_writer_style(self) -> Style:
        """`style`, with the ID by which a file that is changed and saved leads back here."""
        export_id = hashlib.sha256(repr(self).encode())
        return replace(self.style, export_id=export_id.hexdigest()[:16])


class Conflict(Struct, frozen=True):
    file_name: str
    hunk: Hunk


class BaselineStore:
    def __init__(self, database: Database, day_id: str) -> None:
        self._database, self._day_id = database, day_id

    def add_baseline(self, digest: str, baseline: Baseline | None, is_generated: bool) -> None:
        """A file that is not `is_generated` is a person's, whose changes are now merged."""
        statement = "INSERT INTO baselines VALUES (?, ?, ?, ?)"
        encoded = baseline and msgspec.json.encode(baseline)
        self._database.execute(statement, self._day_id, digest, is_generated, encoded)

    def is_known(self, digest: str) -> bool:
        statement = "SELECT 1 FROM baselines WHERE day_id = ? AND digest = ?"
        return bool(self._database.query_value(statement, self._day_id, digest))

    def is_generated(self, digest: str) -> bool:
        statement = "SELECT 1 FROM baselines WHERE day_id = ? AND digest = ? AND is_generated"
        return bool(self._database.query_value(statement, self._day_id, digest))

    def find_baseline(self, digest: str) -> Baseline | None:
        statement = (
            "SELECT baseline FROM baselines WHERE day_id = ? AND digest = ? "
            "AND baseline IS NOT NULL ORDER BY rowid DESC"
        )
        stored = self._database.query_value(statement, self._day_id, digest)
        return msgspec.json.decode(stored, type=Baseline) if stored else None

    def remove_baselines(self, digest: str) -> None:
        statement = "DELETE FROM baselines WHERE day_id = ? AND digest = ?"
        self._database.execute(statement, self._day_id, digest)

    def find_last_baseline(self) -> Baseline | None:
        return next(iter(self.list_baselines(1)), None)

    def list_baselines(self, limit: int = _MAX_BASELINES) -> list[Baseline]:
        """The latest first, each once."""
        statement = (
            "SELECT baseline FROM baselines WHERE day_id = ? AND baseline IS NOT NULL "
            "GROUP BY baseline ORDER BY max(rowid) DESC LIMIT ?"
        )
        rows = self._database.execute(statement, self._day_id, limit)
        return [msgspec.json.decode(stored, type=Baseline) for (stored,) in rows]

    def set_merged_file(self, suffix: str, baseline: Baseline, parsed: Transcript) -> None:
        """A person who keeps the file open makes their next changes to this version of it."""
        values = (self._day_id, suffix, encode_value(baseline), encode_transcript(parsed))
        self._database.execute("REPLACE INTO merged_files VALUES (?, ?, ?, ?)", *values)

    def find_merged_file(self, suffix: str) -> tuple[Baseline, Transcript] | None:
        statement = "SELECT baseline, transcript FROM merged_files WHERE day_id = ? AND suffix = ?"
        rows = self._database.execute(statement, self._day_id, suffix)
        return (decode_value(rows[0][0], Baseline), decode_transcript(rows[0][1])) if rows else None

    def add_conflict(self, conflict: Conflict) -> None:
        statement = "INSERT INTO conflicts VALUES (NULL, ?, ?)"
        if conflict not in self.list_conflicts().values():
            self._database.execute(statement, self._day_id, msgspec.json.encode(conflict))

    def list_conflicts(self) -> dict[int, Conflict]:
        statement = "SELECT number, conflict FROM conflicts WHERE day_id = ?"
        rows = self._database.execute(statement, self._day_id)
        return {number: msgspec.json.decode(stored, type=Conflict) for number, stored in rows}

    def remove_conflict(self, number: int) -> None:
        self._database.execute("DELETE FROM conflicts WHERE number = ?", number)
