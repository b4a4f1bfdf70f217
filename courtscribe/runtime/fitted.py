"""The constants that `benchmarks/fit_constants.py` fits on the tuning recordings."""

from functools import cache
from pathlib import Path
from typing import Any

from courtscribe.runtime.files import parse_versioned_json

VERSION = 1
FITTED_PATH = Path(__file__).with_suffix(".json")


@cache
def get_fitted(section: str) -> dict[str, Any]:
    stored = parse_versioned_json(FITTED_PATH.read_bytes(), VERSION, FITTED_PATH, "Install again.")
    constants: dict[str, Any] = stored[section]
    return constants
