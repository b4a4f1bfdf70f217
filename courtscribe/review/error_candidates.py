"""A draft's most likely errors, each with a reason and suggested replacements."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np

from courtscribe.lm.lexicon import Lexicon, load_english_lexicon
from courtscribe.review.editing import transfer_punctuation
from courtscribe.runtime.fitted import get_fitted
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.text.numbers import NUMBER_WORDS
from courtscribe.text.polarity import get_answer_polarity
from courtscribe.transcript.alternatives import (
    count_replaced_words,
    get_reversal_probability,
    is_polarity_unsettled,
)
from courtscribe.transcript.model import NO_TEXT, Turn

ERROR_FEATURES = (
    "uncertainty",
    "alternative_probability",
    "neighbour_uncertainty",
    "unknown",
    "gap",
    "number",
    "name",
)
"""The inputs of the fitted logistic model of a word error."""

# Added to the log odds for ranking only: an error in a word with these features costs more.
_PRIORITY_WEIGHTS = {"number": 0.5, "name": 0.5, "answer": 1.0, "reversal": 2.0, "overlap": 0.5}
# A yes, no or negation that is marked in the draft comes before everything else.
_PRIORITY_WEIGHTS["unsettled"] = 200
_REASONS = {
    "reversal": "another reading has the opposite sense",
    "answer": "a yes or no",
    "number": "a number",
    "name": "a name",
    "overlap": "two people speak at once",
    "unknown": "a word new to the case",
    "alternative_probability": "another reading came close",
    "gap": "a word may be missing beside it",
    "uncertainty": "the engine was unsure",
}
_WRONG_SPEAKER_PRIORITY = 2.0
_NO_TEXT_URGENCY = 100.0
_MIN_ERROR_PROBABILITY = 0.02


@dataclass(frozen=True)
class Suggestion:
    text: str
    length: int
    """The number of words that `text` replaces."""


@dataclass(frozen=True)
class ErrorCandidate:
    """A possible error. The field names are keys of the HTTP API."""

    word: int | None
    """The word's index in its turn, or None for speech that yielded no text."""
    text: str
    start: float
    chance: float
    """The estimated probability of an error."""
    urgency: float
    """The ranking score: the log odds of an error plus the priority weights."""
    reason: str
    alternatives: tuple[Suggestion, ...] = ()
    speaker: dict[str, str] | None = None
    """The `label` and `role` of another person who may have spoken the turn."""


def find_error_candidates(
    turn: Turn, context_turns: Sequence[Turn], lexicon: Lexicon
) -> Iterator[ErrorCandidate]:
    if NO_TEXT in turn.flags:
        yield ErrorCandidate(
            None, turn.remark, turn.start or 0, 1, _NO_TEXT_URGENCY, "speech yielded no text"
        )
    if other := turn.speaker_alternative:
        odds = other.probability / max(1 - other.probability, 1e-3)
        yield ErrorCandidate(
            None,
            turn.speaker,
            turn.start or 0,
            other.probability,
            math.log(odds + 1e-3) + _WRONG_SPEAKER_PRIORITY,
            other.reason,
            speaker={"label": other.speaker.label, "role": other.speaker.role},
        )
    if not turn.words:
        return
    features = compute_word_features(turn, context_turns, lexicon)
    weights = get_fitted("word_error")
    log_odds = weights["intercept"] + sum(weights[name] * features[name] for name in ERROR_FEATURES)
    priorities = np.dot(
        list(_PRIORITY_WEIGHTS.values()), [features[name] for name in _PRIORITY_WEIGHTS]
    )
    probabilities = 1 / (1 + np.exp(-log_odds))
    reason_masks = (np.array([features[name] for name in _REASONS]) > 0.5).T.tolist()
    for index in np.flatnonzero(
        (probabilities > _MIN_ERROR_PROBABILITY) | (priorities > 0)
    ).tolist():
        word = turn.words[index]
        if normalise_word(word.text) and not word.checked:
            reasons = list(compress(_REASONS.values(), reason_masks[index]))
            reason = "; ".join(reasons[:3]) or "beside a doubtful word"
            probability = float(probabilities[index])
            urgency = float(log_odds[index] + priorities[index])
            suggestions = tuple(_build_suggestions(turn, index))
            yield ErrorCandidate(
                index, word.text, word.start, probability, urgency, reason, suggestions
            )


def compute_word_features(
    turn: Turn, context_turns: Sequence[Turn], lexicon: Lexicon
) -> dict[str, np.ndarray]:
    """Return one array per feature, vectorised over the turn's words for speed on long days."""
    words = turn.words
    starts, ends, confidences = np.array([(w.start, w.end, w.confidence) for w in words]).T
    is_rare, is_unknown, is_number, is_answer, is_capitalised, ends_sentence, unpunctuated = (
        np.array([_compute_text_features(word.text, lexicon) for word in words]).T
    )
    alternative_probability, reversal, unsettled, overlap = np.zeros((4, len(words)))
    for index, word in enumerate(words):
        for alternative in word.alternatives:
            length = count_replaced_words(turn.words, index, alternative)
            for covered_index in range(index, index + length):
                alternative_probability[covered_index] = max(
                    alternative_probability[covered_index], alternative.probability
                )
        if word.alternatives:
            reversal[index] = get_reversal_probability(word) > 0
            unsettled[index] = is_polarity_unsettled(word)
    for other_words in (t.words for t in context_turns if t.words and t.speaker != turn.speaker):
        overlap[(other_words[0].start < ends) & (starts < other_words[-1].end)] = 1
    # A search alone can be confident of a word that it nearly replaced.
    uncertainty = np.log1p(50 * np.maximum(1 - confidences, alternative_probability))
    padded_uncertainty = np.concatenate([[0], uncertainty, [0]])
    pauses = np.concatenate([[False], (starts[1:] - ends[:-1] > 0.2) & unpunctuated[:-1], [False]])
    mid_sentence = np.concatenate([[False], ~ends_sentence[:-1]])
    return {
        "uncertainty": uncertainty,
        "alternative_probability": np.log1p(50 * alternative_probability),
        "neighbour_uncertainty": np.maximum(padded_uncertainty[:-2], padded_uncertainty[2:]),
        "unknown": is_unknown,
        "overlap": overlap,
        "gap": pauses[:-1] | pauses[1:],
        "number": is_number,
        "name": is_capitalised & mid_sentence & is_rare,
        "reversal": reversal,
        "unsettled": unsettled,
        "answer": is_answer & ~mid_sentence,
    }


@lru_cache(maxsize=2**15)
def _compute_text_features(text: str, lexicon: Lexicon) -> tuple[bool, ...]:
    tokens = normalise_word(text)
    is_rare = any(load_english_lexicon().get_frequency(token) < 1e-5 for token in tokens)
    return (
        is_rare,
        is_rare and not all(map(lexicon.get_frequency, tokens)),
        not NUMBER_WORDS.isdisjoint(tokens),
        any(get_answer_polarity(token) is not None for token in tokens),
        text[0].isupper(),
        text.endswith((".", "?", "!")),
        text[-1].isalnum(),
    )


def _build_suggestions(turn: Turn, index: int) -> Iterator[Suggestion]:
    for alternative in turn.words[index].alternatives:
        length = count_replaced_words(turn.words, index, alternative)
        # Skip an alternative that is two or more words shorter: it only omitted those words.
        if 0 < length <= len(normalise(alternative.text)) + 1:
            old_words = [word.text for word in turn.words[index : index + length]]
            yield Suggestion(transfer_punctuation(old_words, alternative.text), length)
