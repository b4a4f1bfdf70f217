"""The case's seals. Each is a set of token spans, a phrase that covers later text too, or both."""

from datetime import UTC, datetime
from functools import lru_cache

import msgspec
from msgspec import Struct, structs

from courtscribe.case.storage.database import Database
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_text

MARKER_FILE = ".sealed"
"""It lies outside `sealed/`, so that a case that has lost that directory outputs nothing."""
type Phrase = tuple[str, ...]


class Span(Struct, frozen=True):
    day_id: str
    source_id: str | None
    """The source in which it was last found. While the day has another, it outputs nothing."""
    token_ids: frozenset[int]
    words: Phrase


class Redaction(Struct, frozen=True, kw_only=True):
    number: int = 0
    time: str = ""
    day_id: str | None = None
    """None if `phrase` covers every day."""
    phrase: Phrase = ()
    spans: tuple[Span, ...] = ()
    declined: tuple[Span, ...] = ()
    """Occurrences of `phrase` that stay public."""

    @property
    def is_case_wide(self) -> bool:
        return self.day_id is None

    def list_phrases(self) -> set[Phrase]:
        return {self.phrase, *(span.words for span in self.spans)} - {()}

    def covers_day(self, day_id: str) -> bool:
        return self.day_id in (None, day_id) or any(span.day_id == day_id for span in self.spans)


class RedactionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_redactions(self, include_lifted: bool = False) -> list[Redaction]:
        statement = "SELECT number, redaction FROM redactions WHERE ? OR NOT is_lifted"
        return [
            _decode_redaction(number, stored)
            for number, stored in self._database.execute(statement, include_lifted)
        ]

    def add_redaction(self, redaction: Redaction) -> Redaction:
        """Numbers are never used again, even after a seal is lifted."""
        redaction = structs.replace(redaction, time=datetime.now(UTC).isoformat(timespec="seconds"))
        statement = "INSERT INTO redactions VALUES (NULL, 0, ?) RETURNING number"
        number = self._database.query_value(statement, msgspec.json.encode(redaction))
        return structs.replace(redaction, number=number)

    def update_redaction(self, redaction: Redaction) -> None:
        statement = "UPDATE redactions SET redaction = ? WHERE number = ?"
        self._database.execute(statement, msgspec.json.encode(redaction), redaction.number)

    def lift_redaction(self, number: int) -> None:
        self._database.execute("UPDATE redactions SET is_lifted = 1 WHERE number = ?", number)

    def update_marker(self) -> None:
        path = self._database.root / MARKER_FILE
        if not self._database.query_value("SELECT 1 FROM redactions WHERE NOT is_lifted"):
            path.unlink(missing_ok=True)
        elif not path.exists():
            write_text(path, "This case has seals, which are stored in sealed/case.sqlite3.\n")


@lru_cache(maxsize=4096)
def _decode_redaction(number: int, stored: bytes) -> Redaction:
    return structs.replace(msgspec.json.decode(stored, type=Redaction), number=number)


def create_lost_seals_error(path: object) -> CourtscribeError:
    return CourtscribeError(
        f"{path} is missing or damaged, and it held this case's seals, so nothing is output. "
        "Restore it. To publish the sealed words instead, use `courtscribe seal CASE --lift-lost`."
    )
