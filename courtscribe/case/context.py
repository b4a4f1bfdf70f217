"""The state that all days of a case share: settings, storage, terms and locks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from courtscribe.case.settings import SETTINGS_FILE, read_settings
from courtscribe.case.storage.build_state import BuildState
from courtscribe.case.storage.database import Database
from courtscribe.case.storage.file_operations import FileOperations
from courtscribe.case.storage.phrases import mask_text
from courtscribe.case.storage.redactions import RedactionStore
from courtscribe.case.storage.terms_file import TermsFile
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.layout.style import Style, find_layout


class CaseContext:
    def __init__(self, case_directory: Path | str) -> None:
        self.path = Path(case_directory).absolute()
        if not (self.path / SETTINGS_FILE).is_file():
            raise CourtscribeError(
                f"{case_directory} has no {SETTINGS_FILE}. Create a case with `courtscribe init`."
            )
        self.settings = read_settings(self.path / SETTINGS_FILE)
        self.database = Database(self.path)
        self.build_state = BuildState(self.database)
        self.file_operations = FileOperations(self.database)
        self.redactions = RedactionStore(self.database)
        self.terms_file = TermsFile(self.database)
        self.day_ids: list[str] = []
        self.day_names: list[str] = []
        self.notes: list[str] = []
        """Messages for the user that no error carries."""
        self.open_file_messages: list[str] = []
        """One for each file that another program has kept from being moved or replaced."""
        self._staging_directory = self.path / "sealed" / ".staging"

    def get_style(self) -> Style:
        return Style(find_layout(self.settings.layout, self.path), self.settings.caption)

    def get_terms(self) -> list[str]:
        """Without any term that holds a sealed phrase."""
        names = (each.speaker for each in self.settings.people if not each.speaker.isupper())
        terms = dict.fromkeys([*self.settings.terms, *names, *self.terms_file.read_terms()])
        phrases = [redaction.phrase for redaction in self.redactions.list_redactions()]
        return [term for term in terms if mask_text(term, phrases) == term]

    def add_term(self, term: str) -> None:
        if any(map(str.isalpha, term)) and term not in self.get_terms():
            self.terms_file.add_term(term)

    def finish_file_operations(self) -> None:
        """Does nothing inside a transaction, whose operations may yet be rolled back."""
        if not self.database.is_in_transaction:
            self.redactions.update_marker()
            for path in self.file_operations.finish():
                self.report_open_file(path)

    def report_open_file(self, path: Path) -> None:
        message = (
            f"{path} is open in another program, or protected, so it is out of date and may hold "
            "sealed words. Close it, then use `courtscribe run`."
        )
        if message not in self.open_file_messages:
            self.open_file_messages.append(message)

    def take_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        self.notes.clear()
        return notes

    @contextmanager
    def create_temporary_directory(self) -> Iterator[Path]:
        """It is inside the sealed store, because a killed process leaves testimony there."""
        self._staging_directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._staging_directory, ignore_cleanup_errors=True) as path:
            yield Path(path)

    def remove_temporary_files(self) -> None:
        """Delete what a killed run left behind. The caller holds the case's lock."""
        patterns = ("sealed/.staging/*", ".staging", "models/.training-*")
        for directory in [path for pattern in patterns for path in self.path.glob(pattern)]:
            shutil.rmtree(directory, ignore_errors=True)
        self.file_operations.remove_abandoned_files()
