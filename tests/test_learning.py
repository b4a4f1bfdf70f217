import csv
import json
import math
import random

import numpy as np
import openpyxl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from courtscribe.anomaly.learning import learner as strategies
from courtscribe.anomaly.learning.learner import ActiveLearner
from courtscribe.anomaly.learning.model import load_model, save_model
from courtscribe.anomaly.learning.settings import CLASSIFIERS, STRATEGIES, LearningSettings
from courtscribe.anomaly.learning.simulation import simulate_learning

TOPICS = {
    "=money": "pay owe cash debt",
    "cold": "ice frost chill snow",
    "rare": "oath perjury lie swear",
}


def generate_labelled_texts(text_count, seed=0):
    generator = random.Random(seed)
    labels = generator.choices(list(TOPICS), [10, 10, 1], k=text_count)
    filler = "the a was it we they then so".split()
    texts = (
        generator.sample(TOPICS[label].split(), 2) + generator.sample(filler, 4) for label in labels
    )
    return list(map(" ".join, texts)), labels


def test_uncertainty_measures_match_expected_values():
    probabilities = np.array([[0.5, 0.3, 0.2], [1, 0, 0]])
    assert strategies.compute_margin(probabilities) == pytest.approx([-0.2, -1])
    assert strategies.compute_entropy(np.array([[0.5, 0.5, 0]])) == pytest.approx([math.log(2)])
    committee = np.array([[[0.6, 0.4]], [[0.9, 0.1]]])
    assert strategies.compute_vote_entropy(committee) == pytest.approx([0])
    expected_soft_entropy = -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
    assert strategies.compute_soft_vote_entropy(committee) == pytest.approx([expected_soft_entropy])


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    ("classifier_type", "oracle"),
    [
        ("logistic-regression", LogisticRegression(C=30, class_weight="balanced")),
        ("naive-bayes", MultinomialNB(alpha=0.03)),
    ],
)
def test_stored_model_matches_scikit_learn(tmp_path, classifier_type, oracle, class_count):
    texts, labels = generate_labelled_texts(150)
    labels = [label if class_count == 3 else str(label == "cold") for label in labels]
    learner = ActiveLearner(texts, LearningSettings(classifier_type))
    save_model(
        learner.vectoriser, learner.get_classifier(dict(enumerate(labels))), tmp_path / "model"
    )
    vectoriser, classifier = load_model(tmp_path / "model")
    rows = vectoriser(generate_labelled_texts(20, 1)[0])
    expected = oracle.fit(learner.feature_matrix, labels).predict_proba(rows)
    assert classifier.predict_probabilities(rows) == pytest.approx(expected, abs=1e-3)
    assert b"perjury" not in (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_classifier_and_strategy_reaches_minimum_accuracy(classifier, strategy):
    curve = simulate_learning(
        *generate_labelled_texts(200),
        LearningSettings(classifier, strategy, 6, 20, max_rounds=2),
        1,
    )
    assert curve.label_counts == [6, 26, 46] and curve.accuracy[-1] > 0.85


def test_default_strategy_needs_fewer_labels_than_random_sampling():
    settings = (
        LearningSettings(strategy=name, seed_set=3, query_size=3, max_rounds=20)
        for name in (STRATEGIES[0], "random")
    )
    default_label_count, random_label_count = (
        simulate_learning(*generate_labelled_texts(400), run_settings, 3).count_labels_needed(0.99)
        for run_settings in settings
    )
    assert default_label_count < (random_label_count or math.inf)


def test_learning_stops_once_predictions_are_stable():
    texts, labels = generate_labelled_texts(300)
    learner, revealed_labels = ActiveLearner(texts), {}
    while not (reason := learner.get_stop_reason(revealed_labels)):
        revealed_labels |= {
            index: labels[index] for index in learner.select_queries(revealed_labels)
        }
    assert "predictions held" in reason and 45 <= len(revealed_labels) < 150


def test_labels_persist_can_be_revised_and_transfer_to_another_case(run_command, tmp_path):
    (tmp_path / "day.txt").write_text("Q. Was it cold?\nA. It was cold.")
    (tmp_path / "other.csv").write_text("Notes\n\nTEXT;page\nWas it cold?;1\nIt was cold.;2\n")
    arguments = ["label", tmp_path / "day.txt", "--labels", tmp_path / "labels.json"]

    def read_stored_labels():
        return list(json.loads((tmp_path / "labels.json").read_bytes())["labels"].values())

    assert "1 of 2" in run_command(*arguments, stdin_text="Fact\n.\n").stderr
    run_command(*arguments, stdin_text="fact\n")
    assert read_stored_labels() == ["Fact", "Fact"]
    model_path = tmp_path / "model.safetensors"
    output = run_command(
        *arguments, "--revise", "--save-model", model_path, stdin_text="other\n\n"
    ).stdout
    assert read_stored_labels() == ["Fact", "other"]
    run_command(
        "classify", tmp_path / "other.csv", "--model", model_path, "-o", tmp_path / "out.csv"
    )
    with (tmp_path / "out.csv").open() as file:
        text_by_label = {row["label"]: row["text"] for row in csv.DictReader(file)}
    assert output.index(text_by_label["other"]) < output.index(text_by_label["Fact"])


def test_workbook_contains_every_round_and_class(run_command, tmp_path):
    rows = (f"{text},{label}" for text, label in zip(*generate_labelled_texts(120), strict=True))
    (tmp_path / "set.csv").write_text("\n".join(["text,label", *rows]))
    run_command(
        "learning-curves",
        tmp_path / "set.csv",
        "-o",
        tmp_path / "out.xlsx",
        "--strategy",
        "margin",
        "--max-rounds",
        2,
    )
    header, *rounds = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[1].rows
    assert [row[1].value for row in rounds] == [15, 25, 35]
    assert (header[3].value, header[3].data_type, len(header)) == ("=money precision", "s", 12)
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
