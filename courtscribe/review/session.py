"""The case state that all requests share, and validation of request bodies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from flask import request
from msgspec import Struct

from courtscribe.case.day import StaleEditError
from courtscribe.case.folder import Case
from courtscribe.errors import CourtscribeError
from courtscribe.review.export_refresher import ExportRefresher
from courtscribe.review.open_day import OpenDay, compute_version
from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.io.segments import remove_unprintable

_MAX_OPEN_DAYS = 3


class _VersionBody(Struct, frozen=True):
    version: str


class ReviewSession:
    def __init__(self, case_directory: Path | str) -> None:
        self._case_directory = Case(case_directory).path
        self._open_days: dict[str, OpenDay] = {}
        self._lock = RLock()
        self.export_refresher = ExportRefresher(self._case_directory)

    def load_case(self) -> Case:
        """Reload the case from disk, since a run or the user may have changed it."""
        return Case(self._case_directory)

    @contextmanager
    def lock_day(self, day_name: str) -> Iterator[OpenDay]:
        """Yield the day's current state. Other requests wait until the `with` block exits."""
        with self._lock, (case := self.load_case()).database.connect():
            (day := case.day(day_name)).synchronise()
            open_day = self._open_days.pop(day.name, None)
            if open_day is None or (open_day.version, open_day.day.audio) != (
                compute_version(day),
                day.audio,
            ):
                open_day = OpenDay(day)
            open_day.day = day
            self._open_days = dict(
                [*self._open_days.items(), (day.name, open_day)][-_MAX_OPEN_DAYS:]
            )
            yield open_day


def parse_request_body[Body](body_type: type[Body]) -> Body:
    """Return the request's JSON body as `body_type`, its text fields made printable."""
    fix = "Send a JSON object with the documented fields."
    body = validate_value(request.get_json(), dict[str, Any], "The request", fix)
    fields = {
        name: remove_unprintable(value) if isinstance(value, str) else value
        for name, value in body.items()
    }
    return validate_value(fields, body_type, "The request", fix)


def require_current_version(open_day: OpenDay) -> None:
    if parse_request_body(_VersionBody).version != open_day.version:
        raise StaleEditError


def require_turn_index(open_day: OpenDay, turn_index: int, name: str = "turn") -> None:
    if not 0 <= turn_index < len(open_day.turns):
        raise CourtscribeError(
            f"{name} is {turn_index}, but the day has {len(open_day.turns)} turns, indexed from 0."
        )
