"""Each engine's score of a given text, against exhaustive enumeration of its paths."""

import math
from functools import cache
from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.asr.engine import Context
from courtscribe.asr.search.ctc import SparseEmissions
from courtscribe.asr.search.ctc_rescoring import CtcRescorer, fold_text
from courtscribe.asr.search.transducer_rescoring import TransducerRescorer
from courtscribe.transcript.tokens import Word

PIECES = ["", " no", " not", "t", " I"]
NO_CONTEXT = Context([], [])


def create_ctc_rescorer(probabilities, pieces=PIECES):
    tokens = np.tile(np.arange(len(pieces)), (len(probabilities), 1))
    emissions = SparseEmissions(tokens, np.log(probabilities, dtype=np.float32))
    return CtcRescorer(emissions, list(map(fold_text, pieces)), 0.08, 0.0)


@given(st.integers(0, 10_000))
def test_ctc_score_sums_all_paths_and_tokenisations(seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(5), 4) * 0.95 + 0.01
    totals = dict.fromkeys(["", "no", "not", "no no", "I not"], 0.0)
    for path in product(range(5), repeat=4):
        text = "".join(PIECES[token] for token, _ in groupby(path)).strip()
        if text in totals:
            totals[text] += probabilities[range(4), path].prod()
    actual = np.array(create_ctc_rescorer(probabilities)(NO_CONTEXT, list(totals)))
    expected = np.log(list(totals.values()))
    assert actual - actual[0] == pytest.approx(expected - expected[0], abs=0.01)


def test_ctc_score_ignores_capitals_punctuation_and_speech_beyond_the_context():
    pieces = ["", " so", " I", " Did", " not", ",", " go", " home"]
    spoken = [1, 0, 2, 3, 0, 4, 5, 6, 0, 7]
    rescorer = create_ctc_rescorer(np.eye(8)[spoken] * 0.992 + 0.001, pieces)
    context = Context([Word("I", 0.16, 0.24, 1)], [Word("go.", 0.56, 0.64, 1)])
    right, without_negation = rescorer(context, ["did not", "did"])
    assert right == pytest.approx(0, abs=0.1)
    assert without_negation < -5


class RandomPredictor:
    """Its state is the tokens so far, and a frame holds its own index."""

    blank, durations, initial_prediction = 2, (0, 1, 2), ()

    def __init__(self, seed):
        self.seed = seed

    def feed_token(self, token, prediction):
        return (*prediction, token)

    def get_probabilities(self, frame, prediction):
        generator = np.random.default_rng([self.seed, frame, len(prediction), *prediction])
        return generator.dirichlet(np.full(3, 4), 2)

    def compute_joint(self, frames, prediction):
        rows = np.log([self.get_probabilities(frame, prediction) for frame in frames.tolist()])
        return torch.tensor(rows).unbind(1)


@given(st.integers(0, 10_000))
def test_transducer_score_sums_all_alignments(seed):
    predictor, frame_count = RandomPredictor(seed), 4

    @cache
    def sum_paths(frame, emitted, remaining):
        if frame >= frame_count:
            return float(not remaining)
        tokens, durations = predictor.get_probabilities(frame, emitted)
        total = 0.0
        for step, probability in enumerate(durations):
            total += tokens[2] * probability * sum_paths(frame + max(step, 1), emitted, remaining)
            if remaining:
                later = sum_paths(frame + step, (*emitted, remaining[0]), remaining[1:])
                total += tokens[remaining[0]] * probability * later
        return total

    def tokenise(text):
        return [("no", "yes").index(word) for word in text.split()]

    texts = ["", "no", "yes", "no no", "no yes"]
    rescorer = TransducerRescorer(predictor, tokenise, torch.arange(frame_count), 0.0)
    expected = [math.log(sum_paths(0, (), tuple(tokenise(text)))) for text in texts]
    assert rescorer(NO_CONTEXT, texts) == pytest.approx(expected, abs=0.02)
