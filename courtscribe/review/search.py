"""Text search in a day, and phonetic search for repeats of a corrected error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.review.editing import transfer_punctuation
from courtscribe.review.error_candidates import Suggestion
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.text.phonetics import get_phonetic_key
from courtscribe.transcript.model import Turn

_CONTEXT_WORDS = 5
# Skip corrections of only frequent words: changing one "a" to "the" predicts no other error.
_MAX_WORD_FREQUENCY = 1e-4
_MAX_SPAN_WORDS = 3


@dataclass(frozen=True)
class SearchHit:
    """A match at word index `word` of turn index `turn`. Field names are keys of the HTTP API."""

    turn: int
    word: int
    length: int
    context: str
    alternatives: tuple[Suggestion, ...] = ()


def search_text(turns: Sequence[Turn], query: str) -> Iterator[SearchHit]:
    normalised_query = " ".join(query.lower().split())
    for turn_index, turn in enumerate(turns) if normalised_query else ():
        text, offset = turn.text.lower(), -1
        while (offset := text.find(normalised_query, offset + 1)) >= 0:
            yield _build_hit(
                turn, turn_index, text.count(" ", 0, offset), normalised_query.count(" ") + 1
            )


def find_phonetic_matches(
    turns: Sequence[Turn], after: tuple[int, int], original: str, correction: str
) -> list[SearchHit]:
    """Find spans phonetically close to `original` or `correction`.

    Only words following `after`, a (turn index, word index) pair, are searched.
    """
    corrected_tokens, english = normalise(correction), load_english_lexicon()
    if (
        min(map(english.get_frequency, corrected_tokens + normalise(original)), default=1)
        > _MAX_WORD_FREQUENCY
        or not corrected_tokens
    ):
        return []
    span_keys, spans = [], []
    for turn_index in range(after[0], len(turns)):
        words = [normalise_word(word) for word in turns[turn_index].text.split()]
        word_keys = ["".join(map(get_phonetic_key, word)) for word in words]
        for start in range(after[1] + 1 if turn_index == after[0] else 0, len(words)):
            for stop in range(start + 1, min(start + _MAX_SPAN_WORDS, len(words)) + 1):
                span_keys.append("".join(word_keys[start:stop]))
                spans.append((turn_index, start, stop))
    matches = []
    for key in {
        "".join(map(get_phonetic_key, normalise(text))) for text in (original, correction)
    } - {""}:
        near_keys = process.extract(
            key, span_keys, scorer=Levenshtein.distance, score_cutoff=len(key) // 5, limit=None
        )
        matches += [(distance, spans[index]) for _, distance, index in near_keys]
    hits, matched_positions = [], set[tuple[int, int]]()
    for _, (turn_index, start, stop) in sorted(matches):
        old_words, covered = (
            turns[turn_index].text.split()[start:stop],
            {(turn_index, word_index) for word_index in range(start, stop)},
        )
        if matched_positions.isdisjoint(covered):
            matched_positions |= covered
            if normalise(" ".join(old_words)) != corrected_tokens:
                suggestion = Suggestion(transfer_punctuation(old_words, correction), stop - start)
                hits.append(
                    _build_hit(turns[turn_index], turn_index, start, stop - start, (suggestion,))
                )
    return sorted(hits, key=lambda hit: (hit.turn, hit.word))


def _build_hit(
    turn: Turn,
    turn_index: int,
    word_index: int,
    length: int,
    suggestions: tuple[Suggestion, ...] = (),
) -> SearchHit:
    context = turn.text.split()[
        max(0, word_index - _CONTEXT_WORDS) : word_index + length + _CONTEXT_WORDS
    ]
    return SearchHit(turn_index, word_index, length, " ".join(context), suggestions)
