"""The one normaliser of training, decoding and scoring: lower-case words, as spoken.

`normalise_word` needs no context, so a search can apply it while a sentence is unfinished.
`normalise` also unifies the numbers that span several written words.
"""

import re
import unicodedata
from functools import lru_cache

from courtscribe.text.canonical_numbers import canonicalise_numbers
from courtscribe.text.numbers import (
    add_suffix,
    spell_cardinal,
    spell_digits,
    spell_number,
    spell_second_half,
)
from courtscribe.text.polarity import ANSWER_SPELLINGS, ANSWERS

FILLERS = frozenset({"uh", "um", "er", "erm"})
"""A layout may hide these, so a sealed phrase must match with or without them."""
_HYPHENATED_ANSWERS = "|".join(
    sorted(word for word in (*ANSWERS, *ANSWER_SPELLINGS) if "-" in word)
)
_FIGURE = r"(?:[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)*|(?<![\w.])\.[0-9]+)"
_PART = re.compile(
    rf"""(?P<answer>\b(?:{_HYPHENATED_ANSWERS})\b)
    | (?P<identifier>(?<![0-9])(?:(?:1-)?(?:[0-9]{{3}}-){{2}}[0-9]{{4}}
        | [0-9]{{3}}-[0-9]{{2}}-[0-9]{{4}} | [0-9]{{3}}-(?![1-9][0-9]00)[0-9]{{4}})(?![0-9]))
    | (?P<hour>[0-9][0-9]?):(?P<minutes>[0-5][0-9])(?![0-9])
    | (?P<numerator>[0-9])\u2044(?P<denominator>[0-9][0-9]?)
    | (?P<minus>(?<![^\s(\["'\u201c$£€])-)? (?P<currency>[$£€])? (?P<figure>{_FIGURE})
      (?: (?P<suffix>(?:st|nd|rd|th|'?s)\b) | (?(currency)(?P<scale>(?:k|m|bn?)\b)|(?!)) )?
    | (?P<word>[^\W\d_]+(?:'[^\W\d_]+)* | [%&+¢])""",
    re.VERBOSE,
)
_SCALE_ABBREVIATIONS = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
# Symbol -> the unit, the subunit and the subunit's plural.
_CURRENCIES = {
    "$": ("dollar", "cent", "cents"),
    "£": ("pound", "penny", "pence"),
    "€": ("euro", "cent", "cents"),
}
_DENOMINATORS = {2: "half", 4: "quarter"}
_SPELLINGS = {
    **ANSWER_SPELLINGS,
    "mister": "mr",
    "missus": "mrs",
    "doctor": "dr",
    "ok": "okay",
    "%": "percent",
    "&": "and",
    "+": "plus",
    "¢": "cents",
}
# Applied before NFKC, which would join "1½" or "10²" into one figure.
_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201b\u02bc\u02b9\u2032\uff07\u00b4`", "'")
    | dict.fromkeys("\u2010\u2011\u2212", "-")
    | {superscript: f" {superscript}" for superscript in "¹²³"}
)
_MIXED_FRACTION = re.compile(r"(?<=[0-9]) ?([¼-¾⅐-⅞]|(?<= )[1-7]/[2348](?![0-9/]))")
_SCALED_AMOUNT = re.compile(rf"([$£€])({_FIGURE})[ -](thousand|[mb]illion|trillion)\b", re.I)
_AREA_CODE = re.compile(r"\(([0-9]{3})\) ?(?=[0-9]{3}-[0-9]{4})")
_DIGIT = re.compile("[0-9]")


def normalise(text: str) -> list[str]:
    if _DIGIT.search(text):
        text = _AREA_CODE.sub(r"\1-", _expand_mixed_fractions(" ".join(text.split())))
        text = _SCALED_AMOUNT.sub(lambda m: f"{m[2]} {m[3]} {_CURRENCIES[m[1]][0]}s", text)
    return canonicalise_numbers([word for each in text.split() for word in normalise_word(each)])


@lru_cache(maxsize=2**17)
def normalise_word(written: str) -> tuple[str, ...]:
    if not written.isascii():
        written = _expand_mixed_fractions(written).translate(_CHARACTERS)
        written = unicodedata.normalize("NFKC", written)
    parts = _PART.finditer(written.casefold().replace("`", "'"))
    return tuple(word for part in parts for word in _spell_part(part))


def _expand_mixed_fractions(text: str) -> str:
    return _MIXED_FRACTION.sub(lambda match: " and " + match[1].replace("/", "\u2044"), text)


def _spell_part(part: re.Match[str]) -> list[str]:
    if part["identifier"]:
        return spell_digits(part["identifier"].replace("-", ""))
    if part["hour"]:
        minutes = spell_second_half(int(part["minutes"]))
        return spell_cardinal(int(part["hour"])) + (minutes or ["o'clock"])
    if part["numerator"]:
        numerator, denominator = int(part["numerator"]), int(part["denominator"])
        *head, last = spell_cardinal(denominator)
        name = _DENOMINATORS.get(denominator) or add_suffix(last, "th")
        return [*spell_cardinal(numerator), *head, name + "s" * (numerator > 1)]
    if not part["figure"]:
        return [_SPELLINGS.get(part[0], part[0])]
    sign = ["minus"] if part["minus"] else []
    if part["currency"]:
        return sign + _spell_amount(part["figure"], part["currency"], part["scale"])
    return sign + spell_number(part["figure"], part["suffix"] or "")


def _spell_amount(figure: str, currency: str, scale: str | None) -> list[str]:
    unit, subunit, subunits = _CURRENCIES[currency]
    whole, _, fraction = figure.partition(".")
    # An amount is neither a year nor an identifier, whether or not it has commas.
    if whole.isdecimal() and len(whole) < 16:
        whole = f"{int(whole):,}"
    if scale or len(fraction) not in (0, 2):
        scales = [_SCALE_ABBREVIATIONS[scale]] if scale else []
        return [*spell_number(f"{whole}.{fraction}".rstrip(".")), *scales, unit + "s"]
    cents = int(fraction or 0)
    major = [*spell_number(whole or "0"), unit + "s" * (whole != "1")]
    if not cents:
        return major
    minor = [*spell_cardinal(cents), subunit if cents == 1 else subunits]
    return minor if whole in ("", "0") else major + minor
