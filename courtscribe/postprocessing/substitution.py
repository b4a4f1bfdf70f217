"""Regular-expression replacement on timed words."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts, merge_words


def substitute_words(
    words: Sequence[Word], pattern: re.Pattern[str], format_match: Callable[[re.Match[str]], str]
) -> list[Word]:
    """As `pattern.sub` on the words joined by spaces. A word changes at most once."""
    text = " ".join(get_texts(words))
    offsets = [0, *accumulate(len(word.text) + 1 for word in words)]
    result: list[Word] = []
    end = 0
    for match in pattern.finditer(text):
        start, stop = bisect_right(offsets, match.start()) - 1, bisect_right(offsets, match.end())
        if start >= end and (written := format_match(match)) != match[0]:
            lead, trail = (
                text[offsets[start] : match.start()],
                text[match.end() : offsets[stop] - 1],
            )
            result += [*words[end:start], *rewrite_run(words[start:stop], lead + written + trail)]
            end = stop
    return [*result, *words[end:]]


def rewrite_run(run: Sequence[Word], text: str) -> list[Word]:
    """Words keep their own times if their number stays. Otherwise they share the run's time."""
    if len(parts := text.split()) == len(run):
        return [replace(word, text=part) for word, part in zip(run, parts, strict=True)]
    merged = merge_words(run, text)
    step = (merged.end - merged.start) / len(parts)
    return [
        replace(
            merged,
            text=part,
            start=merged.start + index * step,
            end=merged.end - (len(parts) - 1 - index) * step,
            alternatives=() if index else merged.alternatives,
        )
        for index, part in enumerate(parts)
    ]
