"""Settings, stored JSON and request bodies of the wrong shape give a clear error."""

import json
import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from courtscribe.anomaly.findings import Finding, Ranking
from courtscribe.anomaly.learning.labels import LabelStore
from courtscribe.anomaly.learning.model import load_model
from courtscribe.asr.journal import Journal
from courtscribe.case.audit import verify_transcript
from courtscribe.case.folder import init_case
from courtscribe.case.settings import read_settings
from courtscribe.case.storage.version1_seals import read_version1_seals
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import CaseModels
from courtscribe.review.server import create_app
from courtscribe.runtime.append_log import AppendLog
from courtscribe.runtime.pretrained import read_json
from courtscribe.switching.gate import Gate
from courtscribe.transcript.layout.style import Caption
from courtscribe.transcript.model import Transcript

BASE_URL = "http://127.0.0.1:8000"
READERS = {
    "seals.json": read_version1_seals,
    "labels.json": lambda path: LabelStore(path).read_labels(),
    "models.json": lambda path: CaseModels(path.parent),
    "log.jsonl": lambda path: AppendLog(path, 1).read(),
}
FIELD_NAMES = "seals before words after start labels speakers gate".split()
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda values: st.lists(values) | st.dictionaries(st.sampled_from(FIELD_NAMES), values),
    max_leaves=6,
)


def capture_read_error(path, content):
    path.write_text(content + "\n")
    with pytest.raises(CourtscribeError) as error:
        READERS[path.name](path)
    assert str(path) in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("{junk", "is damaged"),
        ("[]", "must be a table"),
        ("{}", "format_version is missing"),
        ('{"format_version": 2, "seals": 1, "labels": 1, "speakers": 1}', "Upgrade"),
    ],
)
def test_unreadable_document_is_reported(tmp_path, name, content, expected):
    assert expected in capture_read_error(tmp_path / name, content)


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("seals.json", {}, "seals must be a list. Restore"),
        ("seals.json", {"seals": [{"before": [], "after": []}]}, "seals[0].words is missing"),
        ("seals.json", {"seals": [{"words": "a name"}]}, "seals[0].words must be a list"),
        ("labels.json", {"labels": {"key": 1}}, "must be text in quotes"),
        ("models.json", {"baseline": "high"}, "baseline must be a number or null. Run"),
    ],
)
def test_invalid_field_is_named(tmp_path, name, fields, expected):
    content = json.dumps({"format_version": 1, **fields})
    assert expected in capture_read_error(tmp_path / name, content)


@given(st.dictionaries(st.sampled_from(FIELD_NAMES), JSON_VALUES))
def test_any_document_loads_or_raises_a_user_error(tmp_path_factory, fields):
    directory = tmp_path_factory.mktemp("stored")
    for name, read_file in READERS.items():
        (directory / name).write_text(json.dumps({"format_version": 1, **fields}) + "\n")
        try:
            read_file(directory / name)
        except CourtscribeError as error:
            assert str(directory) in str(error)


def test_invalid_word_data_is_reported(demo_models, tmp_path):
    directory = shutil.copytree(demo_models.path, tmp_path / "models")
    (directory / "words.json").write_text('{"forms": {"codes": {"DX": [1]}}}')
    with pytest.raises(CourtscribeError, match=r"words\.json: forms\.codes.*courtscribe train"):
        _ = CaseModels(directory).forms


@pytest.mark.parametrize(
    "overrides", [{"hidden": None}, {"hidden": [[1.0]]}, {"hidden": [[1.0], []]}, {"output": []}]
)
def test_invalid_gate_is_reported(overrides):
    stored = Gate.from_dict(None).to_dict()
    assert Gate.from_dict(stored).to_dict() == stored
    with pytest.raises(CourtscribeError, match=r"models\.json: gate.*courtscribe train"):
        Gate.from_dict(stored | overrides)


def test_invalid_journal_entry_is_reported_unless_the_inputs_changed(tmp_path):
    path = tmp_path / "journal.jsonl"
    Journal(path, "digest")
    AppendLog(path, 2).append({"window": "first", "words": [[["word", 0.0]]]})
    with pytest.raises(CourtscribeError, match=r"journal\.jsonl: words.*Delete it"):
        Journal(path, "digest")
    Journal(path, "another digest")
    path.write_text('{"format_version": 1, "inputs": "digest"}\n')
    Journal(path, "digest")
    assert AppendLog(path, 2).read() == [{"inputs": "digest"}]


@pytest.mark.parametrize(
    ("load_arrays", "metadata", "expected"),
    [
        (Ranking.load, {"session": "day1", "findings": "[{}]"}, r"findings\[0\].score is missing"),
        (Ranking.load, {"findings": "[]"}, "session must be text"),
        (load_model, {"labels": "3"}, "labels must be a list"),
    ],
)
def test_invalid_array_metadata_is_reported(tmp_path, load_arrays, metadata, expected):
    path = tmp_path / "arrays.safetensors"
    save_file({"vectors": np.zeros((1, 2))}, path, {"format_version": "1", **metadata})
    with pytest.raises(CourtscribeError, match=expected):
        load_arrays(path)


def test_non_finite_score_survives_a_round_trip(tmp_path):
    findings = [Finding(math.inf, "No.", "A", None, None, 1, 2, 0)]
    Ranking("day1", findings, np.zeros((1, 2), np.float32)).save(tmp_path / "ranking")
    assert Ranking.load(tmp_path / "ranking").findings == findings


def test_invalid_recorded_digests_are_reported():
    transcript = Transcript("day1", (), {"sha256": {"audio": "track1.wav"}})
    with pytest.raises(CourtscribeError, match=r"day1: sha256\.audio must be a list"):
        list(verify_transcript(transcript, [], None))


def test_model_configuration_must_be_an_object(tmp_path):
    (tmp_path / "config.json").write_text("3")
    with pytest.raises(CourtscribeError, match="download it again"):
        read_json(tmp_path / "config.json")


def test_settings_accept_any_letter_case_dates_and_numeric_terms(tmp_path):
    (tmp_path / "case.toml").write_text('Terms = [737, "Szabo"]\n[Caption]\nDATE = 2027-01-04')
    settings = read_settings(tmp_path / "case.toml")
    assert settings.terms == ("737", "Szabo") and settings.caption == Caption(date="2027-01-04")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("anomalies = 1", "anomalies must be true or false."),
        ('exports = "pdf"', 'exports must be a list, such as ["one", "two"].'),
        ("[caption]\nnumber = 12", "number must be text in quotes."),
        ('people = "Ms. Okafor"', "Write [people] on a line"),
    ],
)
def test_setting_of_the_wrong_type_is_reported(tmp_path, content, expected):
    (tmp_path / "case.toml").write_text(content)
    with pytest.raises(CourtscribeError) as error:
        read_settings(tmp_path / "case.toml")
    assert "case.toml" in str(error.value) and expected in str(error.value)


@pytest.mark.parametrize(
    ("path", "fields", "expected"),
    [
        ("days/day1/edits", {}, "action is missing"),
        ("days/day1/edits", {"action": "join", "turn": True}, "turn must be a whole number"),
        ("days/day1/edits", {"action": "rewrite", "turn": 0, "word": 0}, "text is missing"),
        ("days/day1/edits", {"action": "replace", "old": "a", "new": 1}, "new must be text"),
        ("days/day1/edits", {"action": "speaker", "onward": "yes"}, "true or false"),
        ("days/day1/seals", {"turn": 0, "word": 0, "last_turn": 0}, "last_word is missing"),
        ("days/day1/search", {"text": ["a"]}, "text must be text"),
        ("days/day1/search", {"\ud800": 1}, "The request"),
        ("days/day1/similar", {"turn": 0.5}, "turn must be a whole number"),
        ("anomalies/key", {"mark": "maybe"}, "mark must be 'relevant'"),
        ("labels/key", {"label": None}, "label must be text"),
        ("labels/predict", {"texts": [{}]}, "texts[0] must be text"),
    ],
)
def test_request_body_of_the_wrong_shape_gives_400(demo_case, tmp_path, path, fields, expected):
    init_case(tmp_path)
    shutil.copy(demo_case / "days/day1.txt", tmp_path / "days")
    client = create_app(tmp_path, "secret").test_client()
    version = client.get("/api/days/day1?token=secret", base_url=BASE_URL).json["version"]
    method = "PUT" if path.endswith("/key") else "POST"
    for body, message in (({"version": version, **fields}, expected), ([], "must be a table")):
        response = client.open(
            f"/api/{path}?token=secret", base_url=BASE_URL, method=method, json=body
        )
        assert response.status_code == 400 and message in response.json["error"]
