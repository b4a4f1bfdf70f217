"""English number words: spelling figures as words, and parsing words as values."""

from collections.abc import Sequence
from typing import NamedTuple

_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_VALUES = {word: value for value, word in enumerate(_BELOW_TWENTY)} | {
    word: 10 * tens for tens, word in enumerate(_TENS, 2)
}
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
DIGITS = {word: str(value) for value, word in enumerate(_BELOW_TWENTY[:10])}
SPOKEN_DIGITS = DIGITS | {"oh": "0", "o": "0"}
CARDINAL_WORDS = frozenset([*_VALUES, *SCALES])
MAX_UNGROUPED_DIGITS = 6
"""A longer figure without commas is an identifier, and is read digit by digit."""
_MAX_GROUPED_DIGITS = 15


def add_suffix(word: str, suffix: str) -> str:
    """The ordinal of a cardinal `word` or, if `suffix` ends in "s", its plural."""
    stem = word[:-1] + "ie" if word.endswith("y") else word
    if suffix.endswith("s"):
        return stem + ("es" if word == "six" else "s")
    return _IRREGULAR_ORDINALS.get(word, stem + "th")


ORDINALS = {add_suffix(word, "th"): word for word in CARDINAL_WORDS}
"""Ordinal word -> cardinal word."""
PLURALS = {add_suffix(word, "s"): word for word in CARDINAL_WORDS}
NUMBER_WORDS = frozenset([*CARDINAL_WORDS, *ORDINALS])


def spell_number(figure: str, suffix: str = "") -> list[str]:
    """`figure` holds digits, commas and full stops; `suffix` is "th" or "s", for instance."""
    whole, *fractions = figure.split(".")
    words = _spell_whole(whole) if whole else []
    for fraction in fractions:
        words += ["point", *spell_digits(fraction.replace(",", ""))]
    return [*words[:-1], add_suffix(words[-1], suffix)] if suffix else words


def spell_digits(digits: str) -> list[str]:
    return [_BELOW_TWENTY[int(digit)] for digit in digits]


def spell_cardinal(value: int) -> list[str]:
    if value < len(_BELOW_TWENTY):
        return [_BELOW_TWENTY[value]]
    for name, scale in SCALES.items():
        if value >= scale:
            head, remainder = [*spell_cardinal(value // scale), name], value % scale
            break
    else:
        head, remainder = [_TENS[value // 10 - 2]], value % 10
    return head + spell_cardinal(remainder) if remainder else head


def spell_year_or_cardinal(value: int) -> list[str]:
    """A value that can be a recent year is spelled in two halves: "nineteen oh five"."""
    if not (1900 <= value < 2000 or 2010 <= value < 2100):
        return spell_cardinal(value)
    century, year = divmod(value, 100)
    return spell_cardinal(century) + (spell_second_half(year) or ["hundred"])


def spell_second_half(value: int) -> list[str]:
    """The last two digits of a year, or the minutes of a time. Empty for 0."""
    return ["oh"] * (value < 10) + spell_cardinal(value) if value else []


def _spell_whole(figure: str) -> list[str]:
    digits = figure.replace(",", "")
    max_digits = _MAX_GROUPED_DIGITS if "," in figure else MAX_UNGROUPED_DIGITS
    if digits.startswith("0") or len(digits) > max_digits:
        return spell_digits(digits)
    return spell_cardinal(int(digits)) if "," in figure else spell_year_or_cardinal(int(digits))


class ParsedNumber(NamedTuple):
    value: int
    end: int
    """The index after its last word."""


def parse_cardinal(words: Sequence[str], start: int = 0) -> ParsedNumber | None:
    """The longest cardinal that begins at `words[start]`."""
    return _parse_below(words, start, 1000 * max(SCALES.values()))


def parse_halves(words: Sequence[str], start: int = 0) -> ParsedNumber | None:
    """Two halves, as in a year or a time: "nineteen oh five" is 1905 and "nine thirty" is 930."""
    if (first := _parse_below_hundred(words, start)) is None:
        return None
    has_zero = SPOKEN_DIGITS.get(_get_word(words, first.end)) == "0"
    second = _parse_below_hundred(words, first.end + has_zero)
    if second is None or not second.value or (second.value < 10) != has_zero:
        return None
    if _get_word(words, second.end) in SCALES:
        return None
    return ParsedNumber(100 * first.value + second.value, second.end)


def can_be_range(halves: int) -> bool:
    """Whether the two halves can be the bounds of an estimate, as in "twenty, thirty feet"."""
    low, high = divmod(halves, 100)
    return low < high <= low + 2 or (low < high <= 2.5 * low and high % 5 == 0)


def _parse_below(words: Sequence[str], start: int, limit: int) -> ParsedNumber | None:
    """The longest cardinal at `start` whose value is less than `limit`."""
    has_article = _get_word(words, start) == "a" and _get_word(words, start + 1) in SCALES
    parsed = ParsedNumber(1, start + 1) if has_article else _parse_below_hundred(words, start)
    while parsed and (scale := SCALES.get(_get_word(words, parsed.end))):
        if not 0 < parsed.value < min(scale, 1000) or parsed.value * scale >= limit:
            break
        parsed = ParsedNumber(parsed.value * scale, parsed.end + 1)
        has_and = _get_word(words, parsed.end) == "and"
        rest = _parse_below(words, parsed.end + has_and, scale)
        if not (rest and rest.value) or _get_word(words, parsed.end + has_and) == "a":
            continue
        # "Two hundred three hundred" is two numbers, and so is "a thousand and five hundred".
        next_scale = SCALES.get(_get_word(words, rest.end), 0)
        starts_new_number = next_scale and (next_scale == scale or scale > 100)
        if not starts_new_number and not (has_and and rest.value >= 100):
            parsed = ParsedNumber(parsed.value + rest.value, rest.end)
    return parsed


def _parse_below_hundred(words: Sequence[str], start: int) -> ParsedNumber | None:
    if (value := _VALUES.get(_get_word(words, start))) is None:
        return None
    units = _VALUES.get(_get_word(words, start + 1), 0)
    if value >= 20 and 0 < units < 10:
        return ParsedNumber(value + units, start + 2)
    return ParsedNumber(value, start + 1)


def _get_word(words: Sequence[str], index: int) -> str:
    return words[index] if index < len(words) else ""


def parse_small_number(written: str) -> int | None:
    """The value of one lower-case word or figure under 100, such as "7" or "twenty-five"."""
    if written.isascii() and written.isdigit():
        return int(written) if len(written) <= 2 and written == str(int(written)) else None
    parts = written.split("-")
    parsed = _parse_below_hundred(parts, 0)
    return parsed.value if parsed and parsed.end == len(parts) else None
