"""Grouping the user's files in `days/` by day, and recognising what each one is."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from courtscribe.audio.file_kinds import CLUTTER, OTHER_SUFFIXES, is_sitting_list, remove_copy_mark
from courtscribe.audio.file_kinds import get_natural_sort_key as get_natural_sort_key
from courtscribe.audio.sittings.names import parse_file_name, remove_sitting_suffix
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import READERS

_NOT_A_TRANSCRIPT = re.compile(
    r"(?<![a-z])(notes?|readme|to-?do|memo|exhibits?|errata|glossary|terms|word ?list|spellings"
    r"|worksheet|notice|invoice|log)(?![a-z])",
    re.I,
)
_MONTH = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|"
_MONTH += "sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
_UNSORTABLE_DATE = re.compile(
    rf"\D*\d\d?[-_. ]\d\d?[-_. ]\d\d(\d\d)?(?!\d)|(\d*\W*|\D*\b)({_MONTH})\W*\d", re.I
)
_FIRST_NUMBER = re.compile(r"\D*(\d{4}\D?\d\d?\D?\d\d?|\d+)")


@dataclass(frozen=True)
class DayInputs:
    name: str
    audio: list[Path]
    """Audio files, directories of them, and any sittings.csv."""
    transcripts: list[Path]
    speaker_lists: list[Path]
    """Of the whole day, or of one sitting."""


def find_day_inputs(directory: Path, notes: list[str] | None = None) -> list[DayInputs]:
    """Each subdirectory is a day, as is each group of files that differ only in extension.

    Their names may also differ in a suffix such as "morning" or "part 2".

    A message is added to `notes` for each file that is ignored although it could be an input.
    """
    notes = [] if notes is None else notes
    groups = defaultdict[tuple[tuple[int, str], ...], list[Path]](list)
    for entry in _list_entries(directory, notes):
        name = _get_day_name(entry) if entry.is_dir() else remove_sitting_suffix(entry.stem)
        groups[get_natural_sort_key(name)].append(entry)
    ordered = sorted(groups.values(), key=lambda entries: _get_order_key(entries[0]))
    _require_distinct_days([entries[0] for entries in ordered])
    return [_classify_files(entries, notes) for entries in ordered]


def _get_order_key(entry: Path) -> tuple[object, ...]:
    """The directory "day3 morning" precedes "day3 afternoon"."""
    name = _get_day_name(entry)
    day_key, name_key = map(get_natural_sort_key, (remove_sitting_suffix(name), name))
    return day_key, parse_file_name(f"{name}.day").position, name_key


def _require_distinct_days(entries: list[Path]) -> None:
    for entry in entries:
        if _UNSORTABLE_DATE.match(_get_day_name(entry)):
            raise CourtscribeError(
                f"{entry}: the days' order is taken from their names. "
                "Name it by its number, or by its date as in 2027-01-31."
            )
    by_number = defaultdict[tuple[tuple[int, str], ...], list[Path]](list)
    for entry in entries:
        if match := _FIRST_NUMBER.match(_get_day_name(entry)):
            by_number[get_natural_sort_key(match[1])].append(entry)
    for first, second in (pair for group in by_number.values() for pair in permutations(group, 2)):
        first_prefix, second_prefix = map(_get_prefix, (first, second))
        # "certified day3.txt" next to "day3" would become a day, and train that day's models.
        is_same_day = second_prefix[len(second_prefix) - len(first_prefix) :] == first_prefix
        if is_same_day and (first.is_file() or second.is_file() or first_prefix != second_prefix):
            raise CourtscribeError(
                f"{first} and {second.name} may be one sitting or two. Put each day's files "
                "in a directory of its own."
            )


def _get_prefix(entry: Path) -> tuple[tuple[int, str], ...]:
    """The words before the first number of its name."""
    return get_natural_sort_key(re.split(r"\d", _get_day_name(entry))[0])


def _classify_files(entries: list[Path], notes: list[str]) -> DayInputs:
    files = [
        file
        for entry in entries
        for file in (_list_entries(entry, notes) if entry.is_dir() else [entry])
    ]
    transcripts = [file for file in files if file.suffix.lower() in READERS]
    tables = [file for file in files if file.suffix.lower() == ".csv"]
    audio = [file for file in files if file not in (*transcripts, *tables)]
    for sitting_directory in filter(Path.is_dir, audio):
        inner_files = _list_entries(sitting_directory, [])
        # A recorder's own tables lie beside its audio.
        tables += (f for f in inner_files if f.name.lower() == "speakers.csv")
    # A sittings.csv is part of the recording, so that a change to it makes a new draft.
    sitting_lists = [table for table in tables if is_sitting_list(table)]
    speaker_lists = [table for table in tables if table not in sitting_lists]
    audio += sitting_lists if audio else ()
    # A day takes its recording's name, so that adding a transcript never renames it.
    primary_entry = min(entries, key=lambda entry: entry in (*transcripts, *tables))
    name = _get_day_name(primary_entry)
    if len({get_natural_sort_key(_get_day_name(entry)) for entry in entries}) > 1:
        name = remove_sitting_suffix(name)
    return DayInputs(name, audio, transcripts, speaker_lists)


def _list_entries(directory: Path, notes: list[str]) -> list[Path]:
    entries = [entry for entry in directory.glob("*") if not CLUTTER.fullmatch(entry.name)]
    names = {entry.name for entry in entries}
    inputs = []
    for entry in sorted(entries, key=lambda entry: (get_natural_sort_key(entry.name), entry.name)):
        name, suffix = _get_day_name(entry), "" if entry.is_dir() else entry.suffix
        is_text = suffix.lower() in (*READERS, ".csv")
        original_name = remove_copy_mark(name) + suffix
        if original_name != entry.name and original_name in names:
            notes.append(f"{entry} is ignored, as a copy of {original_name}.")
        elif (is_text or not suffix) and _NOT_A_TRANSCRIPT.search(name):
            notes.append(f"{entry} is ignored, since its name says that it is no transcript.")
        elif suffix.lower() in (".doc", ".odt", ".pages"):
            notes.append(f"{entry} is ignored. If it is a transcript, save it as DOCX.")
        elif suffix.lower() not in OTHER_SUFFIXES:
            inputs.append(entry)
    return inputs


def _get_day_name(entry: Path) -> str:
    return entry.name if entry.is_dir() else entry.stem
