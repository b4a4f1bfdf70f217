"""The evidence for each candidate of a dispute, relative to the first hypothesis's words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from courtscribe.asr.combination.disputes import Candidate, Dispute
from courtscribe.asr.engine import Context, Rescorer
from courtscribe.asr.scorer import OOV_PROBABILITY, Scorer
from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.lm.model import History
from courtscribe.text.numbers import NUMBER_WORDS
from courtscribe.text.polarity import has_polarity
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts, normalise_words

_MAX_CANDIDATES = 5
# In nats under the first hypothesis, by the last rescorer. Worse candidates are dropped unscored.
_MAX_SCORE_GAP = 8.0
_LINEAR_MARGIN = 10.0
_RIGHT_CONTEXT_WORDS = 3


class ScoredDispute(NamedTuple):
    span: slice
    candidates: list[list[Word]]
    features: list[dict[str, float]]
    second_index: int = 0
    """The candidate that is the second engine's best. The first engine's is at 0."""


def score_dispute(
    dispute: Dispute, first: list[Word], rescorers: Sequence[Rescorer], scorer: Scorer
) -> ScoredDispute:
    """The last of `rescorers` must be the cheapest, since it selects what the others score."""
    context = Context(first[: dispute.span.start], first[dispute.span.stop :])
    texts = [_fit_punctuation(c.words, first[dispute.span], context) for c in dispute.candidates]
    cheap_scores = rescorers[-1](context, [" ".join(get_texts(words)) for words in texts])
    kept = _select_candidates(dispute.candidates, cheap_scores)
    candidates = [Candidate(texts[index], dispute.candidates[index].sources) for index in kept]
    if len(kept) == 1:
        return ScoredDispute(dispute.span, texts[:1], [{}])
    joined = [" ".join(get_texts(candidate.words)) for candidate in candidates]
    engine_scores = [rescorer(context, joined) for rescorer in rescorers[:-1]]
    engine_scores.append([cheap_scores[index] for index in kept])
    words = [normalise_words(candidate.words) for candidate in candidates]
    features: list[dict[str, float]] = [{}]
    for index, candidate in enumerate(candidates[1:], 1):
        margins = [scores[index] - scores[0] for scores in engine_scores]
        row = _compute_features(words[index], words[0], margins, context, scorer)
        row["is_second"] = ("second" in candidate.sources) - ("second" in candidates[0].sources)
        features.append(row)
    second_index = next((i for i, c in enumerate(candidates) if "second" in c.sources), 0)
    return ScoredDispute(dispute.span, [c.words for c in candidates], features, second_index)


def _select_candidates(candidates: Sequence[Candidate], scores: Sequence[float]) -> list[int]:
    """The indices of the engines' best hypotheses, and then of the best other candidates."""
    required = [
        i for i, c in enumerate(candidates) if not c.sources.isdisjoint({"first", "second"})
    ]
    optional = [
        index
        for index in sorted(range(len(scores)), key=lambda index: -scores[index])
        if index not in required and scores[index] > scores[0] - _MAX_SCORE_GAP
    ]
    return (required + optional)[:_MAX_CANDIDATES]


def _fit_punctuation(words: list[Word], replaced: list[Word], context: Context) -> list[Word]:
    """Give `words` the final mark of `replaced`, and a capital only where a sentence starts."""
    if not words or not replaced:
        return words
    lead, text, _ = split_punctuation(words[-1].text)
    mark = split_punctuation(replaced[-1].text)[2].removeprefix("." * text.endswith("."))
    words = [*words[:-1], replace(words[-1], text=lead + text + mark)]
    starts_sentence = not context.before or context.before[-1].text.endswith((".", "?", "!"))
    if starts_sentence and replaced[0].text[0].isupper():
        words[0] = replace(words[0], text=words[0].text[0].upper() + words[0].text[1:])
    return words


def _compute_features(
    words: History, default: History, margins: Sequence[float], context: Context, scorer: Scorer
) -> dict[str, float]:
    """`margins` holds each engine's score of `words` minus its score of `default`."""
    if _has_different_matches(NUMBER_WORDS.__contains__, words, default):
        # One engine writes figures and the other words, so neither can score the other's text.
        return {"changes_number": 1.0}
    if _is_subsequence(words, default):
        # Granite omits repeats and false starts, and language models prefer fewer words.
        engine_features = {f"deletion_engine_{i}": _compress(m) for i, m in enumerate(margins)}
        return {"is_deletion": 1.0} | engine_features
    features = {f"engine_{index}": _compress(margin) for index, margin in enumerate(margins)}
    features["is_insertion" if _is_subsequence(default, words) else "is_substitution"] = 1.0
    # Earlier days' testimony is no evidence for today's yes or no.
    if scorer.context and not _has_different_matches(has_polarity, words, default):
        history = scorer.root.history + normalise_words(context.before)
        after = normalise_words(context.after[:_RIGHT_CONTEXT_WORDS])
        case, default_case = (
            scorer.compute_log_probability(history, side + after) for side in (words, default)
        )
        features["case_model"] = _compress(case - default_case)
        features["english"] = _compress(_score_english(words) - _score_english(default))
    return features


def _has_different_matches(
    predicate: Callable[[str], bool], first: History, second: History
) -> bool:
    return list(filter(predicate, first)) != list(filter(predicate, second))


def _is_subsequence(words: History, longer: History) -> bool:
    remaining = iter(longer)
    return all(word in remaining for word in words)


def _score_english(words: History) -> float:
    english = load_english_lexicon()
    return sum(math.log(english.get_frequency(word) + OOV_PROBABILITY) for word in words)


def _compress(margin: float) -> float:
    """Logarithmic beyond `_LINEAR_MARGIN`, since a model that fails gives extreme scores."""
    return math.copysign(_LINEAR_MARGIN * math.log1p(abs(margin) / _LINEAR_MARGIN), margin)
