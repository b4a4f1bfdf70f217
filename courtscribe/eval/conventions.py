"""NIST's scoring conventions: ignored segments, and alternatives that are equally correct."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf
from typing import NamedTuple

from courtscribe.transcript.io.nist import (
    BAND_WIDTH,
    HAS_ALTERNATIONS,
    IGNORED_IN_SCORING,
    align_offsets,
    normalise_tokens,
)
from courtscribe.transcript.layout.house_style import list_words
from courtscribe.transcript.model import (
    Transcript,
    Turn,
)
from courtscribe.transcript.tokens import Token, tokenise


def apply_scoring_conventions(
    reference: Transcript, hypothesis: Transcript
) -> tuple[Transcript, Transcript]:
    """Resolve a reference's ignored segments and alternations, so that plain alignment applies.

    Both transcripts keep their number of turns. Without such conventions, they are unchanged.
    """
    if any(IGNORED_IN_SCORING in turn.flags for turn in reference.turns):
        hypothesis = _remove_ignored_words(hypothesis, reference.turns)
    if any(HAS_ALTERNATIONS in turn.flags for turn in reference.turns):
        reference = _choose_alternatives(reference, hypothesis)
    return reference, hypothesis


def _remove_ignored_words(hypothesis: Transcript, reference_turns: Sequence[Turn]) -> Transcript:
    """A word stays if a scored turn, on another channel, covers its midpoint too."""
    is_ignored = _index_spans(t for t in reference_turns if IGNORED_IN_SCORING in t.flags)
    is_scored = _index_spans(t for t in reference_turns if IGNORED_IN_SCORING not in t.flags)
    turns = []
    for turn in hypothesis.turns:
        midpoints = [
            -inf if word.start is None else (word.start + (word.end or word.start)) / 2
            for word in list_words(turn)
        ]
        pairs = zip(turn.tokens, midpoints, strict=True)
        tokens = [token for token, time in pairs if is_scored(time) or not is_ignored(time)]
        turns.append(replace(turn, tokens=tuple(tokens)))
    return replace(hypothesis, elements=tuple(turns))


def _index_spans(turns: Iterable[Turn]) -> Callable[[float], bool]:
    """A test of whether a time is within any of `turns`."""
    spans = sorted((turn.start or 0, turn.end or 0) for turn in turns)
    starts = [start for start, _ in spans]
    max_ends = [-inf, *accumulate((end for _, end in spans), max)]
    return lambda time: time < max_ends[bisect_right(starts, time)]


class _Path(NamedTuple):
    """The options chosen so far, as a linked list."""

    tokens: tuple[Token, ...]
    previous: "_Path | None"


type _Costs = dict[int, tuple[float, _Path | None]]
"""The number of hypothesis words consumed -> the lowest edit distance, and its path."""


def _choose_alternatives(reference: Transcript, hypothesis: Transcript) -> Transcript:
    """Align the reference's word lattice, within a band that keeps the time linear."""
    slots = [
        (index, options)
        for index, turn in enumerate(reference.turns)
        for options in _list_options(turn)
    ]
    target = [word for turn in hypothesis.turns for word in normalise_tokens(turn.tokens)]
    defaults = [normalise_tokens(options[0]) for _, options in slots]
    offsets = align_offsets([word for words in defaults for word in words], target)
    costs: _Costs = {count: (count, None) for count in range(len(target) + 1)}
    position = 0
    for (_, options), default in zip(slots, defaults, strict=True):
        low, high = offsets[position], offsets[position + len(default)]
        band = range(max(low - BAND_WIDTH, 0), min(high + BAND_WIDTH, len(target)) + 1)
        position += len(default)
        best: _Costs = {}
        for tokens in options:
            option_costs = costs
            for word in normalise_tokens(tokens):
                option_costs = _advance_costs(option_costs, word, target, band)
            for count in band:
                cost, path = option_costs.get(count, (inf, None))
                if cost < best.get(count, (inf,))[0]:
                    best[count] = (cost, _Path(tokens, path))
        costs = best
    _, path = costs[min(costs, key=lambda count: costs[count][0] - count)]
    parts: list[list[tuple[Token, ...]]] = [[] for _ in reference.turns]
    for index, _ in reversed(slots):
        if path:
            parts[index].append(path.tokens)
            path = path.previous
    turns = [
        replace(turn, tokens=tuple([token for tokens in reversed(part) for token in tokens]))
        for turn, part in zip(reference.turns, parts, strict=True)
    ]
    return replace(reference, elements=tuple(turns))


def _list_options(turn: Turn) -> Iterator[list[tuple[Token, ...]]]:
    """For each word or alternation of `turn`, the token sequences that are correct there."""
    index = 0
    while index < len(turn.tokens):
        start, index = index, index + 1
        alternatives = turn.tokens[start].alternatives if HAS_ALTERNATIONS in turn.flags else ()
        if alternatives:
            word_count = len(alternatives[0].replaces.split())
            word_count -= len(normalise_tokens(turn.tokens[start:index]))
            while word_count > 0 and index < len(turn.tokens):
                word_count -= len(normalise_tokens([turn.tokens[index]]))
                index += 1
        yield [turn.tokens[start:index], *(tokenise(each.text) for each in alternatives)]


def _advance_costs(costs: _Costs, word: str, target: list[str], band: range) -> _Costs:
    """One row of the Levenshtein recurrence, for the reference word `word`."""
    result: _Costs = {}
    for count in band:
        is_error = not count or word != target[count - 1]
        cost, path = inf, None
        for entry, penalty in (
            (costs.get(count - 1), is_error),
            (costs.get(count), 1),
            (result.get(count - 1), 1),
        ):
            if entry and entry[0] + penalty < cost:
                cost, path = entry[0] + penalty, entry[1]
        result[count] = (cost, path)
    return result
