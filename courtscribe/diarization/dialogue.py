"""What the words say about speaker changes and roles, apart from the voices."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from courtscribe.diarization.words import EmbeddedWord
from courtscribe.lm.folder import CaseModels
from courtscribe.lm.model import END, History, WordModel
from courtscribe.text.normalise import normalise_word
from courtscribe.text.polarity import ANSWERS
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.tokens import Word

# Logistic model of a speaker change before a word, from `benchmarks/diarization.py DATA fit`.
CHANGE_WEIGHTS = {
    "intercept": -6.6,
    "pause": 1.4,
    "sentence": 2.8,
    "question": 1.4,
    "answer": 1.4,
    "ngram": 0.1,
}
_MAX_PAUSE_SECONDS = 2.0
_MAX_LOG_RATIO = 3.0
# Log odds that the witness speaks: for each sentence, and for each nat of the n-grams' ratio.
_QUESTION_LOG_ODDS, _REPLY_LOG_ODDS, _NGRAM_WEIGHT = -2.0, 1.0, 0.4
_HISTORY_LENGTH = 5
LONE_ANSWER_PROBABILITY = 0.8
# An examiner says these alone between two questions.
_ACKNOWLEDGEMENTS = frozenset(
    "okay ok right alright so well now and but sorry oh ah um uh hmm thanks good fine great sir "
    "ma'am please".split()
)


@dataclass(frozen=True)
class DialogueEvidence:
    """One value for each word."""

    change_log_odds: NDArray[np.float64]
    """That the speaker changes before the word."""
    witness_log_odds: NDArray[np.float64]
    """That a witness and not an examiner says it. The values of successive words add up."""
    is_lone_answer: NDArray[np.bool_]
    """Whether it is a one-word sentence between two questions."""


def compute_dialogue_evidence(
    words: Sequence[EmbeddedWord | Word], models: CaseModels | None
) -> DialogueEvidence:
    features = compute_change_features(words, models)
    change_log_odds = np.dot(list(CHANGE_WEIGHTS.values()), [features[n] for n in CHANGE_WEIGHTS])
    witness_log_odds, is_lone_answer = np.zeros(len(words)), np.zeros(len(words), bool)
    sentences = list(pairwise([0, *np.flatnonzero(features["sentence"]).tolist(), len(words)]))
    is_question = ["?" in _get_end_mark(words[last - 1]) for _, last in sentences]
    for index, (first, last) in enumerate(sentences):
        tokens = [normalise_word(word.text) for word in words[first:last]]
        if models:
            witness_log_odds[first:last] = list(_compute_role_ratios(tokens, models))
        if is_question[index]:
            witness_log_odds[first:last] += _QUESTION_LOG_ODDS / len(tokens)
        elif index and is_question[index - 1]:
            witness_log_odds[first:last] += _REPLY_LOG_ODDS / len(tokens)
            is_lone_answer[first] = (
                len(tokens) == 1
                and bool(tokens[0])
                and _ACKNOWLEDGEMENTS.isdisjoint(tokens[0])
                and any(is_question[index + 1 : index + 3])
            )
    return DialogueEvidence(change_log_odds, witness_log_odds, is_lone_answer)


def reassign_lone_answers(
    posteriors: NDArray[np.float64], dialogue: DialogueEvidence, is_alone: bool, may_add_voice: bool
) -> NDArray[np.float64]:
    """Take each lone answer from the examiner who asked the question: one word is too short for
    its voice to decide. `posteriors` is (words, voices), and the result has one more column.

    Unless the track `is_alone`, the witness may be on another, so only a witness here qualifies.
    """
    voices = posteriors.argmax(1)
    log_odds = np.bincount(voices, dialogue.witness_log_odds, posteriors.shape[1])
    posteriors = np.pad(posteriors, ((0, 0), (0, 1)))
    for index in np.flatnonzero(dialogue.is_lone_answer):
        examiner = voices[index - 1]
        others = np.flatnonzero(voices != examiner)
        witnesses = others[log_odds[voices[others]] > 0]
        if voices[index] in voices[witnesses] or log_odds[examiner] > 0:
            continue
        if len(candidates := witnesses if len(witnesses) or not is_alone else others):
            if not len(witnesses) and voices[index] != examiner:
                continue
            voice = voices[candidates[np.abs(candidates - index).argmin()]]
        elif may_add_voice:
            voice = -1
        else:
            continue
        posteriors[index] *= 1 - LONE_ANSWER_PROBABILITY
        posteriors[index, voice] += LONE_ANSWER_PROBABILITY
    return posteriors


def compute_change_features(
    words: Sequence[EmbeddedWord | Word], models: CaseModels | None
) -> dict[str, NDArray[np.float64]]:
    features = {name: np.zeros(len(words)) for name in CHANGE_WEIGHTS}
    features["intercept"][:] = 1
    history: History = ()
    for index, (previous, word) in enumerate(pairwise(words), 1):
        pause = min(max(word.start - previous.end, 0), _MAX_PAUSE_SECONDS)
        end_mark, tokens = _get_end_mark(previous), normalise_word(word.text)
        history = (*history, *normalise_word(previous.text))[-_HISTORY_LENGTH:]
        features["pause"][index] = math.log1p(10 * pause)
        features["sentence"][index] = bool(end_mark) or not (previous.text and word.text)
        features["question"][index] = "?" in end_mark
        features["answer"][index] = not ANSWERS.isdisjoint(tokens)
        if models and tokens:
            features["ngram"][index] = _compute_turn_end_ratio(
                history, tokens[0], models["combined"]
            )
    return features


def _get_end_mark(word: EmbeddedWord | Word) -> str:
    return "".join(mark for mark in split_punctuation(word.text)[2] if mark in ".?!")


def _compute_turn_end_ratio(history: History, token: str, model: WordModel) -> float:
    """Each turn is a sentence to the n-grams, so they give the odds of a new turn at `token`."""
    predict = model.predict(history)
    ratio = _compute_log_ratio(predict(END) * model.predict(())(token), predict(token), math.inf)
    # Within a turn the ratio is about e^-5, which must equal the 0 of an absent model.
    return min(max(ratio + 5, -_MAX_LOG_RATIO), 2 * _MAX_LOG_RATIO) if ratio else 0


def _compute_role_ratios(sentence: Sequence[Sequence[str]], models: CaseModels) -> Iterator[float]:
    history: History = ()
    for tokens in sentence:
        total = 0.0
        for token in tokens:
            witness, lawyer = (models[n].predict(history)(token) for n in ("witness", "lawyer"))
            total += _compute_log_ratio(witness, lawyer, _MAX_LOG_RATIO)
            history = (*history, token)[-_HISTORY_LENGTH:]
        yield _NGRAM_WEIGHT * total


def _compute_log_ratio(numerator: float, denominator: float, limit: float) -> float:
    """0 for a word that is outside the vocabulary."""
    if not (numerator and denominator):
        return 0.0
    return min(max(math.log(numerator / denominator), -limit), limit)
