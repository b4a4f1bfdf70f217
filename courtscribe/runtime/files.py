"""Reading input text files, and writing output files atomically."""

import csv
import hashlib
import io
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ftfy
import ftfy.fixes

from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.runtime.validation import parse_json, validate_value


def require_file(path: Path) -> None:
    if path.is_dir():
        raise CourtscribeError(f"{path} is a directory. Name the files inside it.")
    if not path.exists():
        raise CourtscribeError(f"{path} does not exist. Check the path.")
    if path.is_file() and path.stat().st_size == 0:
        raise CourtscribeError(f"{path} is empty. Copy or export it again.")


def require_distinct_output(path: Path, inputs: Iterable[Path]) -> None:
    if path.is_dir() or any(path.resolve() == source.resolve() for source in inputs):
        raise CourtscribeError(f"{path} is a directory or an input file. Choose another name.")


def read_text(path: Path) -> str:
    """Decode a user's text file to NFC. Of the control characters, only whitespace is kept."""
    require_file(path)
    limits.require_within_limit(path, path.stat().st_size / 2**20, limits.MAX_TEXT_MEGABYTES, "MB")
    text, encoding = ftfy.guess_bytes(path.read_bytes())
    if not encoding.startswith("utf"):
        # One invalid byte makes UTF-8 decode as Windows-1252, and this reverses that.
        text = ftfy.fixes.decode_inconsistent_utf8(text)
    return ftfy.fix_text(
        text.replace("\v", "\n"),
        fix_encoding=False,
        # The other repairs would alter valid text.
        fix_c1_controls=False,
        fix_character_width=False,
        fix_latin_ligatures=False,
        fix_line_breaks=False,
        uncurl_quotes=False,
        unescape_html=False,
    )


def compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path in the same directory, renamed to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield temporary_path
        # Without fsync, a power failure after the rename can leave `path` empty.
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")


def write_versioned_json(path: Path, version: int, **fields: object) -> None:
    write_text(path, json.dumps({"format_version": version, **fields}, ensure_ascii=False) + "\n")


def read_versioned_json[Value](
    path: Path, version: int, field: str, field_type: type[Value]
) -> Value:
    """Return `field` from a JSON file whose format version must equal `version`."""
    fix = "Restore it, or move it away."
    document = parse_versioned_json(path.read_bytes(), version, path, fix)
    return validate_value(document.get(field), field_type, path, fix, field)


def parse_versioned_json(
    content: str | bytes, version: int, path: Path, fix: str
) -> dict[str, Any]:
    """Return the fields other than `format_version`, unvalidated, if that equals `version`."""
    document = parse_json(content, dict[str, Any], path, fix)
    if "format_version" not in document:
        raise CourtscribeError(f"{path}: format_version is missing. {fix}")
    require_version(path, document.pop("format_version"), version)
    return document


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_escape_formula, row) for row in rows)
    # Excel needs a byte order mark for non-ASCII text, but other CSV parsers mishandle one.
    write_text(path, "\ufeff" * (not buffer.getvalue().isascii()) + buffer.getvalue())


def _escape_formula(cell: object) -> object:
    """Prefix a quote, since a spreadsheet would evaluate a cell such as "=..." as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def require_version(path: Path, actual: object, supported: int | str) -> None:
    if str(actual) != str(supported):
        raise CourtscribeError(
            f"{path} has format version {actual}, and this courtscribe reads version {supported}. "
            "Upgrade courtscribe."
        )
