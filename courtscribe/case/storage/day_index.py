"""Each day's generated ID, which follows the day when its files are renamed or moved."""

import hashlib
import json
import secrets
from collections.abc import Callable, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from courtscribe.audio.file_kinds import is_sitting_list, list_audio_files
from courtscribe.case.audit import compute_digest
from courtscribe.case.storage.build_state import BuildState
from courtscribe.case.storage.database import Database
from courtscribe.case.storage.day_inputs import DayInputs, get_natural_sort_key
from courtscribe.case.storage.file_operations import FileOperations
from courtscribe.transcript.formats import READERS, WRITABLE_SUFFIXES
from courtscribe.transcript.layout.style import EDITABLE_SUFFIX

TRANSCRIPT_SUFFIXES = (*(s for s in WRITABLE_SUFFIXES if s in READERS), EDITABLE_SUFFIX)
"""The formats in which a day is exported. Each can be read, so a change in it can be merged."""
REPORT_SUFFIXES = ("-anomalies.html", "-anomalies.csv")
ERRATA_SUFFIX = "-errata.pdf"
EXPORT_SUFFIXES = (*TRANSCRIPT_SUFFIXES, ".meta.json", ERRATA_SUFFIX, *REPORT_SUFFIXES)
_PRODUCT_PATTERNS = (
    "drafts/{}",
    "sealed/{}",
    "models/{}",
    "anomalies/{}.safetensors",
    *(f"exports/{{}}{suffix}" for suffix in EXPORT_SUFFIXES),
)
_SAMPLE_BYTES = 2**16


class _KnownDay(NamedTuple):
    id: str
    name: str | None
    """None once another day has taken its name."""
    fingerprints: set[str]


def identify_days(database: Database, days: Sequence[DayInputs]) -> list[str]:
    """The ID of each of `days`. A renamed day's products are scheduled to be renamed too."""
    build_state = BuildState(database)
    # Two days can have the same sittings.csv, so it identifies neither.
    files = [
        [*filterfalse(is_sitting_list, list_audio_files(day.audio)), *day.transcripts]
        for day in days
    ]
    signatures = [
        [day.name, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths)]
        for day, paths in zip(days, files, strict=True)
    ]
    listing = compute_digest(signatures)
    if (cached := build_state.get_value("days", "ids")) and cached.startswith(listing):
        return cached.split()[1:]
    fingerprints = [set(map(_compute_fingerprint, filter(Path.is_file, paths))) for paths in files]
    with database.begin_transaction():
        rows = database.execute("SELECT id, name, fingerprints FROM days")
        known = [_KnownDay(day_id, name, set(json.loads(stored))) for day_id, name, stored in rows]
        matches = _match_days(days, fingerprints, known)
        _schedule_renames(database, days, matches, known)
        ids = [match.id if match else secrets.token_hex(8) for match in matches]
        for day_id, day, own in zip(ids, days, fingerprints, strict=True):
            database.execute(
                "INSERT INTO days VALUES (?, ?, ?, NULL, 0) ON CONFLICT (id) DO UPDATE "
                "SET name = excluded.name, fingerprints = excluded.fingerprints",
                day_id,
                day.name,
                json.dumps(sorted(own)),
            )
        build_state.set_value("days", "ids", " ".join([listing, *ids]))
    return ids


def _compute_fingerprint(path: Path) -> str:
    """A digest of a file's size, middle and end, which is quick even for hours of audio."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (size // 2, size):
            file.seek(max(0, offset - _SAMPLE_BYTES))
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()


def _match_days(
    days: Sequence[DayInputs], fingerprints: Sequence[set[str]], known: Sequence[_KnownDay]
) -> list[_KnownDay | None]:
    def has_same_name(index: int, day: _KnownDay) -> bool:
        return day.name is not None and (
            get_natural_sort_key(day.name) == get_natural_sort_key(days[index].name)
        )

    def shares_files(index: int, day: _KnownDay) -> bool:
        return not fingerprints[index].isdisjoint(day.fingerprints)

    rules: list[Callable[[int, _KnownDay], bool]] = [
        lambda index, day: fingerprints[index] == day.fingerprints and has_same_name(index, day),
        lambda index, day: fingerprints[index] == day.fingerprints and shares_files(index, day),
        lambda index, day: shares_files(index, day) and has_same_name(index, day),
        shares_files,
        has_same_name,
    ]
    matches: list[_KnownDay | None] = [None] * len(days)
    unmatched = list(known)
    for rule in rules:
        for index in [index for index, match in enumerate(matches) if match is None]:
            if match := next((day for day in unmatched if rule(index, day)), None):
                matches[index] = match
                unmatched.remove(match)
    return matches


def _schedule_renames(
    database: Database,
    days: Sequence[DayInputs],
    matches: Sequence[_KnownDay | None],
    known: Sequence[_KnownDay],
) -> None:
    """Products go by way of a path made of the day's ID, since two days may swap their names."""
    operations, root = FileOperations(database), database.root
    new_names = {match.id: day.name for match, day in zip(matches, days, strict=True) if match}
    used_names = {day.name for day in days}

    def get_parking_path(day: _KnownDay, pattern: str) -> Path:
        return root / "sealed" / ".renamed" / day.id / pattern.format("day")

    leaving = [
        day
        for day in known
        if new_names.get(day.id) != day.name and (day.id in new_names or day.name in used_names)
    ]
    for day in leaving:
        database.execute("UPDATE days SET name = NULL WHERE id = ?", day.id)
        for pattern in _PRODUCT_PATTERNS if day.name else ():
            if (path := root / pattern.format(day.name)).exists():
                operations.schedule_move(path, get_parking_path(day, pattern))
    for day in leaving:
        for pattern in _PRODUCT_PATTERNS if day.id in new_names else ():
            source, destination = (
                get_parking_path(day, pattern),
                root / pattern.format(new_names[day.id]),
            )
            if source.exists() or (day.name and (root / pattern.format(day.name)).exists()):
                if destination.exists() and new_names[day.id] not in {
                    other.name for other in leaving
                }:
                    operations.schedule_move(destination, operations.choose_moved_path(destination))
                operations.schedule_move(source, destination)
