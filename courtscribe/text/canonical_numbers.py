"""One form for the different ways of saying a number, such as "nine one one" and "911"."""

import re
from collections.abc import Sequence
from itertools import takewhile

from courtscribe.text.numbers import (
    CARDINAL_WORDS,
    MAX_UNGROUPED_DIGITS,
    ORDINALS,
    SCALES,
    SPOKEN_DIGITS,
    can_be_range,
    parse_cardinal,
    parse_halves,
    spell_digits,
    spell_year_or_cardinal,
)

# Two digits in a row are more often an estimate ("two, three days") than one number.
_MIN_DIGIT_COUNT = 3
# Lower values in two halves are clock times.
_YEARS = range(1300, 2100)
_NUMBER = f"(?:{'|'.join(sorted(CARDINAL_WORDS))})"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"( {_NUMBER}| o'clock) ([ap])m(?= )", r"\1 \2 m"),
        (r" o'clock(?= o'clock | [ap] m )", ""),
        (rf" and(?=(?: {_NUMBER}){{1,2}} (?:cents?|pence|penny) )", ""),
        (rf"(?<= )({'|'.join(SCALES)}) and(?= (?:{'|'.join(sorted(ORDINALS))}) )", r"\1"),
        (rf" (?:zero|oh)(?= point {_NUMBER} )", ""),
        (rf" negative(?= {_NUMBER} | point {_NUMBER} )", " minus"),
        (r" one(?= (?:half|third|quarter|eighth) )", " a"),
    )
]
_REWRITE_TRIGGERS = frozenset("am pm o'clock and point negative half third quarter eighth".split())


def canonicalise_numbers(words: list[str]) -> list[str]:
    """Rewrite the numbers in lower-case `words`. All other words stay as they are."""
    if CARDINAL_WORDS.isdisjoint(words):
        return words
    result: list[str] = []
    index = 0
    while index < len(words):
        if words[index] in CARDINAL_WORDS or words[index] in ("a", "oh"):
            replacement, index = _respell_number(words, index)
            result += replacement
        else:
            result.append(words[index])
            index += 1
    if _REWRITE_TRIGGERS.isdisjoint(result):
        return result
    text = f" {' '.join(result)} "
    for pattern, template in _REWRITES:
        text = pattern.sub(template, text)
    return text.split()


def _respell_number(words: Sequence[str], start: int) -> tuple[list[str], int]:
    """The canonical words of the number at `start`, and the index after it."""
    following = (words[index] for index in range(start, len(words)))
    digits = "".join(SPOKEN_DIGITS[word] for word in takewhile(SPOKEN_DIGITS.get, following))
    is_fraction = start > 0 and words[start - 1] == "point"
    if len(digits) >= (2 if is_fraction else _MIN_DIGIT_COUNT) and digits != "0" * len(digits):
        is_value = not is_fraction and digits[0] != "0" and len(digits) <= MAX_UNGROUPED_DIGITS
        spelled = spell_year_or_cardinal(int(digits)) if is_value else spell_digits(digits)
        return spelled, start + len(digits)
    if len(digits) > 1:
        return list(words[start : start + len(digits) - 1]), start + len(digits) - 1
    parsed = parse_halves(words, start)
    if not (parsed and parsed.value in _YEARS and not can_be_range(parsed.value)):
        parsed = parse_cardinal(words, start)
    if parsed is None:
        return [words[start]], start + 1
    return spell_year_or_cardinal(parsed.value), parsed.end
