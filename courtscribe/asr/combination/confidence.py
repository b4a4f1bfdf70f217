"""Choosing between two hypotheses by confidence, where neither engine can score the other."""

import math
from dataclasses import replace

from courtscribe.asr.rejection import is_filler_hypothesis
from courtscribe.asr.scorer import Scorer, is_protected
from courtscribe.lm.model import History
from courtscribe.text.alignment import align_words
from courtscribe.text.polarity import has_polarity, is_reversal
from courtscribe.transcript.alternatives import add_alternative, get_effective_confidence
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts, make_times_monotonic, normalise_words

_SECOND_ENGINE_BIAS = 0.5
_LM_WEIGHT = 0.4
_MAX_LM_MARGIN = 5.0
# These odds leave the loser likely enough for the word to be marked as unsettled.
_UNSETTLED_MARGIN = 1.0


def combine_hypotheses(
    first: list[Word],
    second: list[Word],
    scorer: Scorer,
    truncated: tuple[bool, bool] = (False, False),
) -> list[Word]:
    """Where `first` and `second` differ, choose by engine confidence and language-model score.

    `truncated` is whether the second engine's audio cut a sentence at its start and at its end.
    Insertions and deletions at a truncated edge are artefacts, and are ignored.
    """
    words: list[Word] = []
    alternatives = []
    for is_match, first_span, second_span in align_words(get_texts(first), get_texts(second)):
        first_words, second_words = first[first_span], second[second_span]
        if is_match:
            # Agreement between two engines is stronger evidence than either engine's confidence.
            words += (
                _confirm_word(word, 1 - match.confidence)
                for word, match in zip(first_words, second_words, strict=True)
            )
            continue
        is_at_truncation = (truncated[0] and not first_span.start) or (
            truncated[1] and first_span.stop == len(first)
        )
        if normalise_words(first_words) == normalise_words(second_words) or (
            is_at_truncation and len(first_words) != len(second_words)
        ):
            words += first_words
            continue
        history = scorer.root.history + normalise_words(words)
        right_context = first[first_span.stop : first_span.stop + 2]
        margin = _compute_acoustic_margin(first_words, second_words) + _compute_lm_margin(
            first_words, second_words, scorer, history, right_context
        )
        is_reversed = is_reversal(normalise_words(first_words), normalise_words(second_words))
        max_margin = _UNSETTLED_MARGIN if is_reversed else 3
        win_probability = 1 / (1 + math.exp(-min(abs(margin), max_margin)))
        winners, losers = (second_words, first_words) if margin > 0 else (first_words, second_words)
        alternatives.append(
            (slice(len(words), len(words) + len(winners)), losers, 1 - win_probability)
        )
        words += (
            replace(word, confidence=min(word.confidence, win_probability)) for word in winners
        )
    for span, losers, probability in alternatives:
        add_alternative(words, span, losers, probability)
    return make_times_monotonic(words)


def _confirm_word(word: Word, error_probability: float) -> Word:
    alternatives = tuple(
        replace(alternative, probability=alternative.probability * max(error_probability, 0.1))
        for alternative in word.alternatives
    )
    return replace(
        word, confidence=1 - (1 - word.confidence) * error_probability, alternatives=alternatives
    )


def _compute_acoustic_margin(first: list[Word], second: list[Word]) -> float:
    """Return the log odds of `second`. An empty hypothesis has a fixed, fairly high confidence."""
    # Whisper tidies speech, so its lack of a yes, no or negation is no evidence against one.
    first_has_polarity, second_has_polarity = (
        any(map(has_polarity, normalise_words(words))) for words in (first, second)
    )
    if first_has_polarity and not (second_has_polarity or is_filler_hypothesis(first)):
        return -_UNSETTLED_MARGIN
    first_confidence = min(map(get_effective_confidence, first), default=0.95)
    second_confidence = min((word.confidence for word in second), default=0.8)
    return (
        _compute_logit(second_confidence) - _compute_logit(first_confidence) + _SECOND_ENGINE_BIAS
    )


def _compute_logit(probability: float) -> float:
    return math.log((probability + 0.01) / (1.01 - probability))


def _compute_lm_margin(
    first: list[Word],
    second: list[Word],
    scorer: Scorer,
    history: History,
    right_context: list[Word],
) -> float:
    if any(map(is_protected, normalise_words(first + second))):
        return 0.0
    first_score, second_score = (
        scorer.compute_log_probability(history, normalise_words(words + right_context))
        for words in (first, second)
    )
    return max(-_MAX_LM_MARGIN, min(_MAX_LM_MARGIN, _LM_WEIGHT * (second_score - first_score)))
