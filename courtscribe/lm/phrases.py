"""The word-phrase bigram: frequent word sequences are joined into single tokens."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from courtscribe.lm.model import START, UNKNOWN, Distribution, History
from courtscribe.lm.ngram import NgramModel

PHRASE_SEPARATOR = "_"
_MERGE_ROUNDS = 2
_MIN_PAIR_COUNT = 5

# Segmentations of a history: (last complete token, prefix of an incomplete phrase) -> probability.
_Segmentations = dict[tuple[str, History], float]


def join_phrases(turns: Iterable[Sequence[str]], phrase_count: int) -> list[list[str]]:
    """Merge frequent pairs, in two rounds, into about `phrase_count` phrases of up to 4 words."""
    joined = [list(turn) for turn in turns]
    for _ in range(_MERGE_ROUNDS):
        pairs = Counter(pair for turn in joined for pair in pairwise(turn))
        frequent_pairs = {
            pair
            for pair, pair_count in pairs.most_common(phrase_count // _MERGE_ROUNDS)
            if pair_count >= _MIN_PAIR_COUNT
        }
        joined = [_merge_pairs(turn, frequent_pairs) for turn in joined]
    return joined


def _merge_pairs(turn: list[str], pairs: set[tuple[str, str]]) -> list[str]:
    joined: list[str] = []
    can_merge = False
    for token in turn:
        can_merge = not (can_merge and (joined[-1], token) in pairs)
        joined.append(token if can_merge else joined.pop() + PHRASE_SEPARATOR + token)
    return joined


class PhraseModel:
    """A bigram over phrases that is queried one word at a time.

    It sums over every segmentation of the history into phrases, so it gives a proper probability
    for each original word and needs no lookahead to find where a phrase ends.
    """

    def __init__(self, bigram: NgramModel, phrases: Iterable[str]) -> None:
        self._bigram = bigram
        self._phrases_by_prefix: defaultdict[History, list[str]] = defaultdict(list)
        for phrase in phrases:
            words = tuple(phrase.split(PHRASE_SEPARATOR))
            for length in range(1, len(words)):
                self._phrases_by_prefix[words[:length]].append(phrase)
        self._predict_after = cache(
            lambda token: bigram.predict(() if token == START else (token,))
        )
        self._get_prefix_probability = cache(self._sum_completions)
        self._get_segmentations = lru_cache(maxsize=4096)(self._segment_history)

    def __contains__(self, word: str) -> bool:
        return word in self._bigram

    def predict(self, history: History) -> Distribution:
        segmentations = self._get_segmentations(history)
        return lambda word: sum(self._extend_segmentations(segmentations, word).values())

    def _segment_history(self, history: History) -> _Segmentations:
        if not history:
            return {(START, ()): 1.0}
        word = history[-1] if history[-1] in self else UNKNOWN
        segmentations = self._extend_segmentations(self._get_segmentations(history[:-1]), word)
        total = sum(segmentations.values())
        return {
            segmentation: probability / total
            for segmentation, probability in segmentations.items()
            if probability
        }

    def _extend_segmentations(self, segmentations: _Segmentations, word: str) -> _Segmentations:
        extended: _Segmentations = defaultdict(float)
        for (last_token, prefix), probability in segmentations.items():
            scale = (
                probability / self._get_prefix_probability(last_token, prefix)
                if prefix
                else probability
            )
            words = (*prefix, word)
            token = PHRASE_SEPARATOR.join(words)
            extended[token, ()] += scale * self._predict_after(last_token)(token)
            if words in self._phrases_by_prefix:
                extended[last_token, words] += scale * self._get_prefix_probability(
                    last_token, words
                )
        return extended

    def _sum_completions(self, last_token: str, prefix: History) -> float:
        return sum(map(self._predict_after(last_token), self._phrases_by_prefix[prefix]))
