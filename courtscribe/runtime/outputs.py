"""Writing to a path that the user names, without destroying a file that a person wrote."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from shutil import copy2

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import compute_file_digest, read_versioned_json, write_versioned_json

VERSION = 1


@contextmanager
def protect_outputs(paths: Sequence[Path], report: Callable[[str], None]) -> Iterator[None]:
    """Back up each of `paths` unless it is unchanged since this function last saw it written."""
    for path in filter(Path.is_file, paths):
        if path.stat().st_size and compute_file_digest(path) != _read_digest(path):
            candidates = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
            backup_path = next(each for each in candidates if not each.exists())
            copy2(path, backup_path)
            report(f"{path} may hold someone's work, so it is kept as {backup_path.name}.")
    yield
    for path in filter(Path.is_file, paths):
        write_versioned_json(_get_digest_path(path), VERSION, sha256=compute_file_digest(path))


def _get_digest_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _read_digest(path: Path) -> str | None:
    """None if no digest can be read, in which case a backup is the safe result."""
    try:
        return read_versioned_json(_get_digest_path(path), VERSION, "sha256", str)
    except (CourtscribeError, OSError):
        return None
