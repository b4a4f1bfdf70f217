import json
import math
import random

import numpy as np
import pytest
from builders import build_random_day
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.anomaly.baselines import TopicDistance, tonmf
from courtscribe.anomaly.iterative import IterativeModel, score_stream
from courtscribe.anomaly.regression import fit_prophet_bounds, fit_ridge_bounds
from courtscribe.anomaly.settings import IterativeSettings
from courtscribe.transcript.io.live import follow_lines, parse_live_turns
from courtscribe.transcript.model import Role, create_turn

TURNS = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=6), min_size=5, max_size=25)
ANOMALOUS_TEXT = "kittens waltz beneath purple volcanoes"


def train_new_model(turns, settings):
    model = IterativeModel(settings)
    for turn in turns:
        model.observe_turn(turn)
    return model


@given(TURNS, st.sampled_from([1, 3.5, 5, math.inf]), st.integers(1, 3))
def test_incremental_update_equals_full_retraining(turns, threshold, order):
    settings = IterativeSettings(4, threshold, order, word_cap=3)
    model, window = train_new_model(turns[:4], settings), turns[:4]
    for index, turn in enumerate(turns[4:], 4):
        expected = train_new_model(window, settings).observe_turn(turn)
        assert model.observe_turn(turn) == pytest.approx(expected)
        window = turns[index - 4 : index] if math.exp(expected) > threshold else window


@given(TURNS, st.sampled_from("abz"))
def test_next_word_probabilities_sum_to_one(turns, context):
    model = train_new_model(turns, IterativeSettings(len(turns)))
    outcomes = {word for turn in turns for word in turn} | {"</s>", "unseen"}
    assert sum(model.get_probability((context, word)) for word in outcomes) == pytest.approx(1)


def test_ridge_regression_matches_prophet_on_irregular_timestamps():
    generator = np.random.default_rng(0)
    timestamps = np.sort(generator.uniform(0, 5 * 86400, 1500))
    expected_mean = timestamps / 86400 + np.sin(2 * np.pi * timestamps / 86400)
    values = expected_mean + generator.normal(0, 0.2, len(timestamps))
    for regression in (fit_ridge_bounds, fit_prophet_bounds):
        assert (
            np.abs(regression(timestamps, values, 0.95) - expected_mean - 1.96 * 0.2).mean() < 0.05
        )


def test_by_role_trains_a_separate_model_per_role():
    turns = [
        create_turn(role, role, f"{role} speaks")
        for _ in range(80)
        for role in (Role.LAWYER, Role.WITNESS)
    ]
    turns.append(create_turn("", Role.WITNESS, "lawyer speaks"))
    for grouping, expected_turns in (("all", []), ("role", turns[-1:])):
        scored = score_stream(turns, IterativeSettings(20, by=grouping))
        assert [
            result.turn for result in scored if result.is_anomaly and result.cross_entropy > 1
        ] == expected_turns


def test_standard_input_is_scored_incrementally(run_command):
    lines = [f"W: {turn.text}" for turn in build_random_day(1, 300).turns]
    lines.insert(250, json.dumps({"speaker": "X", "words": ANOMALOUS_TEXT}))
    result = run_command("stream", "-", "--window", 100, "--json", stdin_text="\n".join(lines))
    flagged = [json.loads(line) for line in result.stdout.splitlines()]
    assert (
        max(flagged, key=lambda record: record["cross_entropy"])["text"] == ANOMALOUS_TEXT
        and len(flagged) < 15
    )
    assert "--window" in run_command("stream", "-", stdin_text="Q. Well?").stderr


def test_tonmf_finds_an_outlier_and_topic_distance_is_mahalanobis():
    generator = random.Random(0)
    topics = ["valve pump cold room leak".split(), "pear crate orchard harvest ripe".split()]
    texts = [" ".join(generator.choices(topics[index % 2], k=12)) for index in range(100)]
    assert (
        tonmf([*texts, f"{ANOMALOUS_TEXT} {ANOMALOUS_TEXT} {ANOMALOUS_TEXT}"], 2, 1).argmax() == 100
    )
    # On the fitting sample, the mean squared Mahalanobis distance equals the covariance's rank.
    rank = np.square(TopicDistance(texts)(texts[::5])).mean()
    assert rank == pytest.approx(round(rank), abs=0.1) and 1 <= round(rank) <= 12


def test_followed_file_yields_only_complete_lines(tmp_path):
    path = tmp_path / "live.txt"
    path.write_text("Q. Well?\nTHE COURT: Go")
    turns = parse_live_turns(follow_lines(path), None)
    assert next(turns) == create_turn("Q", Role.LAWYER, "Well?")
    with path.open("a") as file:
        file.write(" on.\n")
    assert next(turns) == create_turn("THE COURT", Role.JUDGE, "Go on.")
