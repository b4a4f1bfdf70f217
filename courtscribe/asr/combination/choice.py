"""Choosing among each dispute's candidates, with a fitted log-linear model of their scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from courtscribe.asr.combination.disputes import find_disputes
from courtscribe.asr.combination.features import ScoredDispute, score_dispute
from courtscribe.asr.engine import Engine, Rescorer
from courtscribe.asr.scorer import Scorer
from courtscribe.runtime.fitted import get_fitted
from courtscribe.text.alignment import align_words
from courtscribe.text.polarity import MAX_SHORT_ANSWER_WORDS, is_reversal
from courtscribe.transcript.alternatives import UNSETTLED_PROBABILITY, add_alternative
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts, make_times_monotonic, normalise_words

_MIN_ALTERNATIVE_PROBABILITY = 0.01


class Combiner:
    def __init__(self, weights: Mapping[str, float], max_word_count: float = math.inf) -> None:
        """A first hypothesis of more than `max_word_count` words is kept as it is."""
        self.weights, self._max_word_count = weights, max_word_count

    def combine(
        self,
        hypotheses: Sequence[list[Word]],
        rescorers: Sequence[Rescorer],
        scorer: Scorer,
    ) -> list[Word]:
        """Each engine has a hypothesis and a rescorer. The words' alternatives are replaced."""
        if len(hypotheses[0]) > self._max_word_count:
            return hypotheses[0]
        disputes = [
            score_dispute(dispute, hypotheses[0], rescorers, scorer)
            for dispute in find_disputes(hypotheses)
        ]
        return self.resolve_disputes(_merge_agreed_words(hypotheses), disputes)

    def resolve_disputes(self, first: list[Word], disputes: list[ScoredDispute]) -> list[Word]:
        words: list[Word] = []
        alternatives: list[tuple[slice, list[Word], float]] = []
        index = 0
        for dispute in disputes:
            probabilities = self.compute_probabilities(dispute)
            best = int(np.argmax(probabilities))
            chosen = dispute.candidates[best] if best else first[dispute.span]
            words += first[index : dispute.span.start]
            chosen_span = slice(len(words), len(words) + len(chosen))
            words += (replace(w, confidence=min(w.confidence, probabilities[best])) for w in chosen)
            alternatives += (
                (chosen_span, candidate, probability)
                for rank, (candidate, probability) in enumerate(
                    zip(dispute.candidates, probabilities, strict=True)
                )
                if rank != best and probability > _MIN_ALTERNATIVE_PROBABILITY
            )
            index = dispute.span.stop
        words = [replace(word, alternatives=()) for word in words + first[index:]]
        for alternative in alternatives:
            add_alternative(words, *alternative)
        return make_times_monotonic(words)

    def compute_probabilities(self, dispute: ScoredDispute) -> list[float]:
        scores = [
            sum(weight * features.get(name, 0.0) for name, weight in self.weights.items())
            for features in dispute.features
        ]
        probabilities: list[float] = softmax(scores).tolist()
        # When one engine hears a negation and the other does not, a person must listen.
        engine_indices = (0, dispute.second_index)
        if is_reversal(*(normalise_words(dispute.candidates[index]) for index in engine_indices)):
            for index in engine_indices:
                probabilities[index] = max(probabilities[index], UNSETTLED_PROBABILITY)
        return probabilities


def create_combiner(engines: Sequence[Engine]) -> Combiner | None:
    """None unless weights were fitted for these kinds of engine, in this order."""
    key = "+".join(type(engine).__name__.removesuffix("Engine").lower() for engine in engines)
    if key not in get_fitted("combination"):
        return None
    # The transducer alone gains no accuracy from its slow rescoring, but a short answer needs the
    # probability of its opposite, which the search may not have found.
    max_word_count = MAX_SHORT_ANSWER_WORDS if key == "transducer" else math.inf
    return Combiner(get_fitted("combination")[key], max_word_count)


def _merge_agreed_words(hypotheses: Sequence[list[Word]]) -> list[Word]:
    """The first hypothesis. A word on which the engines agree is wrong only if both are."""
    words = list(hypotheses[0])
    for other in hypotheses[1:]:
        for is_equal, span, other_span in align_words(get_texts(words), get_texts(other)):
            if is_equal:
                words[span] = (
                    replace(
                        word,
                        confidence=1 - (1 - word.confidence) * (1 - match.confidence),
                        second_text=match.text,
                    )
                    for word, match in zip(words[span], other[other_span], strict=True)
                )
    return words
