"""Writing spoken numbers as figures, which engines do only some of the time.

A run of number words becomes a figure only if its context leaves one interpretation. Otherwise
the words stay as they were said, and the figure is offered as an alternative.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from courtscribe.postprocessing.word_classes import MONTHS
from courtscribe.text.numbers import (
    CARDINAL_WORDS,
    ORDINALS,
    PLURALS,
    SCALES,
    SPOKEN_DIGITS,
    can_be_range,
    parse_cardinal,
    parse_halves,
)
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.tokens import Alternative, Word
from courtscribe.transcript.words import get_texts, merge_words, normalise_words

_MIN_FIGURE = 11
# Seconds between two words of a run. A longer pause can separate two numbers.
_MAX_PAUSE = 0.5
_FIGURE_PROBABILITY = 0.3
_LEFT_CONTEXT_WORDS = 4

_FRACTIONS = frozenset({"half", "halves", "quarter", "quarters", *(f"{w}s" for w in ORDINALS)})
_FINAL_WORDS = frozenset({*ORDINALS, *PLURALS, *_FRACTIONS} - {"seconds", "quarters"})
"""Words that end a run: no number word follows an ordinal, a plural or a fraction."""
_BEFORE_YEAR = MONTHS | set(
    "in of since until till from to through by before after during between and or for the year "
    "fiscal early late mid spring summer fall autumn winter".split()
)
_AFTER_YEAR = frozenset(
    "and or but so to through until when where that which the a an i we you he she they it there "
    "is was were did do had have in on at for with as because correct right yes no".split()
)
_PRICE_OR_TIME_WORDS = frozenset(
    "cost costs price priced paid pay charge charged fee worth sold bought time hours".split()
)
_SINGULAR_UNITS = frozenset(
    "dollar pound euro cent second minute hour day week month year inch foot yard mile metre meter "
    "ounce gram milligram gallon litre liter page point person man bedroom story".split()
)
_UNITS = (
    _SINGULAR_UNITS
    | {unit + "s" for unit in _SINGULAR_UNITS}
    | set("percent per feet inches pence bucks quid people men women times degrees o'clock".split())
)
_NUMBERING_LABELS = frozenset("section paragraph rule version clause table figure item".split())


@dataclass(frozen=True)
class _Context:
    """The lower-case words around a run. Punctuation next to the run hides the words beyond it."""

    preceding: list[str]
    following: list[str]
    is_hyphenated: bool
    """Whether the engine hyphenated the run's last word, as in "twenty-five"."""

    @property
    def previous_word(self) -> str:
        return self.preceding[-1] if self.preceding else ""

    @property
    def next_word(self) -> str:
        return self.following[0] if self.following else ""


class _Figure(NamedTuple):
    text: str
    is_certain: bool


def inverse_normalise_numbers(words: Sequence[Word]) -> list[Word]:
    result: list[Word] = []
    start = 0
    while start < len(words):
        end = _find_run_end(words, start)
        result += _format_run(words, start, end) if end > start else [words[start]]
        start = max(end, start + 1)
    return result


def _split_word(word: Word) -> list[str]:
    return split_punctuation(word.text.lower())[1].split("-")


def _find_run_end(words: Sequence[Word], start: int) -> int:
    """The index after the run of number words at `start`, or `start` if there is none."""
    end = start
    for index in range(start, len(words)):
        lead, _, trail = split_punctuation(words[index].text)
        *head, last = _split_word(words[index])
        if index > start and lead:
            break
        if last in CARDINAL_WORDS or (last in _FINAL_WORDS and (head or index > start)):
            if not all(part in CARDINAL_WORDS or part in SPOKEN_DIGITS for part in head):
                break
            is_new_number = last in _FINAL_WORDS and _split_word(words[index - 1]) == ["point"]
            end = end if is_new_number and index > start else index + 1
        elif head or index == start or not _can_join(_split_word(words[index - 1])[-1], last):
            break
        if trail or last in _FINAL_WORDS:
            break
    return end


def _can_join(previous_word: str, word: str) -> bool:
    return word in ("point", "oh", "o") or (word == "and" and previous_word in SCALES)


def _format_run(words: Sequence[Word], start: int, end: int) -> list[Word]:
    run = list(words[start:end])
    context = _get_context(words, start, end)
    figure = _find_figure([part for word in run for part in _split_word(word)], context)
    if figure is None:
        return run
    has_pause = any(right.start - left.end > _MAX_PAUSE for left, right in pairwise(run))
    # "20 five" and "point twenty five" are parts of a longer number.
    neighbours = context.previous_word[-1:] + context.next_word[:1]
    is_partial = any(map(str.isdigit, neighbours)) or context.previous_word in ("point", "oh")
    if figure.is_certain and not (has_pause or is_partial):
        lead, _, trail = split_punctuation(" ".join(get_texts(run)))
        return [merge_words(run, lead + figure.text + trail)]
    alternative = Alternative(figure.text, " ".join(normalise_words(run)), _FIGURE_PROBABILITY)
    return [replace(run[0], alternatives=(*run[0].alternatives, alternative)), *run[1:]]


def _get_context(words: Sequence[Word], start: int, end: int) -> _Context:
    preceding = words[max(0, start - _LEFT_CONTEXT_WORDS) : start]
    following = [] if split_punctuation(words[end - 1].text)[2] else words[end : end + 2]
    if preceding and set(split_punctuation(preceding[-1].text)[2]) & set(".?!"):
        preceding = []
    return _Context(
        [part for word in preceding for part in _split_word(word)],
        [part for word in following for part in _split_word(word)],
        len(_split_word(words[end - 1])) > 1,
    )


def _find_figure(parts: list[str], context: _Context) -> _Figure | None:
    """None if `parts` are not one number, or are a number that reporters leave in words."""
    if any(part.endswith("illion") for part in parts):
        return None
    if "point" in parts:
        return _find_decimal(parts, context)
    if parts[-1] in ORDINALS:
        return _find_ordinal([*parts[:-1], ORDINALS[parts[-1]]], context)
    if parts[-1] in PLURALS:
        year = _find_year_or_time([*parts[:-1], PLURALS[parts[-1]]], context)
        return year._replace(text=year.text + "s") if year and year.text.isdigit() else None
    value = _parse_whole(parts)
    if value is None:
        return _find_year_or_time(parts, context)
    return _find_cardinal(value, parts, context) if value >= _MIN_FIGURE else None


def _parse_whole(parts: Sequence[str]) -> int | None:
    parsed = parse_cardinal(parts)
    return parsed.value if parsed and parsed.end == len(parts) else None


def _find_cardinal(value: int, parts: list[str], context: _Context) -> _Figure:
    # "Two thousand eighteen" can be a year, but "one thousand nine hundred" cannot.
    needs_comma = value >= 10_000 or ("hundred" in parts and value >= 1000)
    is_year = value == 1900 and parts[0] == "nineteen" and context.previous_word == "in"
    text = f"{value:,}" if needs_comma and not is_year else str(value)
    # "Between one hundred and fifty" can be a range.
    is_range = "and" in parts and context.previous_word == "between" and context.next_word != "and"
    # "Twenty five dollar bills" can be twenty bills of five dollars.
    is_count_of_compounds = (
        len(parts) > 1
        and parts[-1] not in SCALES
        and context.next_word in _SINGULAR_UNITS
        and not context.is_hyphenated
        and context.previous_word not in ("a", "an")
    )
    is_fraction = context.next_word in _FRACTIONS - {"seconds"}
    is_first_half = len(parts) == 1 and context.next_word in CARDINAL_WORDS
    return _Figure(text, not (is_range or is_count_of_compounds or is_fraction or is_first_half))


def _find_decimal(parts: list[str], context: _Context) -> _Figure | None:
    index = parts.index("point")
    whole, fraction = _parse_whole(parts[:index]), parts[index + 1 :]
    if whole is None or not all(part in SPOKEN_DIGITS for part in fraction):
        return None
    digits = "".join(SPOKEN_DIGITS[part] for part in fraction)
    # After "one", "point" can be the noun: "at one point two officers came in".
    is_certain = (
        whole != 1
        or digits.startswith("0")
        or context.previous_word in _NUMBERING_LABELS
        or (context.next_word == "percent" and context.previous_word != "at")
    )
    return _Figure(f"{whole:,}.{digits}", is_certain and context.next_word not in CARDINAL_WORDS)


def _find_ordinal(parts: list[str], context: _Context) -> _Figure | None:
    value = _parse_whole(parts)
    if value is None or parts[-1] in SCALES:
        return None
    suffix = {"one": "st", "two": "nd", "three": "rd"}.get(parts[-1], "th")
    # "A twenty second delay" and "the twenty first graders" hold no ordinal of that value.
    is_date = context.previous_word in MONTHS - {"may", "march"} or (
        context.previous_word in ("the", "may", "march")
        and context.next_word in _AFTER_YEAR | MONTHS | {"", "of", "century"}
    )
    return _Figure(f"{value}{suffix}", is_date)


def _find_year_or_time(parts: list[str], context: _Context) -> _Figure | None:
    parsed = parse_halves(parts)
    if parsed is None or parsed.end != len(parts):
        return None
    hour, minutes = divmod(parsed.value, 100)
    if 1 <= hour <= 12 and minutes < 60:
        has_meridiem = "".join(context.following).replace(".", "")[:2] in ("am", "pm")
        is_time = context.next_word in ("a", "p", "am", "pm", "a.m.", "p.m.") and has_meridiem
        return _Figure(f"{hour}:{minutes:02}", is_time and context.following != ["a", "month"])
    if hour not in (17, 18, 19, 20):
        return None
    follows_month = not MONTHS.isdisjoint(context.preceding[-3:])
    if can_be_range(parsed.value):
        is_year = (follows_month or context.previous_word in ("in", "since", "year", "of")) and (
            not context.next_word or context.next_word in _AFTER_YEAR - {"or", "to"}
        )
    else:
        is_year = follows_month or context.previous_word in _BEFORE_YEAR
    is_quantity = context.next_word in _UNITS or not _PRICE_OR_TIME_WORDS.isdisjoint(
        context.preceding
    )
    return _Figure(str(parsed.value), is_year and not is_quantity)
