"""The case's SQLite database. It holds plaintext, so it lies in `sealed/`."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import require_version

VERSION = 3
"""Version 1 of a case had no database, and version 2 no certifications."""
DATABASE_FILE = "sealed/case.sqlite3"
_BUSY_TIMEOUT_SECONDS = 120
_SCHEMA = """
CREATE TABLE days (
    id TEXT PRIMARY KEY, name TEXT, fingerprints TEXT, source_id TEXT, last_token_id INTEGER);
CREATE TABLE sources (
    id TEXT PRIMARY KEY, day_id TEXT, kind TEXT, input_digest TEXT, transcript BLOB);
CREATE TABLE edits (
    number INTEGER PRIMARY KEY, id TEXT, day_id TEXT, source_id TEXT, action TEXT, edit BLOB);
CREATE INDEX edits_by_source ON edits (source_id);
CREATE TABLE redactions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, is_lifted INTEGER, redaction BLOB);
CREATE TABLE baselines (day_id TEXT, digest TEXT, is_generated INTEGER, baseline BLOB);
CREATE INDEX baselines_by_digest ON baselines (digest);
CREATE TABLE merged_files (
    day_id TEXT, suffix TEXT, baseline BLOB, transcript BLOB, PRIMARY KEY (day_id, suffix));
CREATE TABLE conflicts (number INTEGER PRIMARY KEY AUTOINCREMENT, day_id TEXT, conflict BLOB);
CREATE TABLE added_terms (term TEXT PRIMARY KEY, is_withdrawn INTEGER);
CREATE TABLE build_state (scope TEXT, key TEXT, value TEXT, PRIMARY KEY (scope, key));
CREATE TABLE file_operations (
    number INTEGER PRIMARY KEY, source TEXT, destination TEXT)
"""
_VERSION_3_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS certifications (source_id TEXT PRIMARY KEY, certification BLOB)"
)


class DamagedDatabaseError(CourtscribeError):
    pass


class Database:
    """Connects for each transaction, so that the case can be copied or moved at any other time.

    One thread uses an instance at a time.
    """

    def __init__(self, case_directory: Path) -> None:
        self.root = case_directory
        self.path = case_directory / DATABASE_FILE
        self._connection: sqlite3.Connection | None = None

    def is_initialised(self) -> bool:
        if not self.path.exists() or not (version := self.query_value("PRAGMA user_version")):
            return False
        if version == 2:
            with self.begin_transaction():
                self._upgrade_schema()
        else:
            require_version(self.path, version, VERSION)
        return True

    def discard_if_damaged(self) -> None:
        """The damaged file stays beside the new one."""
        try:
            is_intact = self.query_value("PRAGMA quick_check") == "ok"
        except DamagedDatabaseError:
            is_intact = False
        if not is_intact:
            self.path.rename(self.path.with_suffix(f".damaged-{secrets.token_hex(4)}"))

    def create_schema(self) -> None:
        for statement in _SCHEMA.split(";"):
            self.execute(statement)
        self._upgrade_schema()

    def _upgrade_schema(self) -> None:
        self.execute(_VERSION_3_SCHEMA)
        self.execute(f"PRAGMA user_version = {VERSION}")

    @property
    def is_in_transaction(self) -> bool:
        return self._connection is not None and self._connection.in_transaction

    @contextmanager
    def begin_transaction(self) -> Iterator[None]:
        """It also excludes every other writer. A nested transaction is part of the outer one."""
        if self.is_in_transaction:
            yield
            return
        with self.connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._commit(connection)
            finally:
                connection.rollback()

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        if self._connection:
            yield self._connection
            return
        try:
            self.path.parent.mkdir(exist_ok=True)
            connection = sqlite3.connect(
                self.path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None
            )
            with closing(connection) as self._connection:
                # The default rollback journal stays, since WAL fails on a network share.
                connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
                yield connection
        except sqlite3.OperationalError as error:
            raise CourtscribeError(
                f"{self.path}: {error}. Check its permissions and the free space."
            ) from error
        except sqlite3.DatabaseError as error:
            raise DamagedDatabaseError(
                f"{self.path} is damaged. It holds the edits and seals, so restore it from a "
                "backup. To go on without them, use `courtscribe seal CASE --lift-lost`."
            ) from error
        finally:
            self._connection = None

    def execute(self, statement: str, *parameters: object) -> list[Any]:
        with self.connect() as connection:
            return connection.execute(statement, parameters).fetchall()

    def query_value(self, statement: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(statement, *parameters)
        return rows[0][0] if rows else None

    def _commit(self, connection: sqlite3.Connection) -> None:
        connection.execute("COMMIT")
