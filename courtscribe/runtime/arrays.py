"""Opening versioned safetensors files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import require_version


@contextmanager
def open_arrays(path: Path, version: str, recovery_hint: str = "run this again") -> Iterator[Any]:
    """Open `path` and check its format `version`. `recovery_hint` ends the error message."""
    try:
        with safe_open(path, "np") as file:
            require_version(path, (file.metadata() or {}).get("format_version"), version)
            yield file
    except SafetensorError as error:
        raise CourtscribeError(f"{path} is damaged. Delete it, and {recovery_hint}.") from error
