"""The arrangement of a day's files, and `sittings.csv`, in which a person states it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from courtscribe.audio.sittings.names import get_relative_names
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_csv
from courtscribe.runtime.tables import read_table

SITTINGS_FILE = "sittings.csv"
_CLOCK_TIME = re.compile(r"(\d\d?)[:.]([0-5]\d)(?:[:.]([0-5]\d))? ?(?:([ap])\.? ?m\.?)?", re.I)


@dataclass(frozen=True)
class PlannedFile:
    path: Path
    clock_seconds: float | None = None
    """The local time at which it starts, in seconds from midnight."""
    track: int | None = None
    """The day's track number for its first channel."""
    offset: float = 0.0
    """Seconds by which it starts after its sitting."""


@dataclass(frozen=True)
class SittingPlan:
    sittings: tuple[tuple[PlannedFile, ...], ...]
    is_ambiguous: bool = False
    """Whether the grouping or the order is only the best guess."""
    is_stated: bool = False
    """Whether a person wrote it."""


def read_plan(path: Path, files: Sequence[Path]) -> SittingPlan:
    """A row names one of `files`, or a directory of them. Every file must have a row."""
    rows: dict[Path, tuple[int, PlannedFile]] = {}
    for line_number, cells in read_table(path, ("file", "sitting"), "file,sitting,start"):
        try:
            matches = _match_files(cells["file"], files)
            for file in matches:
                if file in rows:
                    raise ValueError(f"{file.name} is listed twice. Keep one row")
                rows[file] = _parse_row(cells, file, file is matches[0])
        except ValueError as error:
            raise CourtscribeError(f"{path}, line {line_number}: {error}.") from error
    names = get_relative_names(files)
    if unlisted := [names[file] for file in files if file not in rows]:
        raise CourtscribeError(
            f"{path} does not list {', '.join(unlisted)}. Add a row with each file's sitting."
        )
    starts = sorted((n, f.clock_seconds) for n, f in rows.values() if f.clock_seconds is not None)
    for (earlier, earlier_start), (later, later_start) in pairwise(starts):
        if later_start < earlier_start:
            raise CourtscribeError(
                f"{path}: sitting {later} starts before sitting {earlier}. "
                "Write an afternoon time as 13:30 or 1:30 pm."
            )
    numbers = sorted({number for number, _ in rows.values()})
    sittings = (tuple(rows[file][1] for file in files if rows[file][0] == n) for n in numbers)
    return SittingPlan(tuple(sittings), is_stated=True)


def write_plan(path: Path, plan: SittingPlan) -> None:
    """`path` is in the directory that holds the plan's files, or their directories."""
    rows = (
        (each.path.relative_to(path.parent).as_posix(), number, "", each.offset or "")
        for number, files in enumerate(plan.sittings, 1)
        for each in files
    )
    write_csv(path, [("file", "sitting", "start", "offset"), *rows])


def _match_files(name: str, files: Sequence[Path]) -> list[Path]:
    relative_name = name.replace("\\", "/").removeprefix("'").strip("/")

    def has_name(path: Path) -> bool:
        return _normalise_name(path.absolute().as_posix()).endswith(
            _normalise_name(f"/{relative_name}")
        )

    matches = [file for file in files if has_name(file) or has_name(file.with_suffix(""))]
    if len(matches) > 1:
        raise ValueError(f"several files are named {name}. Write its folder too, as in am/{name}")
    if not (matches := matches or [file for file in files if has_name(file.parent)]):
        raise ValueError(f"{name!r} is not one of the recordings. Correct it or delete the row")
    return matches


def _normalise_name(name: str) -> str:
    """macOS stores an accent apart from its letter, and a keyboard does not."""
    return unicodedata.normalize("NFC", " ".join(name.casefold().split()))


def _parse_row(cells: dict[str, str], file: Path, is_first_file: bool) -> tuple[int, PlannedFile]:
    track, offset, start = (cells.get(name, "") for name in ("track", "offset", "start"))
    if offset and not re.fullmatch(r"\+?\d{0,5}[.,]?\d{1,9}", offset):
        raise ValueError(f"{offset!r} is not an offset. Write the seconds, 0 or more")
    return _parse_number(cells["sitting"], "sitting"), PlannedFile(
        file,
        _parse_clock_time(start) if start else None,
        _parse_number(track, "track") if track and is_first_file else None,
        float(offset.replace(",", ".") or 0),
    )


def _parse_number(text: str, column: str) -> int:
    if not (match := re.fullmatch(r"0*([1-9]\d{0,3})([.,]0+)?", text)):
        raise ValueError(f"{text!r} is not a {column}. Write its number, counting from 1")
    return int(match[1])


def _parse_clock_time(text: str) -> float:
    match = _CLOCK_TIME.fullmatch(text)
    if not match or int(match[1]) > (12 if match[4] else 23):
        raise ValueError(f"{text!r} is not a time of day. Write it as 13:30:00 or 1:30 pm")
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return hour * 3600 + int(match[2]) * 60 + int(match[3] or 0)
