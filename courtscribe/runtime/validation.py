"""Validating settings, stored JSON and request bodies against their declared types."""

import json
import re
from collections.abc import Mapping

import msgspec

from courtscribe.errors import CourtscribeError

TYPE_DESCRIPTIONS = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "array": "a list",
    "object": "a table of names and values",
}


def validate_value[Value](
    value: object,
    expected_type: type[Value],
    source: object,
    fix: str = "",
    field: str = "",
    descriptions: Mapping[str, str] = TYPE_DESCRIPTIONS,
) -> Value:
    """Convert `value` to `expected_type`, or raise an error naming `source`, the field and `fix`.

    `field` is the name of `value` within `source`, and is empty if `value` is the whole document.
    """
    try:
        return msgspec.convert(value, expected_type)
    # msgspec raises UnicodeEncodeError for a field name that contains a lone surrogate.
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        problem = _describe_error(str(error), field, descriptions)
        raise CourtscribeError(f"{source}: {problem}. {fix}".rstrip()) from error


def parse_json[Value](
    content: str | bytes, expected_type: type[Value], source: object, fix: str, field: str = ""
) -> Value:
    # Unlike msgspec.json, the json module reads the NaN and Infinity that json.dumps writes.
    try:
        value = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise CourtscribeError(f"{source} is damaged. {fix}") from error
    return validate_value(value, expected_type, source, fix, field)


def _describe_error(message: str, field: str, descriptions: Mapping[str, str]) -> str:
    """Reword a msgspec `message`, which is the only record of the error's path and type."""
    problem, _, path = message.partition(" - at `$")
    field = (field + path.rstrip("`")).lstrip(".")
    if match := re.fullmatch(r"Object missing required field `(.+)`", problem):
        return f"{field}.{match[1]} is missing".lstrip(".")
    if match := re.fullmatch(r"Expected `(.+)`, got `.+`", problem):
        expected = " or ".join(descriptions.get(name, name) for name in match[1].split(" | "))
        return f"{field or 'the content'} must be {expected}"
    return f"{field} is not valid ({problem})" if field else problem
