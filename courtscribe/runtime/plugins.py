"""Loading a user-defined strategy or engine."""

import runpy
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from courtscribe.errors import CourtscribeError


def load_plugin(reference: str, plugin_type: str, built_in_names: Iterable[str]) -> Any:
    """`reference` is `FILE.py:NAME` or `MODULE:NAME`."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise CourtscribeError(
            f"There is no {plugin_type} {reference!r}. "
            f"Use {', '.join(built_in_names)}, or FILE.py:NAME."
        )
    try:
        return runpy.run_path(source)[name] if source.endswith(".py") else resolve_name(reference)
    except (AttributeError, ImportError, KeyError, OSError, ValueError) as error:
        raise CourtscribeError(
            f"The {plugin_type} {reference} does not load ({error!r}). Check the file and the name."
        ) from error
