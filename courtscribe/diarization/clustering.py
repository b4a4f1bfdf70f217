"""Clustering one track's words by voice.

Agglomerative clustering of phrases gives too many voices. A hidden Markov model over the words then
reassigns them, and the closest two voices are merged until all are distinct.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.cluster import AgglomerativeClustering

from courtscribe.diarization.dialogue import DialogueEvidence
from courtscribe.diarization.hmm import compute_posteriors
from courtscribe.diarization.statistics import Voice, VoiceStatistics, estimate_noise
from courtscribe.diarization.words import EmbeddedWord

# Chosen with `benchmarks/diarization.py DATA tune`.
_ACOUSTIC_SCALE = 15.0
"""Nats for each second of speech and unit of distance."""
_MAX_WORD_LOG_RATIO = 5.0
_ROLE_SCALE = 0.5
_PHRASE_CHANGE_LOG_ODDS, _MAX_PHRASE_SECONDS = -2.5, 1.5
_MIN_PHRASE_SECONDS = 0.5
_PHRASES_PER_CLUSTER, _MAX_INITIAL_CLUSTERS = 2, 20
_MIN_VOICE_SECONDS = 1.0
_MAX_ITERATIONS = 8
_CONTRAST_DISTANCE, _CONTRAST_LOG_ODDS = 0.55, 2.0
# Clustering can split one person's speech into parts this far apart, and further if they are short.
_SPLIT_DISTANCE, _SPLIT_DISTANCE_SECONDS = 0.48, 2.6
_MIN_THRESHOLD, _MAX_THRESHOLD = 0.6, 1.3

type Matrix = NDArray[np.float64]


def cluster_words(
    words: Sequence[EmbeddedWord],
    dialogue: DialogueEvidence,
    known_voices: Sequence[Voice],
    min_count: int | None,
    max_count: int | None,
) -> Matrix:
    """(words, voices): posterior probabilities. The first voices are `known_voices`."""
    model = _WordModel(words, dialogue, known_voices)
    posteriors = model.cluster_phrases(min_count or 1)
    for iteration in range(_MAX_ITERATIONS):
        previous_voices = posteriors.argmax(1)
        posteriors = model.reassign_words(posteriors)
        merged = model.merge_columns(posteriors, min_count or 1, max_count)
        if (
            iteration
            and merged.shape == posteriors.shape
            and np.array_equal(previous_voices, posteriors.argmax(1))
        ):
            break
        posteriors = merged
    return posteriors


def group_voices(voices: Sequence[Voice], min_count: int, max_count: int | None) -> list[list[int]]:
    """Groups of indices into `voices`, one group for each person. Each starts with its lowest."""
    groups, totals = [[index] for index in range(len(voices))], list(voices)
    while len(groups) > min_count:
        margin, first, second = min(
            (_measure_merge_margin(totals[a], totals[b]), a, b)
            for a, b in combinations(range(len(groups)), 2)
        )
        if margin > 0 and len(groups) <= (max_count or len(groups)):
            break
        groups[first] += groups.pop(second)
        totals[first] += totals.pop(second)
    return groups


def _measure_merge_margin(first: Voice, second: Voice) -> float:
    """Positive if the voices are two people, which is likelier if one asks and one answers."""
    low, high = sorted((first.witness_log_odds, second.witness_log_odds))
    # A witness who has given only lone answers has too little speech for a distance.
    if low < 0 and any(voice.lone_answer_count > voice.word_count / 2 for voice in (first, second)):
        return math.inf
    contrast = math.tanh(max(min(-low, high), 0) / _CONTRAST_LOG_ODDS)
    distance = float(np.square(first.statistics.mean - second.statistics.mean).sum())
    inverse_seconds = 1 / first.statistics.seconds + 1 / second.statistics.seconds
    threshold = min(_SPLIT_DISTANCE + _SPLIT_DISTANCE_SECONDS * inverse_seconds, _MAX_THRESHOLD)
    return distance - max(threshold - _CONTRAST_DISTANCE * contrast, _MIN_THRESHOLD)


class _WordModel:
    """Each method takes or returns (words, voices) posteriors, with the known voices first."""

    def __init__(
        self,
        words: Sequence[EmbeddedWord],
        dialogue: DialogueEvidence,
        known_voices: Sequence[Voice],
    ) -> None:
        self._dialogue, self._known_voices = dialogue, known_voices
        self._totals = np.array([word.statistics.total for word in words])
        self._seconds = np.array([word.statistics.seconds for word in words])
        # A cough or a knock is given to a voice, but does not help to define one.
        self._has_text = np.array([bool(word.text) for word in words])
        self._phrase_starts = _find_phrase_starts(self._seconds, dialogue.change_log_odds)
        self._phrases = np.searchsorted(self._phrase_starts, range(len(words)), "right") - 1

    def cluster_phrases(self, min_count: int) -> Matrix:
        totals, seconds = (
            np.add.reduceat(values, self._phrase_starts)
            for values in (self._totals * self._has_text[:, None], self._seconds * self._has_text)
        )
        is_long = np.asarray(seconds, np.float64) >= _MIN_PHRASE_SECONDS
        count = min(is_long.sum() // _PHRASES_PER_CLUSTER, _MAX_INITIAL_CLUSTERS)
        count = min(max(count, 2 * min_count), is_long.sum())
        known_count = len(self._known_voices)
        memberships = np.zeros((len(seconds), known_count + max(count, 1)))
        if count > 1:
            labels = AgglomerativeClustering(count).fit_predict(
                totals[is_long] / seconds[is_long, None]
            )
            memberships[is_long, known_count + labels] = 1
        else:
            memberships[:, -1] = 1
        return memberships[self._phrases]

    def reassign_words(self, posteriors: Matrix) -> Matrix:
        distances = np.stack(
            [self._measure_word_distances(*pair) for pair in enumerate(posteriors.T)], 1
        )
        costs = _ACOUSTIC_SCALE * self._seconds[:, None] * (distances - distances.min(1)[:, None])
        witness_log_odds = self._dialogue.witness_log_odds
        # From -1 for an examiner's voice to 1 for a witness's.
        roles = np.tanh(witness_log_odds @ posteriors / 4)
        log_likelihoods = _ROLE_SCALE / 2 * np.outer(witness_log_odds, roles)
        log_likelihoods -= _MAX_WORD_LOG_RATIO * np.tanh(costs / _MAX_WORD_LOG_RATIO)
        return compute_posteriors(np.exp(log_likelihoods), expit(self._dialogue.change_log_odds))

    def merge_columns(self, posteriors: Matrix, min_count: int, max_count: int | None) -> Matrix:
        """Drop the new voices that have too little speech, and merge those of one person."""
        known_count, voice_count = len(self._known_voices), posteriors.shape[1]
        memberships = np.eye(voice_count)[posteriors.argmax(1)]
        voices = [self._sum_voice(*pair) for pair in enumerate(memberships.T)]
        longest = sorted(range(voice_count), key=lambda i: -voices[i].statistics.seconds)[
            :min_count
        ]
        kept = [
            index
            for index, voice in enumerate(voices)
            if index < known_count
            or index in longest
            or voice.statistics.seconds >= _MIN_VOICE_SECONDS
        ]
        # Known voices keep their columns, since earlier blocks refer to them.
        columns = {index: np.zeros(len(posteriors)) for index in range(known_count)}
        for group in group_voices([voices[index] for index in kept], min_count, max_count):
            columns[kept[group[0]]] = posteriors[:, [kept[member] for member in group]].sum(1)
        return np.stack(list(columns.values()), 1)

    def _sum_voice(self, index: int, weights: Matrix) -> Voice:
        weights = weights * self._has_text
        seconds = max(float(weights @ self._seconds), 1e-4)
        statistics = VoiceStatistics(weights.astype(np.float32) @ self._totals, seconds)
        voice = Voice(
            statistics, float(weights @ self._dialogue.witness_log_odds), int(weights.sum())
        )
        return voice + self._known_voices[index] if index < len(self._known_voices) else voice

    def _measure_word_distances(self, index: int, weights: Matrix) -> Matrix:
        """Each word's own phrase is left out of the voice, or no word would ever change voice."""
        voice, weights = self._sum_voice(index, weights).statistics, weights * self._has_text
        own_totals = np.add.reduceat(
            self._totals * weights[:, None].astype(np.float32), self._phrase_starts
        )
        seconds = voice.seconds - np.add.reduceat(self._seconds * weights, self._phrase_starts)
        is_empty = seconds < _MIN_PHRASE_SECONDS / 2
        seconds[is_empty] = 1
        means = ((voice.total - own_totals) / seconds[:, None])[self._phrases]
        # The word's own squared norm is the same for every voice, so it is omitted.
        distances = (means * (means - 2 * self._totals / self._seconds[:, None])).sum(1)
        offsets = np.where(is_empty, 1e6, -estimate_noise(seconds))
        return np.asarray(distances + offsets[self._phrases])


def _find_phrase_starts(seconds: Matrix, change_log_odds: Matrix) -> list[int]:
    """A phrase is a short run of words that very probably have one speaker."""
    starts: list[int] = []
    phrase_seconds = _MAX_PHRASE_SECONDS
    for index, word_seconds in enumerate(seconds):
        if (
            phrase_seconds >= _MAX_PHRASE_SECONDS
            or change_log_odds[index] > _PHRASE_CHANGE_LOG_ODDS
        ):
            starts.append(index)
            phrase_seconds = 0
        phrase_seconds += word_seconds
    return starts
