"""The spans of a segment in which the hypotheses differ, each with its candidate texts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from courtscribe.text.alignment import align_words
from courtscribe.text.polarity import MAX_SHORT_ANSWER_WORDS, list_opposites
from courtscribe.transcript.alternatives import apply_alternative, spread_words
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts, normalise_words

_MIN_ALTERNATIVE_PROBABILITY = 0.02
_EXPANSIONS = {
    "n't": " not", "'m": " am", "'re": " are", "'s": " is", "'ve": " have", "'ll": " will",
    "'d": " would",
}  # fmt: skip
_CONTRACTION = re.compile(rf"({'|'.join(_EXPANSIONS)})\b")
_SOURCES = ("first", "second", "alternative", "opposite")


class _Proposal(NamedTuple):
    """`words` in place of the first hypothesis's words from `start` to `stop`."""

    start: int
    stop: int
    words: list[Word]
    source: str


@dataclass
class Candidate:
    words: list[Word]
    sources: set[str] = field(default_factory=set)
    """`first` or `second`, an engine's best; `alternative`; or `opposite`, a yes for a no."""


class Dispute(NamedTuple):
    span: slice
    """Of the first hypothesis."""
    candidates: list[Candidate]
    """The first holds the first hypothesis's own words."""


def find_disputes(hypotheses: Sequence[list[Word]]) -> list[Dispute]:
    groups: list[list[_Proposal]] = []
    for proposal in sorted(_list_proposals(hypotheses), key=lambda p: (p.start, p.stop)):
        if groups and any(_do_conflict(proposal, other) for other in groups[-1]):
            groups[-1].append(proposal)
        else:
            groups.append([proposal])
    disputes = [_build_dispute(hypotheses, group) for group in groups]
    return [dispute for dispute in disputes if len(dispute.candidates) > 1]


def _list_proposals(hypotheses: Sequence[list[Word]]) -> Iterator[_Proposal]:
    first = hypotheses[0]
    for words in hypotheses[1:]:
        yield from _list_differences(first, words, "second")
    for words in hypotheses:
        for index, word in enumerate(words):
            for alternative in word.alternatives:
                if alternative.probability > _MIN_ALTERNATIVE_PROBABILITY:
                    changed = apply_alternative(words, index, alternative)
                    yield from _list_differences(first, changed, "alternative")
    for index, word in enumerate(first):
        is_short_answer = not index and len(first) <= MAX_SHORT_ANSWER_WORDS
        for text in list_opposites(" ".join(normalise_words([word])), is_short_answer):
            yield _Proposal(index, index + 1, spread_words(text, [word]), "opposite")


def _list_differences(first: list[Word], other: list[Word], source: str) -> Iterator[_Proposal]:
    for is_equal, span, other_span in align_words(get_texts(first), get_texts(other)):
        if not is_equal:
            yield _Proposal(span.start, span.stop, other[other_span], source)
            # Each engine may be right about one of several adjacent words.
            if span.stop - span.start == other_span.stop - other_span.start > 1:
                for index, word in enumerate(other[other_span], span.start):
                    yield _Proposal(index, index + 1, [word], "alternative")


def _do_conflict(later: _Proposal, earlier: _Proposal) -> bool:
    """Whether they overlap. An insertion also conflicts with whatever it touches."""
    has_insertion = later.start == later.stop or earlier.start == earlier.stop
    return later.start < earlier.stop + has_insertion


def _format_key(words: list[Word]) -> str:
    """Granite expands contractions that were spoken, so those differences are not disputed."""
    return _CONTRACTION.sub(lambda match: _EXPANSIONS[match[0]], " ".join(normalise_words(words)))


def _build_dispute(hypotheses: Sequence[list[Word]], proposals: list[_Proposal]) -> Dispute:
    first = hypotheses[0]
    start, stop = proposals[0].start, max(proposal.stop for proposal in proposals)

    def apply_proposals(applied: Iterable[_Proposal]) -> list[Word]:
        words, index = [], start
        for proposal in applied:
            words += first[index : proposal.start] + proposal.words
            index = proposal.stop
        return words + first[index:stop]

    options = [("first", first[start:stop])]
    if len(hypotheses) > 1:
        options.append(("second", apply_proposals(p for p in proposals if p.source == "second")))
    options += ((p.source, apply_proposals([p])) for p in proposals if p.source != "second")
    candidates: dict[str, Candidate] = {}
    for source, words in sorted(options, key=lambda option: _SOURCES.index(option[0])):
        candidate = candidates.setdefault(_format_key(words), Candidate(words))
        if source in _SOURCES[:2] or not candidate.sources:
            candidate.sources.add(source)
    return Dispute(slice(start, stop), list(candidates.values()))
