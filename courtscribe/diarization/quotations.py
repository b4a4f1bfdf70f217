"""Finding the `first words` of a speaker list in a recording."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from courtscribe.diarization.words import EmbeddedWord
from courtscribe.text.normalise import normalise_word
from courtscribe.text.timecodes import parse_timecode

_QUOTATION = re.compile(r"(\d+:[0-5]\d:[0-5]\d) (.+)")
_TOLERANCE_SECONDS = 3.0
_MIN_SIMILARITY = 75


def find_quotation(quotation: str, words: Sequence[EmbeddedWord]) -> list[int]:
    """The indices in `words` of a quotation such as "0:01:05 Good morning, Your Honor."

    Both the time and the words must match, since a case's list also serves its other recordings.
    """
    if not (match := _QUOTATION.fullmatch(quotation)):
        return []
    time, texts = parse_timecode(match[1]), match[2].split()
    expected = _join_normalised(texts)
    similarities = {
        first: fuzz.ratio(expected, _join_normalised([w.text for w in words[first:][: len(texts)]]))
        for first, word in enumerate(words)
        if abs(word.start - time) <= _TOLERANCE_SECONDS
    }
    first = max(similarities, key=similarities.__getitem__, default=0)
    if not expected or similarities.get(first, 0) < _MIN_SIMILARITY:
        return []
    return list(range(first, min(first + len(texts), len(words))))


def _join_normalised(texts: Sequence[str]) -> str:
    return " ".join(token for text in texts for token in normalise_word(text))
