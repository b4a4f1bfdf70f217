"""Separating a written word from the punctuation around it."""

import re

DASH = "--"
_DASHES = re.compile("-{2,}")
# Between two figures, an en dash marks a range.
_EN_DASH = re.compile(r"(?<!\d)\u2013|\u2013(?!\d)")
_TYPOGRAPHY = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2013": "-", "\u2014": DASH}
)
_EDGES = re.compile(r"(\W*)(.*?)([^\w%+]*)", re.DOTALL)
_ABBREVIATIONS = frozenset("Mr Mrs Ms Dr Prof St Jr Sr Inc Ltd Corp Ph.D v vs".split())


def split_punctuation(written: str) -> tuple[str, str, str]:
    """Leading punctuation, the word, and trailing punctuation. "Mr." keeps its full stop."""
    if written.isalnum():
        return "", written, ""
    lead, word, trail = _EDGES.fullmatch(written).groups()  # type: ignore[union-attr]
    if trail.startswith(".") and (word in _ABBREVIATIONS or re.fullmatch(r"(\w\.)+[^\W\d]", word)):
        return lead, word + ".", trail[1:]
    return lead, word, trail


def split_written_tokens(text: str) -> list[str]:
    """Split at spaces, with straight quotation marks and with each dash as a token of its own."""
    if not text.isascii():
        text = _EN_DASH.sub(DASH, text).translate(_TYPOGRAPHY)
    return (_DASHES.sub(f" {DASH} ", text) if DASH in text else text).split()
