"""The case directory and its days."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from courtscribe.case.context import CaseContext
from courtscribe.case.day import Day
from courtscribe.case.migration import migrate_case
from courtscribe.case.settings import SETTINGS_FILE
from courtscribe.case.storage.day_index import identify_days
from courtscribe.case.storage.day_inputs import DayInputs, find_day_inputs, get_natural_sort_key
from courtscribe.case.storage.redactions import MARKER_FILE, create_lost_seals_error
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_text
from courtscribe.runtime.settings import parse_choice


def init_case(case_directory: Path | str) -> "Case":
    case_directory = Path(case_directory)
    if (case_directory / SETTINGS_FILE).exists():
        raise CourtscribeError(
            f"{case_directory} is a case already. Edit its {SETTINGS_FILE}, "
            "or name a new directory."
        )
    (case_directory / "days").mkdir(parents=True, exist_ok=True)
    write_text(
        case_directory / SETTINGS_FILE,
        files(__package__).joinpath(SETTINGS_FILE).read_text(encoding="utf-8"),
    )
    return Case(case_directory)


class Case(CaseContext):
    """A snapshot of the settings and the days. Opening it finishes any interrupted change."""

    def __init__(self, case_directory: Path | str, *, lifts_lost_seals: bool = False) -> None:
        super().__init__(case_directory)
        inputs = find_day_inputs(self.path / "days", self.notes)
        if lifts_lost_seals:
            self.database.discard_if_damaged()
        with self.database.connect():
            if not self.database.is_initialised():
                self._create_database(inputs, lifts_lost_seals)
            self.finish_file_operations()
            self.days = self._identify_days(inputs)
            self.finish_file_operations()
        keys = set(map(get_natural_sort_key, self.day_names))
        self.notes += (
            f"{SETTINGS_FILE} has [days.{name}], but days holds no day of that name."
            for name in self.settings.days
            if get_natural_sort_key(name) not in keys
        )

    def synchronise_earlier_days(self, day: Day) -> None:
        """Their lengths give the page numbers of `day`, if pages run on."""
        for earlier in self.days[: self.days.index(day)] if self.settings.continuous_pages else ():
            if earlier.has_text():
                earlier.synchronise()

    def day(self, name: str) -> Day:
        if not self.days:
            raise CourtscribeError(
                f"{self.path} has no days. Put a recording in its days directory."
            )
        days_by_name = {day.name: day for day in self.days}
        matches = (
            day for day in self.days if get_natural_sort_key(day.name) == get_natural_sort_key(name)
        )
        return (
            next(matches, None) or days_by_name[parse_choice(name, days_by_name, "day", self.path)]
        )

    @contextmanager
    def lock_exclusively(self) -> Iterator["Case"]:
        """Yield the reloaded case while holding the lock that runs and seals require."""
        try:
            with FileLock(self.path / ".locks" / "case.lock", timeout=0):
                case = Case(self.path)
                case.notes, case.open_file_messages = self.notes, self.open_file_messages
                with case.database.connect():
                    yield case
        except Timeout as error:
            raise CourtscribeError(
                f"Another courtscribe is working on {self.path}. Try again when it has finished."
            ) from error

    def _create_database(self, inputs: list[DayInputs], lifts_lost_seals: bool) -> None:
        with self.database.begin_transaction():
            # Another process may have held the transaction first.
            if self.database.is_initialised():
                return
            if (self.path / MARKER_FILE).exists() and not lifts_lost_seals:
                raise create_lost_seals_error(self.database.path)
            self.database.create_schema()
            migrate_case(self, self._identify_days(inputs), lifts_lost_seals)

    def _identify_days(self, inputs: list[DayInputs]) -> list[Day]:
        self.day_ids = identify_days(self.database, inputs)
        self.day_names = [day.name for day in inputs]
        return [Day(self, *pair) for pair in zip(inputs, self.day_ids, strict=True)]
