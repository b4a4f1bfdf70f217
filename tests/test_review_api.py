import io
import wave
from itertools import pairwise

import numpy as np
import pytest
from case_helpers import BASE_URL, ApiClient
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.audio.recording import Recording
from courtscribe.case.folder import Case
from courtscribe.case.run import run
from courtscribe.case.storage.history import create_edit, create_undo_edit
from courtscribe.review import editing
from courtscribe.review.search import find_phonetic_matches
from courtscribe.review.server import create_app
from courtscribe.transcript.model import NO_TEXT, Role, Transcript, create_turn
from courtscribe.transcript.steps import apply_steps
from courtscribe.transcript.structure import complete_transcript, infer_structure
from courtscribe.transcript.tokens import Word


@pytest.fixture
def app(transcribed_case):
    return create_app(transcribed_case, "secret")


def build_timed_turn(text):
    words = (Word(word, index, index + 0.8, 0.5) for index, word in enumerate(text.split()))
    return create_turn("W", Role.WITNESS, "", 0, len(text.split())).replace_words(words)


@pytest.mark.parametrize(
    "path", ["/", "/page/main.js", "/api/case", "/api/days/day3/audio/0.wav", "/nothing"]
)
def test_requests_without_token_or_from_another_origin_are_forbidden(app, path):
    anonymous_client, client = app.test_client(), ApiClient(app)
    for url in (path, f"{path}?token=wrong", f"{path}?token=é"):
        assert anonymous_client.get(url, base_url=BASE_URL).status_code == 403
    for headers in (
        {"Host": "other.test:8000"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Origin": "null"},
    ):
        assert (
            client.flask_client.get(
                f"{path}?token=secret", base_url=BASE_URL, headers=headers
            ).status_code
            == 403
        )
    assert (
        client.flask_client.get(
            path, base_url=BASE_URL, headers={"Sec-Fetch-Site": "same-site"}
        ).status_code
        == 403
    )
    assert client.flask_client.get(path, base_url=BASE_URL).status_code in (200, 206, 404)


@pytest.mark.parametrize(
    "path",
    [
        "/page/../server.py",
        "/page/..%2fserver.py",
        "/api/days/..%2f..%2fx",
        "/api/days/day3/export.toml",
    ],
)
def test_path_traversal_is_rejected(app, path):
    assert ApiClient(app).flask_client.get(path, base_url=BASE_URL).status_code in (400, 404)


def test_edit_with_stale_version_is_rejected(app, transcribed_case):
    first, second, other_server_client = (
        ApiClient(app),
        ApiClient(app),
        ApiClient(create_app(transcribed_case, "secret")),
    )
    assert first.post_edit("rewrite", turn=1, word=0, text="First").status_code == 200
    for client in (second, other_server_client):
        assert client.post_edit("rewrite", turn=1, word=0, text="Second").status_code == 409
        assert client.export_turns()[1]["words"].startswith("First")


def test_every_edit_is_in_the_history_and_can_be_undone(app, transcribed_case):
    client = ApiClient(app)
    original = client.export_turns()
    edits = [
        ("rewrite", {"turn": 1, "word": 1, "length": 2, "text": "=one <b>two</b> three"}),
        ("split", {"turn": 1, "word": 2}),
        ("speaker", {"turn": 2, "speaker": "MR. RAY", "role": "Lawyer", "onward": True}),
        ("join", {"turn": 4}),
        ("parenthetical", {"turn": 0, "text": "(Witness sworn.)"}),
        ("replace", {"old": "COMPRESSOR", "new": "Kompressor"}),
        ("confirm", {"turn": 0, "word": 0}),
    ]
    for action, fields in edits:
        assert client.post_edit(action, **fields).status_code == 200
    text = client.send_request("/export.txt").text
    assert all(part in text for part in ("=one", "MR. RAY", "(Witness sworn.)", "Kompressor"))
    assert "Kompressor" in Case(transcribed_case).get_terms()
    assert "day3/draft" not in run(transcribed_case).completed_steps
    assert (transcribed_case / "exports/day3.txt").read_text() == text
    (change,) = client.send_request("/history").json["edits"][0]["changes"]
    assert (
        change["before"][0]["text"] == original[1]["words"] and "=one" in change["after"][0]["text"]
    )
    for _ in edits:
        client.post_edit("undo")
    assert client.export_turns() == original and client.post_edit("undo").status_code == 400


@pytest.mark.parametrize(
    "fields",
    [{"turn": 999}, {"turn": -1}, {"turn": "1"}, {"word": 999}, {"length": -2}, {"text": None}],
)
def test_invalid_edit_is_rejected(app, fields):
    client = ApiClient(app)
    assert (
        client.post_edit("rewrite", **{"turn": 1, "word": 1, "text": "x"} | fields).status_code
        == 400
    )
    assert client.send_request("/history").json["edits"] == []


def test_pages_match_export_after_edit_and_redaction(app):
    client = ApiClient(app)
    client.post_edit("rewrite", turn=1, word=0, text="zebra " * 30)
    client.post_edit("seal", "/seals", turn=1, word=0, last_turn=1, last_word=29)
    client.post_edit("rewrite", turn=1, word=30, text="Beside")
    page_lines = [
        (line["lead"] + " ".join(word[0] for word in line["words"])).rstrip()
        for number in range(1, client.send_request("").json["pages"] + 1)
        for line in client.send_request(f"/pages/{number}").json["lines"]
    ]
    exported_lines = [
        row[4:] for row in client.send_request("/export.txt").text.splitlines() if row[:2].strip()
    ]
    assert page_lines == exported_lines and "Beside" in " ".join(page_lines)
    for path in ("/export.json", "/export.txt", "/history", "/turns/1", "/doubts", "/anomalies"):
        assert "zebra" not in client.send_request(path).text
    assert client.post_edit("rewrite", turn=1, word=3, text="x").status_code == 400


def test_concatenated_audio_ranges_match_the_track(app, transcribed_case):
    client, byte_offsets = ApiClient(app), [0, 7, 45, 100_001, 300_000, 500_044]
    ranges = ({"Range": f"bytes={a}-{b - 1}"} for a, b in pairwise(byte_offsets))
    wav_bytes = b"".join(
        client.send_request("/audio/2.wav", headers=headers).data for headers in ranges
    )
    with wave.open(io.BytesIO(wav_bytes)) as file:
        streamed = np.frombuffer(file.readframes(250_000), "<i2") / 32767
    expected = next(Recording([transcribed_case / "days/day3/track2.opus"]).read_blocks(600))[
        0, :250_000
    ]
    assert np.corrcoef(streamed, expected)[0, 1] > 0.99


def test_active_learning_api_trains_and_predicts(app):
    client = ApiClient(app)
    for _ in range(3):
        for example in client.send_request("/api/labels").json["asked"]:
            label = "question" if example["text"].endswith("?") else "statement"
            client.send_request(f"/api/labels/{example['key']}", {"label": label}, "PUT")
    response_body = client.send_request(
        "/api/labels/predict", {"texts": ["Did you see it?", "I did."]}
    ).json
    assert [label for label, _ in response_body["predictions"]] == ["question", "statement"]


WORD_LISTS = st.lists(st.sampled_from(["the", "The", "valve,", "no.", "12", "--"]), max_size=6)


@given(WORD_LISTS.filter(bool), WORD_LISTS, st.integers(0, 6), st.integers(0, 6))
def test_rewrite_preserves_word_times(old, new, start, length):
    day = complete_transcript(Transcript("day", (build_timed_turn(" ".join(old)),)))
    turns, start = day.turns, min(start, len(old))
    stop = min(start + length, len(old))
    edit = create_edit("rewrite", day, editing.rewrite_words(day, 0, start, stop, " ".join(new)))
    edited = apply_steps(day, edit.steps)
    words = edited.turns[0].words if edited.turns else ()
    assert [word.text for word in words] == old[:start] + new + old[stop:]
    assert (
        words[:start] == turns[0].words[:start]
        and words[start + len(new) :] == turns[0].words[stop:]
    )
    assert [word.start for word in words] == sorted(word.start for word in words)
    assert infer_structure(apply_steps(edited, create_undo_edit([edit]).steps)) == day


def test_rewrite_of_untranscribed_speech_clears_its_flag():
    day = Transcript("day", (create_turn("W", Role.WITNESS, "", 4, 5, flags=(NO_TEXT,)),))
    (turn,) = editing.rewrite_words(day, 0, 0, 0, "No.").turns
    assert turn.remark == "" and turn.words[0].start == 4


def test_correction_finds_later_phonetic_matches():
    turns = [
        build_timed_turn("Ask Sharbo now."),
        build_timed_turn("Mr. Szabo met Sharbot, and Shar bow? A sharp one."),
    ]
    hits = find_phonetic_matches(turns, (0, 1), "Sharbo", "Szabo")
    suggestions = {(hit.word, hit.length, hit.alternatives[0].text) for hit in hits}
    assert (5, 2, "Szabo?") in suggestions and all(hit.turn == 1 and hit.word != 1 for hit in hits)
    assert find_phonetic_matches([build_timed_turn("a cat and a dog")], (0, 0), "a", "the") == []
