"""How a reporter writes percentages, times, money and dates."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from courtscribe.postprocessing.substitution import substitute_words
from courtscribe.postprocessing.word_classes import MONTHS
from courtscribe.text.numbers import ORDINALS, parse_small_number
from courtscribe.transcript.tokens import Word

_FIGURE = r"(?<![^\s\"(])\d+(?:,\d{3})*(?:\.\d+)?"
_MONTH = "|".join(sorted(month.title() for month in MONTHS))
_ORDINAL = "|".join(sorted(word for word in ORDINALS if parse_small_number(ORDINALS[word])))
_PERCENTAGE = re.compile(r"(?<=\d)(?:%| percent\b| per cent\b)")
_PERCENT_WORD = re.compile(r"\bper ?cent\b")
# "Am" is also a verb: "on page 5 am I right".
_TIME = re.compile(
    r"(?<![^\s\"(])(1[0-2]|0?[1-9])(?:([:.])([0-5]\d))? ?(?!am I\b)"
    r"(?:([AaPp])\. ?[Mm]\b\.?|([ap] ?m|[AP]M)\b)"
)
_BARE_TIME = re.compile(r"(?<![^\s\"(])(\d\d?):([0-5]\d)(?![\d:])")
_AMOUNT = re.compile(rf"({_FIGURE}(?: [mb]illion)?) (dollars|pounds)\b(?!')")
_DATE = re.compile(rf"\b({_MONTH}) (\d\d?)(st|nd|rd|th)?\b(?=, \d{{4}}|[.?]|$)")
_SPOKEN_DAY = re.compile(
    rf"(?:(?<=\bthe )({_ORDINAL})(?= of (?:{_MONTH})\b))"
    rf"|(?:\b({_MONTH}) ({_ORDINAL})(?=[,.?]|$| \d| of \d))"
)
_SHORT_YEAR = re.compile(
    r"(?<!\S)(?<!age )(?<!aph )(?<!ine )'?[6-9]\d"
    r"(?=[,.?](?!\d)|$| (?:and|or|to|when|I|we|you|it|the)\b)"
)
_CURRENCY_SYMBOLS = {"dollars": "$", "pounds": "£"}
# The evidence that the built-in style is worth, in occurrences.
_PRIOR_COUNT = 1.5


class NumberFormats(Struct, frozen=True):
    """The defaults are the built-in style."""

    percent: str = " percent"
    meridiem: str = "a.m."
    time_separator: str = ":"
    currencies: tuple[str, ...] = ("dollars",)
    """Those written as a symbol. Pounds can be a weight, so they need the case's evidence."""
    has_day_suffix: bool = True
    short_years: tuple[str, ...] = ()
    """The numbers that are usually years without their century, and so have an apostrophe."""


def learn_number_formats(text: str) -> NumberFormats:
    def choose_commonest(values: list[str], default: str) -> str:
        options = dict.fromkeys([default, *values])
        return max(options, key=lambda v: values.count(v) + _PRIOR_COUNT * (v == default))

    default, times = NumberFormats(), _TIME.findall(text)
    meridiems = ["a.m." if time[3] else "AM" if time[4].isupper() else "am" for time in times]
    units = [unit for _, unit in _AMOUNT.findall(text)]
    suffixes = [suffix for _, _, suffix in _DATE.findall(text)]
    years = Counter(match[0] for match in _SHORT_YEAR.finditer(text))
    return NumberFormats(
        choose_commonest(_PERCENTAGE.findall(text), default.percent),
        choose_commonest(meridiems, default.meridiem),
        choose_commonest([time[1] for time in times if time[1]], default.time_separator),
        tuple(
            unit
            for unit, symbol in _CURRENCY_SYMBOLS.items()
            if text.count(symbol) - units.count(unit)
            > (
                -_PRIOR_COUNT
                if unit in default.currencies
                else _PRIOR_COUNT + 9 * units.count(unit)
            )
        ),
        suffixes.count("") < 9 * (len(suffixes) - suffixes.count("")) + 2 * _PRIOR_COUNT,
        tuple(
            number
            for number in sorted({each[-2:] for each in years})
            if years["'" + number] > 2 * (years[number] + _PRIOR_COUNT)
        ),
    )


def apply_number_formats(words: Sequence[Word], formats: NumberFormats) -> list[Word]:
    def format_time(match: re.Match[str]) -> str:
        letter = (match[4] or match[5])[0]
        letter = letter.upper() if formats.meridiem.isupper() else letter.lower()
        minutes = formats.time_separator + match[3] if match[3] else ""
        return f"{match[1]}{minutes} {letter}{formats.meridiem[1:]}"

    def format_amount(match: re.Match[str]) -> str:
        is_symbol = match[2] in formats.currencies
        return _CURRENCY_SYMBOLS[match[2]] + match[1] if is_symbol else match[0]

    def format_day(match: re.Match[str]) -> str:
        ordinal = match[1] or match[3]
        return f"{match[2] or ''} {parse_small_number(ORDINALS[ordinal])}{ordinal[-2:]}".strip()

    percent_word = formats.percent.strip(" %")
    rules = (
        (_PERCENTAGE, lambda match: formats.percent),
        (_PERCENT_WORD, lambda match: percent_word or match[0]),
        (_TIME, format_time),
        (_BARE_TIME, lambda match: match[1] + formats.time_separator + match[2]),
        (_AMOUNT, format_amount),
        (_SHORT_YEAR, lambda match: "'" * (match[0] in formats.short_years) + match[0]),
        (_SPOKEN_DAY, format_day),
        (_DATE, lambda match: match[0] if formats.has_day_suffix else f"{match[1]} {match[2]}"),
    )
    result = list(words)
    for pattern, format_match in rules:
        result = substitute_words(result, pattern, format_match)
    return result
