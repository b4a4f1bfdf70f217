import csv
import json
import math
import shutil

import numpy as np
import pytest
import torch
from builders import build_random_day

from courtscribe.anomaly.embeddings import SentenceEncoder
from courtscribe.anomaly.findings import Finding, Ranking
from courtscribe.anomaly.gpt2 import Gpt2
from courtscribe.anomaly.passages import split_into_chunks, split_into_passages
from courtscribe.anomaly.report import write_report
from courtscribe.eval import detection
from courtscribe.runtime.pretrained import GPT2, SENTENCE_ENCODER
from courtscribe.transcript.model import Role, create_turn

GARBLED_LINE = "Q. Did yuo rodre a nwe vlave fro teh cold rmoo befroe teh pears spoilde?"


@pytest.fixture(scope="module")
def gpt2():
    return Gpt2(GPT2)


def build_ranking(texts, vectors):
    findings = [Finding(-rank, text, "<i>", None, None, 1, 2, 0) for rank, text in enumerate(texts)]
    return Ranking("day", findings, np.array(vectors, np.float32))


@pytest.mark.parametrize("chunk_size", [16, 256])
def test_passages_and_chunks_contain_every_word_once(gpt2, chunk_size):
    turns = [
        *build_random_day(0, 150).turns,
        create_turn("W", Role.WITNESS, "It was so cold. " * 70),
    ]
    words = " ".join(turn.text for turn in turns).split()
    chunks = list(split_into_chunks(turns, gpt2.tokenizer, chunk_size))
    for passages in ([chunk.passage for chunk in chunks], list(split_into_passages(turns))):
        assert [word for passage in passages for word in passage.text.split()] == words
        assert all(words[passage.span] == passage.text.split() for passage in passages)
    assert max(len(passage.text.split()) for passage in passages) <= 80
    assert all(0.9 * chunk_size <= len(chunk.tokens) <= chunk_size + 60 for chunk in chunks[:-1])
    tokens = [
        token
        for chunk in chunks
        for token, word_index in zip(chunk.tokens, chunk.word_indices, strict=True)
        if word_index == 99
    ]
    assert gpt2.tokenizer.decode(tokens) == " " + words[99]


def test_text_models_match_transformers(gpt2):
    from transformers import AutoModel, AutoTokenizer, GPT2LMHeadModel

    text = "Did you order a new valve for the cold room, before the pears were spoiled?"
    tokens = gpt2.tokenizer.encode(text).ids
    inputs = torch.tensor([[50256, *tokens]])
    loss = GPT2LMHeadModel.from_pretrained(GPT2)(inputs, labels=inputs).loss
    assert gpt2.compute_surprisals([tokens])[0].mean() == pytest.approx(loss.item(), abs=0.2)
    encoded = AutoTokenizer.from_pretrained(SENTENCE_ENCODER)(text, return_tensors="pt")
    mean = AutoModel.from_pretrained(SENTENCE_ENCODER)(**encoded)[0][0].mean(0).detach().numpy()
    assert SentenceEncoder()(["No.", text])[1] @ mean / np.linalg.norm(mean) > 0.99


def test_demo_ranks_the_threat_passage(demo_run):
    assert " -> " in demo_run[1]
    assert "children" in demo_run[1].partition("unusual passages")[2]


def test_multiple_transcripts_are_ranked_and_garbled_text_is_flagged_as_misrecognised(
    transcribed_case, run_command, tmp_path
):
    transcript_path, model_directory = tmp_path / "day.txt", transcribed_case / "models/day3"
    threat = "Q. I know where your daughter goes to school, so be careful."
    transcript_path.write_text(
        (transcribed_case / "days/day2.txt").read_text()
        + f"\n{GARBLED_LINE}\nA. No.\n{threat}\nA. No."
    )
    (tmp_path / "bad.pdf").write_text("junk" * 99)
    inputs = [
        transcript_path,
        tmp_path / "bad.pdf",
        transcribed_case / "days/day1.txt",
        "--models",
        model_directory,
    ]
    result = run_command(
        "anomalies",
        *inputs,
        "--json",
        "--clean",
        transcribed_case / "days/day2.txt",
        "-o",
        tmp_path / "r.csv",
    )
    assert result.exit_code == 1 and "bad.pdf" in result.stderr
    findings = json.loads(result.stdout)
    assert [finding["score"] for finding in findings] == sorted(
        (finding["score"] for finding in findings), reverse=True
    )
    assert {finding["transcript"] for finding in findings} == {"day.txt", "day1.txt"}
    assert findings[0]["text"] == threat[3:] and findings[0]["p_value"] < 0.05
    assert findings[0]["reason"] and set(findings[0]["words"]) & {"daughter", "school"}
    assert (
        next(finding for finding in findings if finding["text"] == GARBLED_LINE[3:])["kind"]
        == "misheard"
    )
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [
            finding["text"] for finding in findings
        ]


def test_contrastive_score_is_adapted_minus_beta_times_plain(transcribed_case, run_command):
    from courtscribe.anomaly.ranking import rank_anomalies
    from courtscribe.anomaly.settings import AnomalySettings
    from courtscribe.case.folder import Case
    from courtscribe.lm.folder import CaseModels

    day = Case(transcribed_case).day("day3")
    settings = AnomalySettings("contrastive", 32, adaptation_seconds=12)
    findings = rank_anomalies(day.transcript(), CaseModels(day.models_directory), settings).findings
    betas = [
        (finding.measures["adapted"] - finding.score) / finding.measures["plain"]
        for finding in findings
    ]
    assert betas == pytest.approx([betas[0]] * len(betas)) and 0 < betas[0] < 1
    modified_time = (day.models_directory / "gpt2-adapted.safetensors").stat().st_mtime_ns
    result = run_command(
        "anomalies",
        day.draft_path,
        "--models",
        day.models_directory,
        "--chunk",
        32,
        "--beta",
        1,
        "--json",
    )
    for finding in json.loads(result.stdout):
        assert finding["score"] == pytest.approx(
            finding["measures"]["adapted"] - finding["measures"]["plain"]
        )
    assert (day.models_directory / "gpt2-adapted.safetensors").stat().st_mtime_ns == modified_time
    shutil.rmtree(transcribed_case)


def test_feedback_shifts_only_similar_passages():
    ranking = build_ranking(["golf", "putting", "fever", "faint"], [[1, 0], [1, 0], [0, 1], [0, 1]])
    key = ranking.findings[0].key
    reranked = ranking.apply_feedback({key: "not relevant"}).findings
    assert [(finding.text, finding.score) for finding in reranked[:2]] == [
        ("fever", -2),
        ("faint", -3),
    ]
    other_day = build_ranking(["collapse"], [[0, 1]])
    marks = {other_day.findings[0].key: "relevant"}
    assert ranking.apply_feedback(marks, [other_day]).findings[0].text == "fever"


def test_p_value_is_the_fraction_of_clean_scores_at_least_as_high():
    ranking = build_ranking("abc", np.eye(3)).compute_p_values([-5, -1.5, -1])
    assert [finding.p_value for finding in ranking.findings] == [1 / 4, 2 / 4, 3 / 4]
    assert [finding.text for finding in ranking.select_findings(None, None, 0.5).findings] == [
        "a",
        "b",
    ]
    assert [finding.text for finding in ranking.select_findings(None, -0.5, None).findings] == ["a"]


def test_reports_escape_html_and_csv_formulas(tmp_path):
    ranking = build_ranking(["=1+1 <script>x</script>"], [[1]])
    for name in ("r.html", "r.csv"):
        write_report([ranking], tmp_path / name)
    assert not any(tag in (tmp_path / "r.html").read_text() for tag in ("<script", "<i>"))
    assert "'=1+1" in (tmp_path / "r.csv").read_text()


def test_detection_metrics_match_expected_values():
    reading = detection.Reading.of(
        [slice(5, 10), slice(0, 2), slice(2, 5)], [slice(1, 3), slice(4, 5)]
    )
    assert reading.efforts.tolist() == [0.7, 1.0]
    assert detection.recall_at([reading], 0.7) == detection.recall_in_top([reading], 2) == 0.5
    assert detection.mean_reciprocal_rank([reading]) == 0.5
    assert math.isclose(detection.best_f1([1, 0, 1, 0], [4, 3, 2, 1]), 0.8)
