"""Keeping `exports/` current while a day is edited in the page."""

import logging
from pathlib import Path
from threading import Timer

from courtscribe.case.exports import refresh_exports
from courtscribe.case.folder import Case
from courtscribe.errors import CourtscribeError

# A longer day takes so long to export that typing would stall.
_MAX_INLINE_TURNS = 200
_DEBOUNCE_SECONDS = 3.0


class ExportRefresher:
    def __init__(self, case_directory: Path) -> None:
        self._case_directory = case_directory
        self._timers: dict[str, Timer] = {}

    def schedule_refresh(self, day_name: str, turn_count: int) -> None:
        if timer := self._timers.pop(day_name, None):
            timer.cancel()
        if turn_count <= _MAX_INLINE_TURNS:
            self._refresh_day(day_name)
            return
        timer = self._timers[day_name] = Timer(_DEBOUNCE_SECONDS, self._refresh_day, [day_name])
        # The server's threads are daemons, but this one must finish after Ctrl-C.
        timer.daemon = False
        timer.start()

    def _refresh_day(self, day_name: str) -> None:
        """A failure is only logged: the edit is saved, and `run` writes the exports later."""
        try:
            case = Case(self._case_directory)
            (day := case.day(day_name)).synchronise()
            refresh_exports(day)
            messages = case.open_file_messages
        except (CourtscribeError, OSError) as error:
            messages = [f"The exports of {day_name} are out of date: {error}"]
        for message in messages:
            logging.getLogger(__name__).warning(message)
