"""Word errors: overall, by role and speaker, on case terms, and where they reverse an answer."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, fields
from typing import Any

from rapidfuzz.distance import Levenshtein
from scipy.optimize import linear_sum_assignment

from courtscribe.eval.alignment import (
    NORMALISERS,
    AlignedPair,
    IndexedWord,
    align_words,
    extract_words,
    group_into_runs,
)
from courtscribe.eval.conventions import apply_scoring_conventions
from courtscribe.eval.significance import Comparison, compute_confidence_interval, run_paired_test
from courtscribe.lm.folder import CaseModels
from courtscribe.text.normalise import normalise
from courtscribe.text.polarity import get_answer_polarity
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.speakers import get_speaker_key

_MIN_COMMON_WORD_ZIPF = 3.5


@dataclass(frozen=True)
class ErrorCounts:
    """Additive counts, so that rates are pooled and never averaged."""

    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def from_pairs(cls, pairs: Iterable[AlignedPair]) -> "ErrorCounts":
        counts = [0] * len(fields(cls))
        for pair in pairs:
            counts[0] += pair.reference is not None
            if not pair.is_correct:
                counts[3 if pair.reference is None else 2 if pair.hypothesis is None else 1] += 1
        return cls(*counts)

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """With an empty reference, the number of insertions, as in jiwer."""
        return self.errors / max(self.words, 1)

    def to_dict(self) -> dict[str, Any]:
        return {"wer": self.rate, "errors": self.errors, **vars(self)}


@dataclass(frozen=True)
class WerReport:
    pairs: list[AlignedPair]
    turn_errors: list[ErrorCounts]
    """The errors of each reference turn. An insertion is assigned to the nearest turn."""
    roles: dict[str, ErrorCounts]
    speakers: dict[str, ErrorCounts]
    speaker_attributed: ErrorCounts
    """Each speaker's words are aligned separately, so a misattributed word is two errors."""
    wrong_speaker_words: int
    """The number of correctly recognised words that are attributed to the wrong speaker."""
    term_errors: ErrorCounts | None
    reversed_answers: int

    @property
    def total(self) -> ErrorCounts:
        return sum(self.turn_errors, ErrorCounts())

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.total.to_dict(),
            "interval": compute_wer_interval(self.turn_errors),
            "roles": {role: errors.to_dict() for role, errors in self.roles.items()},
            "speakers": {name: errors.to_dict() for name, errors in self.speakers.items()},
            "speaker_attributed": self.speaker_attributed.to_dict(),
            "wrong_speaker_words": self.wrong_speaker_words,
            "case_terms": self.term_errors.to_dict() if self.term_errors else None,
            "reversed_answers": self.reversed_answers,
        }


def compute_wer(
    reference: Transcript,
    hypothesis: Transcript,
    normaliser: str = "verbatim",
    models: CaseModels | None = None,
) -> WerReport:
    """`models` supplies the earlier days' words, of which the rare ones are the case terms."""
    reference, hypothesis = apply_scoring_conventions(reference, hypothesis)
    reference_words, hypothesis_words = (
        extract_words(transcript, NORMALISERS[normaliser]) for transcript in (reference, hypothesis)
    )
    pairs = align_words(reference_words, hypothesis_words)
    turn_errors = _count_errors_by_turn(pairs, len(reference.turns))
    roles: defaultdict[str, ErrorCounts] = defaultdict(ErrorCounts)
    speakers: defaultdict[str, ErrorCounts] = defaultdict(ErrorCounts)
    for turn, errors in zip(reference.turns, turn_errors, strict=False):
        roles[turn.role] += errors
        speakers[turn.speaker] += errors
    speaker_keys = [
        [get_speaker_key(turn.speaker) for turn in transcript.turns]
        for transcript in (reference, hypothesis)
    ]
    reference_by_speaker = _group_by_speaker(reference_words, speaker_keys[0])
    hypothesis_by_speaker = _group_by_speaker(hypothesis_words, speaker_keys[1])
    speaker_map = _match_speakers(reference_by_speaker, hypothesis_by_speaker)
    matched_speakers = {*speaker_map.values()}
    streams = [
        (words, hypothesis_by_speaker.get(speaker_map.get(name, ""), []))
        for name, words in reference_by_speaker.items()
    ]
    streams += [
        ([], words) for name, words in hypothesis_by_speaker.items() if name not in matched_speakers
    ]
    wrong_speaker_count = sum(
        speaker_map.get(speaker_keys[0][reference_word.turn_index])
        != speaker_keys[1][hypothesis_word.turn_index]
        for reference_word, hypothesis_word in pairs
        if reference_word and hypothesis_word and reference_word[0] == hypothesis_word[0]
    )
    terms = find_case_terms(models, normaliser) if models else None
    return WerReport(
        pairs,
        turn_errors,
        dict(roles),
        dict(speakers),
        sum((ErrorCounts.from_pairs(align_words(*stream)) for stream in streams), ErrorCounts()),
        wrong_speaker_count,
        None
        if terms is None
        else ErrorCounts.from_pairs(pair for pair in pairs if pair[0] and pair[0].word in terms),
        _count_reversed_answers(reference, hypothesis),
    )


def compute_wer_interval(turn_errors: list[ErrorCounts]) -> tuple[float, float]:
    return compute_confidence_interval(
        [turn.errors for turn in turn_errors], [turn.words for turn in turn_errors]
    )


def compare_systems(first: list[ErrorCounts], second: list[ErrorCounts]) -> Comparison:
    """A paired test on the per-turn errors of two reports with the same reference."""
    errors = ([turn.errors for turn in turns] for turns in (first, second))
    return run_paired_test(next(errors), next(errors), [turn.words for turn in first])


def find_case_terms(models: CaseModels, normaliser: str = "verbatim") -> Collection[str]:
    from wordfreq import zipf_frequency

    words = NORMALISERS[normaliser](", ".join(models.lexicon.counts))
    return {word for word in set(words) if zipf_frequency(word, "en") < _MIN_COMMON_WORD_ZIPF}


def _count_errors_by_turn(pairs: list[AlignedPair], turn_count: int) -> list[ErrorCounts]:
    grouped: list[list[AlignedPair]] = [[] for _ in range(max(turn_count, 1))]
    insertions: list[AlignedPair] = []
    previous_turn_index = None
    for pair in pairs:
        if pair.reference is None:
            insertions.append(pair)
            continue
        turn_index = pair.reference.turn_index
        for insertion in insertions:
            # Between two turns, an insertion joins the word that shares its hypothesis turn.
            joins_next_turn = (
                pair.hypothesis
                and insertion.hypothesis
                and pair.hypothesis[1] == insertion.hypothesis[1]
            )
            grouped[
                turn_index
                if joins_next_turn or previous_turn_index is None
                else previous_turn_index
            ].append(insertion)
        grouped[turn_index].append(pair)
        insertions, previous_turn_index = [], turn_index
    grouped[previous_turn_index or 0] += insertions
    return [ErrorCounts.from_pairs(group) for group in grouped]


def _group_by_speaker(
    words: list[IndexedWord], speaker_keys: list[str]
) -> dict[str, list[IndexedWord]]:
    grouped = defaultdict(list)
    for word in words:
        grouped[speaker_keys[word.turn_index]].append(word)
    return dict(grouped)


def _match_speakers(
    reference_by_speaker: dict[str, list[IndexedWord]],
    hypothesis_by_speaker: dict[str, list[IndexedWord]],
) -> dict[str, str]:
    """Match by name or, if no name is shared (numbered tracks), by minimum errors (cpWER)."""
    shared_names = reference_by_speaker.keys() & hypothesis_by_speaker.keys()
    if shared_names or not reference_by_speaker or not hypothesis_by_speaker:
        return {name: name for name in shared_names}
    reference_streams, hypothesis_streams = (
        [[word for word, _ in words] for words in side.values()]
        for side in (reference_by_speaker, hypothesis_by_speaker)
    )
    costs = [
        [Levenshtein.distance(a, b) - len(a) - len(b) for b in hypothesis_streams]
        for a in reference_streams
    ]
    matches = zip(*linear_sum_assignment(costs), strict=True)
    return {
        list(reference_by_speaker)[row]: list(hypothesis_by_speaker)[column]
        for row, column in matches
    }


def _count_reversed_answers(reference: Transcript, hypothesis: Transcript) -> int:
    """Always uses verbatim words, where "uh-huh" means yes, and "huh-uh" and "never" mean no."""
    pairs = align_words(extract_words(reference, normalise), extract_words(hypothesis, normalise))
    reversal_count = 0
    for run in group_into_runs(pairs):
        reference_answers, hypothesis_answers = (
            [polarity for word, _ in words if (polarity := get_answer_polarity(word)) is not None]
            for words in (run.reference, run.hypothesis)
        )
        reversal_count += sum(
            a != b for a, b in zip(reference_answers, hypothesis_answers, strict=False)
        )
    return reversal_count
