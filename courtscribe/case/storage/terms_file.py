"""`terms.txt`, which holds the user's terms and those that the review page added."""

from collections.abc import Callable

from courtscribe.case.storage.database import Database
from courtscribe.case.storage.file_operations import FileOperations
from courtscribe.lm.terms import read_terms
from courtscribe.runtime.files import read_text, write_text


class TermsFile:
    def __init__(self, database: Database) -> None:
        self._database, self._path = database, database.root / "terms.txt"

    def read_terms(self) -> list[str]:
        return read_terms(self._path, allow_empty=True) if self._read_lines() else []

    def add_term(self, term: str) -> None:
        self.record_added_term(term)
        write_text(self._path, "\n".join([*self._read_lines(), term, ""]))

    def record_added_term(self, term: str) -> None:
        with self._database.begin_transaction():
            self._database.execute("REPLACE INTO added_terms VALUES (?, 0)", term)

    def update_added_terms(self, is_sealed: Callable[[str], bool]) -> None:
        """Withdraw the added terms that are now sealed, and restore those that no longer are."""
        original = self._read_lines()
        lines = list(original)
        for term, is_withdrawn in self._database.execute("SELECT * FROM added_terms"):
            if is_sealed(term) and term in map(str.strip, lines):
                lines = [line for line in lines if line.strip() != term]
                self._database.execute("REPLACE INTO added_terms VALUES (?, 1)", term)
            elif is_withdrawn and not is_sealed(term):
                lines.append(term)
                self.record_added_term(term)
        if lines != original:
            pending_path = FileOperations(self._database).schedule_replacement(self._path)
            write_text(pending_path, "".join(f"{line}\n" for line in lines))

    def _read_lines(self) -> list[str]:
        has_content = self._path.exists() and self._path.stat().st_size
        return read_text(self._path).rstrip().splitlines() if has_content else []
