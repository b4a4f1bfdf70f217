"""Reading user-edited TOML files into frozen dataclasses."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text
from courtscribe.runtime.validation import TYPE_DESCRIPTIONS, validate_value

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_SETTING_DESCRIPTIONS = TYPE_DESCRIPTIONS | {"array": 'a list, such as ["one", "two"]'}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CourtscribeError(f'{path}: {error}. Write each setting as name = "value".') from error
    return {name.lower(): value for name, value in table.items()}


def apply_overrides[Settings: DataclassInstance](
    defaults: Settings, table: Mapping[str, Any], source: object
) -> Settings:
    """Override `defaults` from `table`. Each value needs its default's type; dates become str."""
    values = {field.name: getattr(defaults, field.name) for field in fields(defaults)}
    for key, value in table.items():
        name = parse_choice(key, values, "setting", source)
        if isinstance(value, list):
            value = list(map(str, value))
        values[name] = value.isoformat() if hasattr(value, "isoformat") else value
    return validate_value(values, type(defaults), source, descriptions=_SETTING_DESCRIPTIONS)


def parse_choice(value: str, choices: Collection[str], category: str, source: object) -> str:
    """Return the member of `choices` that matches `value`, ignoring case and separators."""
    key = value.strip().lower().replace("-", "_").replace(" ", "_")
    for name in choices:
        if name.replace("-", "_") == key:
            return name
    (nearest,) = get_close_matches(key, choices, 1, 0)
    raise CourtscribeError(f"{source}: {value!r} is not a {category}. The nearest is {nearest!r}.")
