import os
import signal
import socket
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import write_wav
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.asr.parakeet import TransducerEngine
from courtscribe.audio.recording import Recording
from courtscribe.case.batch import Cluster, run_batch
from courtscribe.case.run import run
from courtscribe.case.transcribe import TranscribeOptions, follow_recording, transcribe
from courtscribe.errors import CourtscribeError
from courtscribe.eval.wer import compute_wer
from courtscribe.runtime.append_log import AppendLog
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.speakers import read_speakers


@pytest.fixture
def demo_day(demo_case):
    directory = demo_case / "days/day3"
    return sorted(directory.glob("*.opus")), read_speakers(directory / "speakers.csv")


def test_interrupted_run_resumes_to_the_same_transcript(
    demo_day, demo_models, tmp_path, monkeypatch
):
    journal, encode_calls, encode = tmp_path / "journal", [], TransducerEngine.encode
    monkeypatch.setattr(
        TransducerEngine, "encode", lambda *args: encode_calls.append(1) or encode(*args)
    )
    options = TranscribeOptions("fast", monitor=MonitorSettings(40), journal=journal)
    expected = transcribe(*demo_day, demo_models, options)
    window_count = len(encode_calls)
    assert any("local perplexity" in turn.reason for turn in expected.turns)
    for turn in filter(lambda turn: turn.monitor, expected.turns):
        assert f"{turn.monitor.local_perplexity:.1f} is" in turn.reason
    # Simulate a killed process: the last window's entry is partly written.
    journal.write_bytes(journal.read_bytes()[:-20])
    assert transcribe(*demo_day, demo_models, options) == expected
    assert len(encode_calls) == window_count + 1
    # Other inputs discard the journal, so they encode as many windows as a run without one.
    encode_calls.clear()
    unguided = transcribe(*demo_day, None, options)
    unguided_count = len(encode_calls)
    assert unguided != expected
    assert transcribe(*demo_day, None, replace(options, journal=None)) == unguided
    assert len(encode_calls) == 2 * unguided_count


@given(st.lists(st.text(), min_size=1, max_size=4), st.floats(0, 1))
def test_truncated_log_keeps_complete_entries(tmp_path_factory, texts, fraction):
    log = AppendLog(tmp_path_factory.mktemp("log") / "log", 1)
    for text in texts:
        log.append({"text": text})
    truncated = (content := log.path.read_bytes())[: int(len(content) * fraction)]
    log.path.write_bytes(truncated)
    log.append({"text": "last"})
    assert [entry["text"] for entry in log.read()] == [*texts[: truncated.count(b"\n")], "last"]


def test_follow_recording_yields_words_before_recording_ends(
    demo_day, demo_case, demo_models, tmp_path
):
    tracks = next(Recording(demo_day[0]).read_blocks(600))
    wav_bytes = write_wav(tmp_path / "whole.wav", tracks).read_bytes()
    # A recorder's WAV header holds at most the length so far.
    growing_path = write_wav(tmp_path / "live.wav", tracks[:, : 16000 * 45])
    initial_size, first_words_event = growing_path.stat().st_size, threading.Event()

    def append_audio():
        while not first_words_event.wait(0.2):
            os.utime(growing_path)
        with growing_path.open("ab") as file:
            file.write(wav_bytes[initial_size:])

    recorder = threading.Thread(target=append_audio, daemon=True)
    recorder.start()
    for draft in follow_recording([growing_path], demo_day[1], demo_models, idle_timeout=2):
        if draft.turns:
            first_words_event.set()
    report = compute_wer(read_transcript(demo_case / "reference.json"), draft)
    assert report.total.rate < 0.12 and report.wrong_speaker_words == 0


@pytest.mark.parametrize("start", [-0.5, 0, 0.3, 17.77, 60])
def test_excerpt_matches_decoding_from_the_start(demo_day, tmp_path, start):
    tracks = next(Recording(demo_day[0]).read_blocks(600))
    padded = np.pad(tracks, ((0, 0), (8000, 0)))
    expected = padded[[1, 3], round((start + 0.5) * 16000) :][:, :32000]
    for paths in (demo_day[0], [write_wav(tmp_path / "all.wav", tracks)]):
        excerpt = Recording(paths).read_excerpt([2, 4], start, 32000)
        assert np.square(excerpt - expected).sum() < 0.01 * np.square(expected).sum()


def test_run_opens_no_network_connection(transcribed_case, monkeypatch):
    attempts = []
    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, lambda *args: attempts.append(args))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **_: attempts.append(args))
    (transcribed_case / "terms.txt").write_text("Okafor")
    assert {"day3/models", "day3/draft", "day3/anomalies"} <= set(
        run(transcribed_case).completed_steps
    )
    assert attempts == []


def test_ray_batch_isolates_worker_crashes_and_corrupt_files(tmp_path):
    def count_words(path):
        crash_marker = Path(f"{path}.died")
        if path.stem == "always" or (path.stem == "once" and not crash_marker.exists()):
            crash_marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.3)
        # Ray's dashboard process would query cloud metadata addresses.
        assert "dashboard/dashboard.py" not in subprocess.getoutput("ps -eww -o args")
        return len(read_transcript(path).turns[0].text.split())

    paths = [tmp_path / f"{name}.txt" for name in ("first", "once", "corrupt", "last", "always")]
    for word_count, path in enumerate(paths, 1):
        path.write_text("Q." + " word" * word_count if path.stem != "corrupt" else "\0\0junk")
    *outcomes, always_crashing = run_batch(count_words, paths, Cluster())
    assert outcomes == list(run_batch(count_words, paths[:-1]))
    assert [outcome.result for outcome in outcomes] == [1, 2, None, 4]
    assert "corrupt.txt" in outcomes[2].failure and "died twice" in always_crashing.failure


def test_newer_log_version_is_rejected(tmp_path):
    AppendLog(tmp_path / "log", 2).append({})
    with pytest.raises(CourtscribeError, match="Upgrade"):
        AppendLog(tmp_path / "log", 1).read()
