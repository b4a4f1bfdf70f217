"""Real models on the demo's synthetic voices."""

import json
import socket
from dataclasses import replace

import numpy as np
import pytest
from builders import build_dialogue, load_demo_speech, simulate_recording

from courtscribe.asr.engine import Traits
from courtscribe.asr.scorer import Fusion
from courtscribe.case.train import train
from courtscribe.case.transcribe import TranscribeOptions, transcribe
from courtscribe.eval.wer import compute_wer
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.text.normalise import normalise
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import NO_TEXT
from courtscribe.transcript.speakers import read_speakers


@pytest.fixture(scope="module")
def demo_day(demo_case):
    directory = demo_case / "days/day3"
    speakers = read_speakers(directory / "speakers.csv")
    return sorted(directory.glob("*.opus")), speakers, read_transcript(demo_case / "reference.json")


@pytest.fixture(scope="module")
def speech(demo_case):
    return load_demo_speech(demo_case)


@pytest.mark.parametrize(
    ("engine", "weights"), [("transducer", None), ("ctc", None), ("whisper", "openai/whisper-base")]
)
def test_case_models_reduce_errors_for_each_engine(
    demo_day, demo_models, tmp_path, engine, weights
):
    from courtscribe.asr.registry import load_engine

    tracks, speakers, reference = demo_day
    options = TranscribeOptions("fast", load_engine(engine, weights), cache=tmp_path)
    fused = transcribe(tracks, speakers, demo_models, options)
    report = compute_wer(reference, fused)
    assert (
        report.total.errors
        < compute_wer(reference, transcribe(tracks, speakers, None, options)).total.errors
    )
    assert report.total.rate < 0.15
    assert (report.wrong_speaker_words, report.reversed_answers) == (0, 0)
    for turn in fused.turns:
        assert turn.text[0].isupper() and turn.text[-1] in ".?"
        reference_turns = [t for t in reference.turns if t.speaker == turn.speaker]
        for word in turn.words:
            assert any(
                t.start - 0.5 < word.start <= word.end < t.end + 0.6 for t in reference_turns
            )
            assert 0 <= word.confidence <= 1.001


def test_each_turn_records_its_model_and_reason(demo_day, demo_models, transducer):
    monitor = MonitorSettings(window=30, baseline=1.0)
    options = TranscribeOptions(engine=transducer, strategy="hybrid", monitor=monitor)
    turns = transcribe(*demo_day[:2], demo_models, options).turns
    assert (turns[0].model, turns[0].reason) == ("combined", "fewer than 30 words so far")
    assert all(turn.model == turn.role.model and "is above" in turn.reason for turn in turns[-5:])


def test_roles_are_inferred_without_a_speaker_map(demo_day, transducer):
    turns = transcribe(demo_day[0], options=TranscribeOptions(engine=transducer)).turns
    assert {turn.speaker: turn.role for turn in turns} == {
        "SPEAKER 1": "judge", "SPEAKER 2": "lawyer", "SPEAKER 3": "witness",
    }  # fmt: skip


def test_default_preset_needs_no_network_with_cached_models(
    demo_day, speech, run_command, tmp_path, monkeypatch
):
    question = "Did you order a new solenoid?"
    audio = simulate_recording(tmp_path, (2, 1, speech[question]), (3, 4, speech["No."]))
    assert run_command("transcribe", *audio, "-o", tmp_path / "first.json").exit_code == 0
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    assert run_command("transcribe", *audio, "-o", tmp_path / "again.json").exit_code == 0
    assert not attempts
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "first.json").read_bytes()
    assert json.loads((tmp_path / "again.json").read_bytes())[-1]["words"] == "No."


def test_overlapping_objection_and_repeated_question_are_transcribed(speech, transducer, tmp_path):
    answer = next(text for text in speech if text.startswith("Listen"))
    question, objection = (
        "Where are the November pages of the temperature log?",
        "No further questions, Your Honor.",
    )
    audio = simulate_recording(
        tmp_path,
        (2, 1, speech[question]), (2, 9, speech[question]),
        (3, 13, speech[answer]), (1, 15, speech[objection]),
    )  # fmt: skip
    turns = transcribe(audio, options=TranscribeOptions(engine=transducer)).turns
    assert [turn.track for turn in turns[:4]] == [2, 2, 3, 1]
    # The objection is inserted after the answer's first sentence.
    answer_text = " ".join(turn.text for turn in turns if turn.track == 3)
    actual_texts = (turns[0].text, turns[1].text, answer_text, turns[3].text)
    for expected, text in zip((question, question, answer, objection), actual_texts, strict=True):
        assert (
            compute_wer(build_dialogue(f"W: {expected}"), build_dialogue(f"W: {text}")).total.errors
            <= 1
        )


@pytest.mark.parametrize("engine", ["transducer", "whisper"])
def test_ten_minutes_of_noise_yield_no_words(transducer, tmp_path, engine):
    rng = np.random.default_rng(0)
    coughs = [
        rng.standard_normal(length) * np.exp(-np.arange(length) / (length / 4))
        for length in (3000, 8000, 20000)
    ]
    paper_noise = np.diff(rng.standard_normal(30000)) * np.repeat(rng.random(100) ** 4, 300)[1:]
    sounds = [*coughs, paper_noise]
    audio = simulate_recording(
        tmp_path, *((1 + index % 3, 2 + 30 * index, sounds[index % 4]) for index in range(21))
    )
    options = TranscribeOptions(engine=transducer)
    if engine == "whisper":
        options = TranscribeOptions(engine="whisper", weights="openai/whisper-base")
    assert transcribe(audio, options=options).turns == ()


class EmptyOutputEngine:
    name, traits, batch_size = "empty-output", Traits(Fusion(0, 0, 0), 20), 1

    def encode(self, windows):
        return windows

    def reader(self, encoded, beam):
        return lambda start, end, scorer: []


def test_untranscribed_speech_is_flagged_not_dropped(speech, tmp_path):
    audio = simulate_recording(tmp_path, (3, 2, speech["No, I did not."]))
    transcript = transcribe(audio, options=TranscribeOptions(engine=EmptyOutputEngine()))
    (turn,) = transcript.turns
    assert (turn.text, turn.flags, turn.track) == ("", (NO_TEXT,), 3)
    write_transcript(transcript, tmp_path / "out.txt")
    assert "Speech not transcribed at 0:00:01" in (tmp_path / "out.txt").read_text()


def test_long_term_list_reduces_errors_without_false_insertions(demo_day, transducer, tmp_path):
    import wordfreq

    tracks, speakers, reference = demo_day
    reference_words = {word for turn in reference.turns for word in normalise(turn.text)}
    rare_words = [
        w
        for w in wordfreq.top_n_list("en", 90_000)[20_000::19]
        if w.isalpha() and w not in reference_words
    ]
    names = ["Szabo", "Okonkwo", "Drozdowski", "Vantrease", "Thermadyne", "Quillon"]
    models = train([], tmp_path / "models", [*rare_words[:3500], *names])
    options = TranscribeOptions(engine=transducer, cache=tmp_path / "cache")
    fused = transcribe(tracks, speakers, models, options)
    unfused = transcribe(tracks, speakers, models, replace(options, strategy="none"))
    unfused_words, fused_words = (
        {w for t in transcript.turns for w in normalise(t.text)} for transcript in (unfused, fused)
    )
    assert not (fused_words - unfused_words) & set(rare_words)
    assert compute_wer(reference, fused).total.errors < compute_wer(reference, unfused).total.errors
