"""Replacing the words of an element, so that unchanged tokens keep their IDs, times and lines."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from msgspec import structs

from courtscribe.text.alignment import align_words
from courtscribe.transcript.model import Element, Turn
from courtscribe.transcript.tokens import Token

type TimeSpan = tuple[float | None, float | None]


def rewrite_tokens(
    tokens: Sequence[Token],
    texts: Sequence[str],
    span: slice = slice(None),
    bounds: TimeSpan = (None, None),
) -> tuple[Token, ...]:
    """Replace the spoken tokens in `span` with `texts`. Notes between them stay.

    New tokens have no ID yet. `bounds` are the start and end of the turn.
    """
    indices = [index for index, token in enumerate(tokens) if token.is_spoken]
    spoken = [tokens[index] for index in indices]
    offset, stop, _ = span.indices(len(spoken))
    slots, leading = [[token] for token in tokens], list[Token]()
    for region in align_words((token.text for token in spoken[offset:stop]), texts):
        start, end = offset + region.first.start, offset + region.first.stop
        old, new_texts = spoken[start:end], texts[region.second]
        if region.is_equal:
            for index, token, text in zip(indices[start:end], old, new_texts, strict=True):
                if text != token.text:
                    slots[index] = [structs.replace(token, text=text, hyphenation=None)]
            continue
        new = _create_tokens(new_texts, old, _get_time_span(spoken, start, end, bounds))
        for index in indices[start:end]:
            slots[index] = []
        if old:
            slots[indices[start]] = new
        elif start:
            slots[indices[start - 1]] += new
        else:
            leading = new
    return tuple(token for slot in (leading, *slots) for token in slot)


def fill_missing_times(tokens: Sequence[Token], bounds: TimeSpan) -> tuple[Token, ...]:
    """Each run of spoken tokens without times shares the pause in which it stands."""
    indices = [index for index, token in enumerate(tokens) if token.is_spoken]
    spoken, filled = [tokens[index] for index in indices], list(tokens)
    for is_untimed, group in groupby(range(len(spoken)), lambda i: spoken[i].start is None):
        if is_untimed:
            run = list(group)
            earliest = spoken[run[0] - 1].end if run[0] else bounds[0]
            latest = spoken[run[-1] + 1].start if run[-1] + 1 < len(spoken) else bounds[1]
            timed = _create_tokens(
                [spoken[i].text for i in run], (), _order_times(earliest, latest)
            )
            for i, token in zip(run, timed, strict=True):
                filled[indices[i]] = structs.replace(
                    spoken[i], start=token.start, end=token.end, checked=token.checked
                )
    return tuple(filled)


def remove_positions(element: Element) -> Element:
    """`element`, as if it had never been on a page."""

    def detach_tokens(tokens: Sequence[Token]) -> tuple[Token, ...]:
        return tuple(structs.replace(t, position=None, spaces=1, hyphenation=None) for t in tokens)

    element = replace(element, tokens=detach_tokens(element.tokens))
    if not isinstance(element, Turn):
        return element
    return replace(element, label=detach_tokens(element.label), page=None, line=None)


def mark_checked(token: Token) -> Token:
    """Only an engine's token has a confidence to raise."""
    if token.start is None:
        return token
    return structs.replace(token, confidence=1.0, alternatives=(), checked=True)


def _get_time_span(spoken: Sequence[Token], start: int, stop: int, bounds: TimeSpan) -> TimeSpan:
    """The time of `spoken[start:stop]` or, if that is empty, of the pause there."""
    if start < stop:
        return spoken[start].start, spoken[stop - 1].end
    if spoken and spoken[0].start is None:
        return None, None
    earliest = spoken[start - 1].end if start else bounds[0]
    latest = spoken[start].start if start < len(spoken) else bounds[1]
    return _order_times(earliest, latest)


def _order_times(earliest: float | None, latest: float | None) -> TimeSpan:
    if earliest is None or latest is None:
        return (latest, latest) if earliest is None else (earliest, earliest)
    return min(earliest, latest), latest


def _create_tokens(texts: Sequence[str], replaced: Sequence[Token], times: TimeSpan) -> list[Token]:
    """They share the time and the lines of `replaced`, in proportion."""
    start, end = times
    offsets = [0, *accumulate(map(len, texts))]
    tokens = []
    for index, text in enumerate(texts):
        token = Token(text)
        if replaced:
            position = replaced[index * len(replaced) // len(texts)].position
            token = Token(text, position=position)
        if replaced and not index:
            first = replaced[0]
            token = Token(text, 0, first.position, first.spaces, first.starts_paragraph)
        if start is not None and end is not None:
            left, right = (
                start + (end - start) * offsets[i] / offsets[-1] for i in (index, index + 1)
            )
            token = structs.replace(token, start=left, end=right, checked=True)
        tokens.append(token)
    return tokens
