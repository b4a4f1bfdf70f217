"""Who certified each frozen source, when, and under which digest."""

from msgspec import Struct

from courtscribe.case.storage.database import Database
from courtscribe.case.storage.encoding import decode_value, encode_value
from courtscribe.transcript.layout.style import Style


class Certification(Struct, frozen=True):
    reporter: str
    time: str
    digest: str
    style: Style
    """Unmasked, as it was then. Later changes to case.toml do not reach a certified day."""
    previous_source_id: str
    """The source to which the day returns if the certification is withdrawn."""
    input_digests: frozenset[str | None]
    """Of the files in `days/` from which the day's text was made."""


def add_certification(database: Database, source_id: str, certification: Certification) -> None:
    statement = "INSERT INTO certifications VALUES (?, ?)"
    database.execute(statement, source_id, encode_value(certification))


def find_certification(database: Database, day_id: str) -> Certification | None:
    """That of the day's current source."""
    statement = "SELECT certification FROM certifications JOIN days USING (source_id) WHERE id = ?"
    stored = database.query_value(statement, day_id)
    return decode_value(stored, Certification) if stored else None
