"""The adaptive mixture's component models, and the features that determine their weights."""

import math
from collections import defaultdict
from dataclasses import dataclass
from operator import mul

from courtscribe.lm.cache import Cache, Followers, count_turn_followers
from courtscribe.lm.estimate import Utterance
from courtscribe.lm.folder import CaseModels
from courtscribe.lm.model import UNKNOWN, Distribution, History, WordModel
from courtscribe.transcript.model import Role

STATIC_SOURCES = ("combined", "role", "speaker", "recent")
"""N-gram models of earlier days; `recent` is of the last day alone."""

CACHE_ORDERS = {"today": 5, "decaying": 3, "own": 3, "question": 3, "turn": 3}
"""The n-gram order of each cache of today's words.

The caches hold all words, the last few hundred, the speaker's own, the previous turn and this turn.
"""

SOURCES = (*STATIC_SOURCES, *(name for name, order in CACHE_ORDERS.items() for _ in range(order)))
FEATURE_GROUPS = (*["speaking"] * 4, *(name for name in SOURCES for _ in range(3)))
"""Each feature's group: four on the speaker's role and the turn's length, then three per source."""

_HALF_LIFE_WORDS = 400
_FORGETTING_FACTOR = 1 - 1 / 500


@dataclass(frozen=True, slots=True)
class SourcePredictions:
    """Each source's distribution after one history."""

    static: list[Distribution | None]
    followers: list[Followers]
    features: list[float]
    """Computed from the history alone, never the next word, so the mixture stays normalised."""

    def get_availability(self) -> list[bool]:
        static = [predict is not None for predict in self.static]
        return static + [followers.total > 0 for followers in self.followers]

    def get_probabilities(self, word: str) -> list[float]:
        static = [predict(word) if predict else 0.0 for predict in self.static]
        cached = [f.counts[word] / f.total if word in f.counts else 0.0 for f in self.followers]
        return static + cached

    def interpolate(self, weights: list[float]) -> Distribution:
        return lambda word: float(sum(map(mul, weights, self.get_probabilities(word))))


class DayState:
    """The caches of today's words, and each role's running posteriors of the static models."""

    def __init__(self, models: CaseModels) -> None:
        self._models = models
        self._today = Cache(CACHE_ORDERS["today"])
        self._decaying = Cache(CACHE_ORDERS["decaying"], _HALF_LIFE_WORDS)
        self._by_speaker: defaultdict[str, Cache] = defaultdict(lambda: Cache(CACHE_ORDERS["own"]))
        self._question = Cache(CACHE_ORDERS["question"])
        self._posteriors_by_role: defaultdict[Role, list[float]] = defaultdict(
            lambda: [0.25] * len(STATIC_SOURCES)
        )

    def get_turn_sources(self, speaker: str, role: Role) -> "TurnSources":
        caches = [self._today, self._decaying, self._by_speaker[speaker], self._question]
        return TurnSources(
            self._get_static_models(speaker, role), caches, role, self._posteriors_by_role[role]
        )

    def add_utterance(self, utterance: Utterance) -> None:
        speaker, role, words = utterance
        self._question = Cache(CACHE_ORDERS["question"])
        for cache in (self._today, self._decaying, self._by_speaker[speaker], self._question):
            cache.add(words)
        # A moving average of each static model's posterior lets the weights adapt during the day.
        static, posteriors = self._get_static_models(speaker, role), self._posteriors_by_role[role]
        for index in range(0, len(words), 2):
            history, word = words[max(0, index - 6) : index], words[index]
            scores = [model.predict(history)(word) if model else 0.0 for model in static]
            if total := sum(scores):
                posteriors = [
                    posterior * _FORGETTING_FACTOR + (1 - _FORGETTING_FACTOR) * score / total
                    for posterior, score in zip(posteriors, scores, strict=True)
                ]
        self._posteriors_by_role[role] = posteriors

    def _get_static_models(self, speaker: str, role: Role) -> list[WordModel | None]:
        models = self._models
        recent = models["recent"] if models.manifest.has_recent else None
        return [models["combined"], models[role.model], models.get_speaker_model(speaker), recent]


@dataclass(frozen=True)
class TurnSources:
    static: list[WordModel | None]
    caches: list[Cache]
    role: Role
    posteriors: list[float]

    def predict_sources(self, history: History) -> SourcePredictions:
        static = [model.predict(history) if model else None for model in self.static]
        features: list[float] = [self.role is Role.WITNESS, self.role is Role.JUDGE]
        features += (not history, math.log1p(len(history)))
        for predict, posterior in zip(static, self.posteriors, strict=True):
            # The probability of `UNKNOWN` measures how far the model backed off.
            features += (
                (1, math.log(predict(UNKNOWN)), posterior) if predict else (0, -13, posterior)
            )
        lookups = [(f, cache.increment) for cache in self.caches for f in cache.lookup(history)]
        lookups += ((followers, 1.0) for followers in count_turn_followers(history))
        for followers, unit in lookups:
            if followers.total:
                features += (1, math.log1p(followers.total / unit), math.log(len(followers.counts)))
            else:
                features += (0, 0, 0)
        return SourcePredictions(static, [followers for followers, _ in lookups], features)
