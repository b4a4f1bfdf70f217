"""Moves and deletions that are committed with a transaction, and carried out after it."""

import secrets
import shutil
from itertools import count
from pathlib import Path

from courtscribe.case.storage.database import Database
from courtscribe.runtime.files import compute_file_digest

_MOVED_DIRECTORY = "sealed/moved"
_PENDING_DIRECTORY = "sealed/.pending"
# Stands for the destination of an export, which depends on the file's content when it is moved.
_WITHDRAWN = "*"


class FileOperations:
    def __init__(self, database: Database) -> None:
        self._database, self._root = database, database.root

    def schedule_move(self, source: Path, destination: Path) -> None:
        """An existing `destination` is replaced."""
        self._schedule(source, self._get_name(destination))

    def schedule_deletion(self, path: Path) -> None:
        self._schedule(path, None)

    def schedule_withdrawal(self, path: Path) -> None:
        """Delete an export if it is still as we wrote it by then. Keep any other version."""
        self._schedule(path, _WITHDRAWN)

    def schedule_safekeeping(self, path: Path) -> Path:
        """Move a file that a person may want back into the sealed store. Returns its new path."""
        self.schedule_move(path, destination := self.choose_moved_path(path))
        return destination

    def schedule_replacement(self, path: Path) -> Path:
        """Return the path to which the caller must write the new content, before it commits."""
        self.schedule_move(pending_path := self.create_pending_path(path.name), path)
        return pending_path

    def create_pending_path(self, name: str) -> Path:
        return self._root / _PENDING_DIRECTORY / f"{secrets.token_hex(4)}-{name}"

    def is_scheduled(self, path: Path) -> bool:
        statement = "SELECT 1 FROM file_operations WHERE source = ? AND destination IS NOT ?"
        return bool(self._database.query_value(statement, self._get_name(path), _WITHDRAWN))

    def choose_moved_path(self, path: Path) -> Path:
        """An unused path in the sealed store for a file that a person may want back."""
        directory = self._root / _MOVED_DIRECTORY
        scheduled = {
            row[0] for row in self._database.execute("SELECT destination FROM file_operations")
        }
        paths = (directory / str(number) / path.name for number in count(1))
        return next(p for p in paths if not p.exists() and self._get_name(p) not in scheduled)

    def finish(self) -> list[Path]:
        """Carry out what is scheduled. Return the files that another program holds open."""
        blocked: list[Path] = []
        postponed: set[str | None] = set()
        for (number,) in self._database.execute("SELECT number FROM file_operations"):
            # One transaction for each, so that after a crash only the last is repeated.
            with self._database.begin_transaction():
                statement = "SELECT source, destination FROM file_operations WHERE number = ?"
                for source, destination in self._database.execute(statement, number):
                    names = {source, destination or source} - {_WITHDRAWN}
                    try:
                        if postponed.isdisjoint(names) and self._carry_out(
                            self._root / source, destination
                        ):
                            self._database.execute(
                                "DELETE FROM file_operations WHERE number = ?", number
                            )
                            continue
                    except PermissionError:
                        is_pending = source.startswith(_PENDING_DIRECTORY)
                        blocked.append(self._root / (destination if is_pending else source))
                    postponed.update(names)
        return blocked

    def remove_abandoned_files(self) -> None:
        """Delete the pending files of transactions that were never committed."""
        for path in self._root.glob(f"{_PENDING_DIRECTORY}/*"):
            with self._database.begin_transaction():
                if not self.is_scheduled(path):
                    path.unlink(missing_ok=True)

    def _carry_out(self, path: Path, destination: str | None) -> bool:
        """Return False if it must wait until a person's change to `path` has been merged."""
        if not path.exists():
            return True
        if destination == _WITHDRAWN:
            statement = "SELECT max(is_generated) FROM baselines WHERE digest = ?"
            is_generated = self._database.query_value(statement, compute_file_digest(path))
            if is_generated is None:
                return False
            destination = None if is_generated else self._get_name(self.choose_moved_path(path))
        if destination:
            (self._root / destination).parent.mkdir(parents=True, exist_ok=True)
            path.replace(self._root / destination)
        elif path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
        return True

    def _schedule(self, source: Path, destination: str | None) -> None:
        statement = "INSERT INTO file_operations VALUES (NULL, ?, ?)"
        self._database.execute(statement, self._get_name(source), destination)

    def _get_name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()
