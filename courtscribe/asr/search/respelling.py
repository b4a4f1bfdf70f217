"""Phonetic correction to the case's terms: "supposed masters" becomes "subpostmasters".

Beam search reaches only spellings that the engine finds probable. This step reaches the others.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from courtscribe.asr.scorer import Scorer, is_protected
from courtscribe.lm.lexicon import Lexicon, load_english_lexicon
from courtscribe.lm.model import History
from courtscribe.text.normalise import normalise_word
from courtscribe.text.phonetics import get_phonetic_key, simplify_spelling
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.alternatives import add_alternative
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import merge_words, normalise_words

_TITLES = frozenset({"mr", "mrs", "ms", "dr"})
_MAX_SPELLING_DISTANCE = 0.45
_MAX_SPAN_WORDS = 4
_MAX_TERM_FREQUENCY = 1e-5
_MIN_WORD_FREQUENCY = 1e-7
_CONFIDENCE_THRESHOLD = 0.6
# In nats of language-model evidence.
_REPLACEMENT_COST = 2.5
_PHONETIC_DISTANCE_COST = 25.0
_SPELLING_DISTANCE_COST = 8.0
_WORD_DELETION_COST = 3.0


def respell_terms(words: list[Word], scorer: Scorer) -> list[Word]:
    if scorer.context is None:
        return words
    replacements = sorted(_find_replacements(words, scorer, scorer.context.lexicon), reverse=True)
    slots: list[Word | None] = list(words)
    replaced_indices: set[int] = set()
    for margin, start, stop, term in replacements:
        if replaced_indices.isdisjoint(range(start, stop)):
            replaced_indices.update(range(start, stop))
            leading, text, trailing = split_punctuation(
                " ".join(word.text for word in words[start:stop])
            )
            replacement = leading + (term.capitalize() if text[0].isupper() else term) + trailing
            respelled = [merge_words(words[start:stop], replacement)]
            add_alternative(respelled, slice(0, 1), words[start:stop], 1 / (2 + margin))
            slots[start:stop] = [*respelled, *[None] * (stop - start - 1)]
    return [word for word in slots if word]


def _find_replacements(
    words: list[Word], scorer: Scorer, lexicon: Lexicon
) -> Iterator[tuple[float, int, int, str]]:
    """Yield (margin, start, stop, term) for each replacement whose gain exceeds its cost."""
    history = scorer.root.history
    for start in range(len(words)):
        span_words: History = ()
        for stop in range(start + 1, min(start + _MAX_SPAN_WORDS, len(words)) + 1):
            span_words += normalise_word(words[stop - 1].text)
            if not span_words or any(is_protected(word) or word in _TITLES for word in span_words):
                break
            confidence = min(word.confidence for word in words[start:stop])
            for term, cost in _find_candidate_terms(span_words, confidence, lexicon).items():
                right_context = normalise_words(words[stop : stop + 2])
                new_score, old_score = (
                    scorer.compute_log_probability(history, [*option, *right_context])
                    for option in ((term,), span_words)
                )
                if new_score - old_score > cost:
                    yield new_score - old_score - cost, start, stop, term
            if not words[stop - 1].text[-1].isalpha():
                break
        history += normalise_word(words[start].text)


def _find_candidate_terms(
    span_words: History, confidence: float, lexicon: Lexicon
) -> dict[str, float]:
    """Return the terms that may replace `span_words`, each with its cost in nats."""
    letters = "".join(span_words)
    if lexicon.get_frequency(letters):
        return {letters: _REPLACEMENT_COST} if len(span_words) > 1 else {}
    english = load_english_lexicon()
    if confidence > _CONFIDENCE_THRESHOLD and all(
        lexicon.get_frequency(word) or english.get_frequency(word) > _MIN_WORD_FREQUENCY
        for word in span_words
    ):
        return {}
    # The language model nearly always prefers one word to several, so each deletion has a cost.
    cost = (
        _REPLACEMENT_COST
        + _WORD_DELETION_COST * (len(span_words) - 1)
        - math.log(1.01 - confidence)
    )
    return {
        term: cost + distance_cost
        for term, distance_cost in _find_phonetic_matches(letters, lexicon).items()
        # The engine recognises a plural better than the language model predicts it.
        if term.rstrip("'s") != letters.rstrip("'s") and _is_minimal_span(span_words, term)
    }


def _is_minimal_span(span_words: History, term: str) -> bool:
    """Whether `term` needs all of `span_words`, so that it deletes no adjacent word."""
    full_distance, *trimmed_distances = (
        Levenshtein.distance(get_phonetic_key("".join(words)), get_phonetic_key(term))
        for words in (span_words, span_words[1:], span_words[:-1])
    )
    return full_distance < min(trimmed_distances) and term not in span_words


def _find_phonetic_matches(letters: str, lexicon: Lexicon) -> dict[str, float]:
    """Return the rare words of `lexicon` phonetically near `letters`, each with its cost."""
    key = get_phonetic_key(letters)
    if len(key) < 4:
        return {}
    terms, keys = _build_phonetic_index(lexicon)
    matches = process.extract(key, keys, scorer=Levenshtein.distance, score_cutoff=len(key) // 4)
    return {
        term: _PHONETIC_DISTANCE_COST * distance / len(key)
        + _SPELLING_DISTANCE_COST * Levenshtein.normalized_distance(letters, term)
        for match_key, distance, _ in matches
        for term in terms[match_key]
        if Levenshtein.normalized_distance(letters, term, processor=simplify_spelling)
        < _MAX_SPELLING_DISTANCE
    }


@lru_cache(maxsize=4)
def _build_phonetic_index(lexicon: Lexicon) -> tuple[dict[str, list[str]], list[str]]:
    terms = defaultdict(list)
    for word in lexicon.counts:
        if len(word) >= 4 and load_english_lexicon().get_frequency(word) < _MAX_TERM_FREQUENCY:
            terms[get_phonetic_key(word)].append(word)
    return terms, list(terms)
