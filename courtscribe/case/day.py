"""One day of a case: its authoritative text, with every change that a person has saved."""

from courtscribe.case.day_files import DayFiles
from courtscribe.case.day_sources import find_changed_source, import_source
from courtscribe.case.export_merge import find_changed_exports, merge_export
from courtscribe.case.labels import carry_labels
from courtscribe.case.storage.certifications import find_certification
from courtscribe.case.storage.history import Edit, Json, serialise_history
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.model import RedactedTranscript


class StaleEditError(CourtscribeError):
    def __init__(self) -> None:
        super().__init__(
            "The day was changed elsewhere, so this was not saved. Review it and retry."
        )


class Day(DayFiles):
    def transcript(self) -> RedactedTranscript:
        """The authoritative text, with the edits applied and the sealed words masked."""
        with self.case.database.connect():
            self.synchronise()
            return self.read_masked_text()

    def synchronise(self) -> None:
        """Import a new or changed source, and merge what a person has changed in the exports."""
        if not self.has_text():
            raise CourtscribeError(f"{self.name} has no transcript yet. Run `courtscribe run`.")
        if not (self._find_changed_source() or find_changed_exports(self)):
            return
        # Both are looked for again, since another process may have been first.
        with self.case.database.begin_transaction(), carry_labels(self):
            if self.stored.get_source():
                self._merge_exports()
            if kind := self._find_changed_source():
                import_source(self, kind)
        self.case.finish_file_operations()
        with self.case.database.begin_transaction():
            self._merge_exports()
        self.case.finish_file_operations()

    def save_edit(self, edit: Edit, text_digest: str) -> None:
        """`text_digest` is that of the text on which `edit` was made."""
        with self.case.database.begin_transaction(), carry_labels(self):
            if text_digest != self.compute_text_digest():
                raise StaleEditError
            self.stored.save_edit(edit)

    def read_history(self) -> list[Json]:
        """Every edit, oldest first, without sealed words."""
        self.require_seals_apply()
        edits = self.stored.read_edits(include_earlier_sources=True)
        return serialise_history(edits, self.stored.read_text(), self.get_masker())

    def _find_changed_source(self) -> SourceKind | None:
        """No file replaces a certified text."""
        if not self.is_certified():
            return find_changed_source(self)
        if certification := find_certification(self.case.database, self.id):
            self.case.notes += (
                f"{self.name} is certified, so {path} is not used. To use it, first run "
                "`courtscribe certify --withdraw`."
                for path, digest in self.compute_input_digests().items()
                if digest not in certification.input_digests
            )
        return None

    def _merge_exports(self) -> None:
        for path in find_changed_exports(self):
            if not self.case.file_operations.is_scheduled(path):
                merge_export(self, path)
