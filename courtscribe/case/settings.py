"""Reading `case.toml`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from courtscribe.case.presets import PRESETS
from courtscribe.case.storage.day_index import TRANSCRIPT_SUFFIXES
from courtscribe.case.storage.day_inputs import get_natural_sort_key
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import require_version
from courtscribe.runtime.settings import apply_overrides, parse_choice, read_toml
from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.layout.style import Caption
from courtscribe.transcript.model import Role
from courtscribe.transcript.speakers import SpeakerAssignment

VERSION = 1
SETTINGS_FILE = "case.toml"


@dataclass(frozen=True)
class CaseSettings:
    preset: str = "standard"
    layout: str = "federal"
    exports: tuple[str, ...] = ("pdf", "txt")
    continuous_pages: bool = False
    anomalies: bool = True
    terms: tuple[str, ...] = ()
    caption: Caption = Caption()
    people: tuple[SpeakerAssignment, ...] = ()
    days: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By day name: the values of `caption` that differ on that day."""

    def get_day_overrides(self, day_name: str) -> dict[str, Any]:
        return self._days_by_key.get(get_natural_sort_key(day_name), {})

    @cached_property
    def _days_by_key(self) -> dict[object, dict[str, Any]]:
        return {get_natural_sort_key(name): values for name, values in self.days.items()}


def read_settings(path: Path) -> CaseSettings:
    table = read_toml(path)
    require_version(path, table.pop("format_version", VERSION), VERSION)
    caption, people, days = (
        _pop_section(table, name, path) for name in ("caption", "people", "days")
    )
    settings = apply_overrides(CaseSettings(), table, path)
    formats = [suffix[1:] for suffix in TRANSCRIPT_SUFFIXES]
    return replace(
        settings,
        preset=parse_choice(settings.preset, PRESETS, "preset", path),
        exports=tuple(
            parse_choice(export.lstrip("."), formats, "format", path) for export in settings.exports
        ),
        caption=apply_overrides(Caption(), caption, path),
        days={name: _parse_day(values, name, path) for name, values in days.items()},
        people=tuple(
            SpeakerAssignment(
                name,
                Role(
                    parse_choice(
                        str(role), list(map(str, Role)), "role", f"{path}, [people] {name}"
                    )
                ),
            )
            for name, role in people.items()
        ),
    )


def _parse_day(values: object, name: str, path: Path) -> dict[str, Any]:
    fix = 'Write [days.day01] on a line, then date = "May 2, 2026" on the next.'
    table = validate_value(values, dict[str, Any], path, fix, f"days.{name}")
    source = f"{path}, [days.{name}]"
    caption = vars(apply_overrides(Caption(), table, source))
    keys = (parse_choice(key, caption, "setting", source) for key in table)
    return {key: caption[key] for key in keys}


def _pop_section(table: dict[str, Any], name: str, path: Path) -> dict[str, Any]:
    fix = f'Write [{name}] on a line, then a name = "value" on each.'
    section = validate_value(table.pop(name, {}), dict[str, Any], path, fix, name)
    if misplaced_keys := sorted(set(section) & set(vars(CaseSettings()))):
        raise CourtscribeError(
            f"{path}: {misplaced_keys[0]} is under [{name}]. Move it above [caption]."
        )
    return section
