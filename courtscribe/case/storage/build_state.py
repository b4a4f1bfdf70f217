"""Digests of files, and of the inputs from which each product was made."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from courtscribe.case.storage.database import Database
from courtscribe.runtime.files import compute_file_digest

ADOPTED = "adopted"
"""The value for a product of version 1, which counts as made from the inputs next seen."""
_FILE_SCOPE = "files"


class BuildState:
    """A cache: losing a value costs time, and never changes a day's text.

    `scope` is a day's ID, or a name for values that belong to the whole case.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def get_value(self, scope: str, key: str) -> str | None:
        statement = "SELECT value FROM build_state WHERE scope = ? AND key = ?"
        value: str | None = self._database.query_value(statement, scope, key)
        return value

    def set_value(self, scope: str, key: str, value: str | None) -> None:
        with self._database.begin_transaction():
            self._database.execute("REPLACE INTO build_state VALUES (?, ?, ?)", scope, key, value)

    def is_current(self, scope: str, key: str, input_digest: str) -> bool:
        if (stored := self.get_value(scope, key)) == ADOPTED:
            self.set_value(scope, key, input_digest)
        return stored in (ADOPTED, input_digest)

    def get_cached[Value](
        self,
        scope: str,
        key: str,
        input_digest: str,
        value_type: type[Value],
        compute_value: Callable[[], Value],
    ) -> Value:
        """Return the value that was last computed from `input_digest`, or compute and store it."""
        cached_digest, _, cached = (self.get_value(scope, key) or "").partition(" ")
        if cached_digest == input_digest:
            return msgspec.json.decode(cached, type=value_type)
        value = compute_value()
        self.set_value(scope, key, f"{input_digest} {msgspec.json.encode(value).decode()}")
        return value

    def get_digest(self, path: Path) -> str | None:
        """Hours of audio are hashed again only when the file's size or times have changed."""
        if not path.is_file():
            return None
        status, name = path.stat(), path.relative_to(self._database.root).as_posix()
        signature = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        cached_signature, _, digest = (self.get_value(_FILE_SCOPE, name) or "").rpartition(" ")
        if cached_signature != signature:
            digest = compute_file_digest(path)
            self.set_value(_FILE_SCOPE, name, f"{signature} {digest}")
        return digest
