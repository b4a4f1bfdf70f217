"""Freeman, Beaver and Mueen's iterative language model: a sliding n-gram over a stream of turns."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from courtscribe.anomaly.regression import REGRESSIONS
from courtscribe.anomaly.settings import IterativeSettings
from courtscribe.lm.model import END, START, History
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Turn

_DISCOUNT = 0.75
_MIN_REGRESSION_POINTS = 30


class ScoredStreamTurn(NamedTuple):
    turn: Turn
    cross_entropy: float
    upper_bound: float

    @property
    def is_anomaly(self) -> bool:
        return self.cross_entropy > self.upper_bound


class IterativeModel:
    """Algorithm 1. Retraining adds the new turns' counts and subtracts the oldest turns'."""

    def __init__(self, settings: IterativeSettings) -> None:
        self._settings = settings
        self._training_window: deque[list[History]] = deque()
        self._pending_turns: deque[list[History]] = deque(maxlen=settings.window)
        self._continuation_counts: defaultdict[History, Counter[str]] = defaultdict(Counter)
        self._context_totals: Counter[History] = Counter()

    def observe_turn(self, words: Sequence[str]) -> float | None:
        """Add a turn. Return its cross-entropy in nats, or None until the first window is full."""
        order, word_cap = self._settings.order, self._settings.word_cap
        tokens = (*[START] * (order - 1), *words, END)
        ngrams = [tokens[end - order : end] for end in range(order, len(tokens) + 1)]
        if len(self._training_window) < self._settings.window:
            self._pending_turns.append(ngrams)
            self._retrain()
            return None
        entropy = -sum(math.log(self.get_probability(ngram)) for ngram in ngrams[:word_cap]) / len(
            ngrams[:word_cap]
        )
        if math.exp(entropy) > self._settings.threshold:
            self._retrain()
        self._pending_turns.append(ngrams)
        return entropy

    def get_probability(self, ngram: History) -> float:
        """Absolute discounting, backing off to add-one unigrams with one class for unseen words."""
        word, unigrams = ngram[-1], self._continuation_counts[()]
        probability = (unigrams[word] + 1) / (self._context_totals[()] + len(unigrams) + 1)
        for start in range(len(ngram) - 2, -1, -1):
            if continuations := self._continuation_counts.get(context := ngram[start:-1]):
                discounted_count = max(continuations[word] - _DISCOUNT, 0)
                backoff_mass = _DISCOUNT * len(continuations)
                probability = (
                    discounted_count + backoff_mass * probability
                ) / self._context_totals[context]
        return probability

    def _retrain(self) -> None:
        while self._pending_turns:
            self._training_window.append(self._pending_turns.popleft())
            self._update_counts(self._training_window[-1], 1)
            if len(self._training_window) > self._settings.window:
                self._update_counts(self._training_window.popleft(), -1)

    def _update_counts(self, ngrams: list[History], delta: int) -> None:
        for ngram in ngrams:
            word = ngram[-1]
            for start in range(len(ngram)):
                continuations = self._continuation_counts[context := ngram[start:-1]]
                continuations[word] += delta
                self._context_totals[context] += delta
                if not continuations[word]:
                    del continuations[word]
                    if not continuations:
                        del self._continuation_counts[context], self._context_totals[context]


class _Point(NamedTuple):
    turn_index: int
    turn: Turn
    entropy: float


def score_stream(
    turns: Iterable[Turn], settings: IterativeSettings = IterativeSettings()
) -> list[ScoredStreamTurn]:
    """As in the paper, the regression is fitted to the whole stream."""
    groups: defaultdict[Hashable, list[_Point]] = defaultdict(list)
    for group, point in _generate_points(turns, settings):
        groups[group].append(point)
    scored = {
        point.turn_index: ScoredStreamTurn(point.turn, point.entropy, bound)
        for points in groups.values()
        for point, bound in zip(points, _compute_upper_bounds(points, settings), strict=True)
    }
    return [scored[turn_index] for turn_index in sorted(scored)]


def follow_stream(
    turns: Iterable[Turn], settings: IterativeSettings = IterativeSettings()
) -> Iterator[ScoredStreamTurn]:
    """Score each turn as it arrives, with a regression fitted to the last window of turns."""
    recent_points: defaultdict[Hashable, deque[_Point]] = defaultdict(
        lambda: deque(maxlen=max(settings.window, _MIN_REGRESSION_POINTS))
    )
    for group, point in _generate_points(turns, settings):
        recent_points[group].append(point)
        yield ScoredStreamTurn(
            point.turn, point.entropy, _compute_upper_bounds(recent_points[group], settings)[-1]
        )


def _generate_points(
    turns: Iterable[Turn], settings: IterativeSettings
) -> Iterator[tuple[str, _Point]]:
    models: defaultdict[str, IterativeModel] = defaultdict(lambda: IterativeModel(settings))
    for turn_index, turn in enumerate(turns):
        group = {"all": "", "role": turn.role, "speaker": turn.speaker}[settings.by]
        if (words := normalise(turn.text)) and (
            entropy := models[group].observe_turn(words)
        ) is not None:
            yield group, _Point(turn_index, turn, entropy)


def _compute_upper_bounds(points: Sequence[_Point], settings: IterativeSettings) -> list[float]:
    if len(points) < _MIN_REGRESSION_POINTS:
        return [math.inf] * len(points)
    times = np.array([point.turn.start for point in points], float)
    # Timestamps restart each day, and printed transcripts have none: use turn indices as seconds.
    if not np.all(np.diff(times) >= 0):
        times = np.array([point.turn_index for point in points], float)
    entropies = np.array([point.entropy for point in points])
    return list(REGRESSIONS[settings.regression](times, entropies, settings.interval).tolist())
