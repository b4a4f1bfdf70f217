import math
from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
import torch
from builders import build_dialogue
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.asr.combination.confidence import combine_hypotheses
from courtscribe.asr.scorer import Fusion, Scorer, create_fusion_scorer
from courtscribe.asr.search.ctc import CtcSearch
from courtscribe.asr.search.respelling import respell_terms
from courtscribe.asr.search.whisper import WhisperSearch, WhisperVocabulary
from courtscribe.case.train import train
from courtscribe.transcript.tokens import Word

FUSION = Fusion(weight=0.5, discount=0.7, bonus=0.5)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    lines = ["L: Did the subpostmasters ask Mr. Szabo about Asian-American PinICL files?"]
    lines += ["W: Yes, they paid fifteen for the pears."]
    return train([build_dialogue(*lines * 100)], tmp_path_factory.mktemp("models"))


def make_scorer(models, history=""):
    return create_fusion_scorer(models, models["combined"], FUSION, tuple(history.split()))


def make_words(text, confidence=0.99, step=0.3):
    """A word written as `word/0.2` has that confidence."""
    parts = (word.partition("/") for word in text.split())
    return [
        Word(word, step * index, step * index + 0.25, float(word_confidence or confidence))
        for index, (word, _, word_confidence) in enumerate(parts)
    ]


def join_text(words):
    return " ".join(word.text for word in words)


@given(st.integers(0, 10_000), st.booleans())
def test_ctc_search_matches_exhaustive_search(models, seed, use_fusion):
    pieces = ["", " the", " pear", "s"]
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(4), 4) * 0.96 + 0.01
    scorer = make_scorer(models, "for") if use_fusion else Scorer()
    totals = defaultdict(float)
    for path in product(range(4), repeat=4):
        text = "".join(pieces[token] for token, _ in groupby(path)).strip()
        totals[text] += probabilities[range(4), path].prod()

    def score_text(text):
        prefix = scorer.root
        for word in text.split():
            prefix = scorer.extend(prefix, f" {word}")
        return math.log(totals[text]) + scorer.close(prefix).score

    words = CtcSearch(pieces, 0, beam_threshold=99, merge_suffix_length=9)(
        np.log(probabilities), scorer, 500, 0.08
    )
    assert score_text(join_text(words)) == pytest.approx(max(map(score_text, totals)))


@pytest.mark.parametrize(
    ("history", "case_piece", "spoken_piece", "probability", "expected"),
    [
        ("for the", " pears", " pairs", 0.7, "pears"),
        ("for the", " pears", " pairs", 0.9995, "pairs"),
        ("", " yes", " no", 0.51, "no"),
        ("", " yep", " never", 0.7, "never"),
        ("yes they paid", " fifteen", " fifty", 0.51, "fifty"),
    ],
)
def test_fusion_resolves_ambiguity_but_not_answers_numbers_or_confident_tokens(
    models, history, case_piece, spoken_piece, probability, expected
):
    emissions = np.log([[1e-9, 1 - probability, probability]])
    words = CtcSearch(["", case_piece, spoken_piece], 0, min_log_probability=-12)(
        emissions, make_scorer(models, history), 8, 0.08
    )
    assert join_text(words) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("did the supposed/0.3 masters ask", "did the subpostmasters ask"),
        ("did the sub postmasters, ask", "did the subpostmasters, ask"),
        ("did the supposed masters ask", "did the supposed masters ask"),
        ("did the subpostmaster/0.3 ask", "did the subpostmaster ask"),
    ],
)
def test_respelling(models, text, expected):
    assert join_text(respell_terms(make_words(text), make_scorer(models))) == expected


def test_second_engine_cannot_delete_an_answer():
    assert (
        join_text(combine_hypotheses(make_words("No./0.2 I was"), make_words("I was"), Scorer()))
        == "No. I was"
    )


def test_hypotheses_are_combined_by_confidence():
    first, second = make_words("it was a/0.4 red door"), make_words("it was the read/0.3 door")
    assert (
        join_text(combine_hypotheses(first, make_words("it was the red door"), Scorer()))
        == "it was the red door"
    )
    assert (
        join_text(combine_hypotheses(make_words("it was the red door"), second, Scorer()))
        == "it was the red door"
    )
    combined = combine_hypotheses(
        first, make_words("was a red door"), Scorer(), truncated=(True, False)
    )
    assert join_text(combined) == "it was a red door"


class FakeWhisperDecoder:
    """Emits tokens in order, attending to `attention_times`. The state is the token index."""

    class State(int):
        def select_beams(self, _rows):
            return self

    def __init__(self, attention_times):
        self.attention_times = attention_times

    def create_state(self, _frames):
        return self.State(-1)

    def decode_step(self, tokens, state):
        index = min(state + 1, len(self.attention_times) - 1)
        logits, attention = torch.zeros(len(tokens), 7), torch.zeros(len(tokens), 1, 1500)
        logits[:, index if index < len(self.attention_times) - 1 else 6] = 30
        attention[:, :, round(self.attention_times[index] * 50) :][:, :, :21] = 1
        return logits, attention, self.State(state + 1)


@pytest.mark.parametrize("first_attention_time", [0.1, 28.9])
def test_whisper_decodes_window_when_first_token_attends_to_its_end(first_attention_time):
    pieces = [" Was", " it", " cold?", " No.", " a", " b", ""]
    vocabulary = WhisperVocabulary(pieces, [0], 6, torch.zeros(7))
    search = WhisperSearch(
        FakeWhisperDecoder([first_attention_time, 0.5, 1, 2.5, 3]), vocabulary, None, 2
    )
    segments = [search(*times, Scorer()) for times in ((0, 1.8), (2.1, 3.1))]
    assert [[word.text for word in segment] for segment in segments] == [
        ["Was", "it", "cold?"],
        ["No."],
    ]
