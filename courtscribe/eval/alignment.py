"""Aligning a hypothesis with a reference, word by word."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, starmap, zip_longest
from typing import NamedTuple

import jiwer

from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Transcript

Normaliser = Callable[[str], list[str]]


def normalise_like_whisper(text: str) -> list[str]:
    """Whisper's normaliser merges or deletes "uh-huh" and "huh-uh", hiding a reversed answer."""
    return _load_whisper_normaliser()(text).split()


@cache
def _load_whisper_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normaliser: Callable[[str], str] = EnglishTextNormalizer()
    return normaliser


NORMALISERS: dict[str, Normaliser] = {"verbatim": normalise, "whisper": normalise_like_whisper}


class IndexedWord(NamedTuple):
    word: str
    turn_index: int


class AlignedPair(NamedTuple):
    """A match, a substitution, a deletion (no hypothesis) or an insertion (no reference)."""

    reference: IndexedWord | None
    hypothesis: IndexedWord | None

    @property
    def is_correct(self) -> bool:
        return bool(self.reference and self.hypothesis and self.reference[0] == self.hypothesis[0])


@dataclass(frozen=True)
class AlignmentRun:
    """A run of consecutive pairs that are all matches or all errors."""

    is_correct: bool
    reference: list[IndexedWord]
    hypothesis: list[IndexedWord]


def extract_words(transcript: Transcript, normaliser: Normaliser) -> list[IndexedWord]:
    turns = enumerate(transcript.turns)
    return [IndexedWord(word, index) for index, turn in turns for word in normaliser(turn.text)]


def align_words(reference: list[IndexedWord], hypothesis: list[IndexedWord]) -> list[AlignedPair]:
    if not reference or not hypothesis:
        return [AlignedPair(word, None) for word in reference] + [
            AlignedPair(None, word) for word in hypothesis
        ]
    texts = [" ".join(word for word, _ in words) for words in (reference, hypothesis)]
    pairs: list[AlignedPair] = []
    for chunk in jiwer.process_words(texts[0], texts[1]).alignments[0]:
        reference_words = reference[chunk.ref_start_idx : chunk.ref_end_idx]
        hypothesis_words = hypothesis[chunk.hyp_start_idx : chunk.hyp_end_idx]
        pairs += starmap(AlignedPair, zip_longest(reference_words, hypothesis_words))
    return pairs


def group_into_runs(pairs: list[AlignedPair]) -> Iterator[AlignmentRun]:
    for is_correct, group in groupby(pairs, key=lambda pair: pair.is_correct):
        reference_words, hypothesis_words = zip(*group, strict=True)
        yield AlignmentRun(
            is_correct, list(filter(None, reference_words)), list(filter(None, hypothesis_words))
        )


def format_error_lines(
    reference: Transcript, pairs: list[AlignedPair], context_word_count: int = 4
) -> Iterator[str]:
    """One line for each run of errors: `location SPEAKER: ... [reference -> hypothesis] ...`."""
    runs = list(group_into_runs(pairs))
    for index, run in enumerate(runs):
        if run.is_correct:
            continue
        before = runs[index - 1].reference[-context_word_count:] if index else []
        after = runs[index + 1].reference[:context_word_count] if index + 1 < len(runs) else []
        anchors = run.reference or before[-1:] or after
        turn = reference.turns[anchors[0].turn_index] if anchors else None
        parts = (before, run.reference, run.hypothesis, after)
        text = "{} [{} -> {}] {}".format(*(" ".join(word for word, _ in part) for part in parts))
        yield " ".join(f"{turn.location} {turn.speaker}: {text}".split()) if turn else text.strip()
