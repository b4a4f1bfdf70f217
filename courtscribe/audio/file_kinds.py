"""Telling a recording's files from the other files in a directory, by their names."""

import re
from collections.abc import Sequence
from pathlib import Path

from courtscribe.transcript.formats import READERS

CLUTTER = re.compile(
    r"[.~#].*|.*~|thumbs\.db|desktop\.ini|backup of .*"
    r"|.*\.(meta\.json|tmp|part|crdownload|bak|old|orig|swp|asd|wbk|lock|lnk|url)",
    re.I,
)
# FFmpeg reads too many formats to list, so the files that hold no audio are listed instead.
OTHER_SUFFIXES = frozenset(
    """.7z .bmp .doc .eml .gif .heic .htm .html .ini .jpeg .jpg .log .md .md5 .msg .numbers .odp
    .ods .odt .pages .pk .pkf .png .ppt .pptx .rar .reapeaks .sfk .sha256 .svg .tif .tiff .toml
    .tsv .webp .xls .xlsm .xlsx .xml .xmp .zip .conf .m3u .rttm""".split()
)
_COPY_MARK = re.compile(
    r"^copy (?:\(\d+\) )?of |\s*\([^()]*(?:conflict|copy)[^()]*\)$|[ _-]+copy(?: \(?\d+\)?)?$"
    r"|\.sync-conflict-.*$|\s*\(\d\)$",
    re.I,
)


def get_natural_sort_key(name: str) -> tuple[tuple[int, str], ...]:
    """A sort key under which "Day 2" equals "day02" and precedes "day10"."""
    parts = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return tuple((int(part), "") if part.isdecimal() else (-1, part) for part in parts)


def remove_copy_mark(stem: str) -> str:
    return _COPY_MARK.sub("", stem)


def is_sitting_list(path: Path) -> bool:
    """Not "sitting 2.csv", which lists that sitting's speakers."""
    return bool(re.fullmatch(r"(sitting|.*sittings.*)\.csv", path.name, re.I))


def list_audio_files(paths: Sequence[Path]) -> list[Path]:
    """`paths`, with each directory replaced by the audio files in it."""
    return [file for path in paths for file in _list_directory(path) or [path]]


def _list_directory(path: Path) -> list[Path]:
    """A recorder's directory of `.trm` files also holds its logs and indexes."""
    files = sorted(filter(Path.is_file, path.glob("*"))) if path.is_dir() else []
    files = [file for file in files if not CLUTTER.fullmatch(file.name)]
    # A copy would shift the track numbers of the files after it.
    originals = {file: f"{remove_copy_mark(file.stem)}{file.suffix}" for file in files}
    names = {file.name for file in files}
    files = [file for file, name in originals.items() if name == file.name or name not in names]
    excluded_suffixes = {*OTHER_SUFFIXES, *READERS, ".csv"}
    return [file for file in files if file.suffix.lower() == ".trm"] or sorted(
        (file for file in files if file.suffix.lower() not in excluded_suffixes),
        key=lambda file: get_natural_sort_key(file.name),
    )
