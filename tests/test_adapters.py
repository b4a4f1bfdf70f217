"""Tests against the real packages. docs/research.md gives the command that installs them."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from builders import load_demo_speech

from courtscribe.adapters.turns import Turns
from courtscribe.asr.scorer import Fusion, Scorer
from courtscribe.asr.search.ctc import CtcSearch
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.case.transcribe import TranscribeOptions, transcribe
from courtscribe.eval.wer import compute_wer
from courtscribe.inference.compute_type import COMPUTE_TYPES
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.speakers import read_speakers

LABELS = ["-", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"]
PIECES = ["", " ", *"abcdefghijklmnopqrstuvwxyz'"]


def import_adapter(name, *packages):
    for package in packages:
        pytest.importorskip(package, reason=f"the {name} extra is not installed")
    return import_module(f"courtscribe.adapters.{name}")


@pytest.fixture
def ambiguous_emissions():
    """Emissions that favour "the sabo" over "the szabo", with a trailing word delimiter."""
    frames = [*({c: 1} for c in "the s"), {"": 0.7, "z": 0.3}, *({c: 1} for c in "abo ")]
    probabilities = np.array([[frame.get(piece, 1e-7) for piece in PIECES] for frame in frames])
    return np.log(probabilities / probabilities.sum(1, keepdims=True)).astype(np.float32)


@pytest.fixture
def scorer(demo_models):
    return Turns(demo_models.path, Fusion(0.8, 0.3, 2)).begin("Q", "lawyer")


def test_pyctcdecode_agrees_with_ctc_search(ambiguous_emissions, scorer):
    pyctc_search = import_adapter("pyctcdecode", "pyctcdecode").PyctcSearch(PIECES, 0)
    for search_scorer, expected in ((Scorer(), "sabo"), (scorer, "szabo")):
        for search in (pyctc_search, CtcSearch(PIECES, 0)):
            assert [word.text for word in search(ambiguous_emissions, search_scorer, 16, 0.02)] == [
                "the",
                expected,
            ]


def test_torchaudio_decoder_uses_the_scorer(ambiguous_emissions, scorer):
    decoder, model = import_adapter("torchaudio", "torchaudio", "flashlight").guided_decoder(LABELS)
    for model.scorer, expected in ((Scorer(), "SABO"), (scorer, "SZABO")):
        tokens = decoder(torch.from_numpy(ambiguous_emissions)[None])[0][0].tokens
        assert "".join(decoder.idxs_to_tokens(tokens)).strip("|") == f"THE|{expected}"


def test_unguided_decoding_matches_openai_whisper(demo_case):
    module = import_adapter("openai_whisper", "whisper")
    whisper, model = module.whisper, module.load_model("openai/whisper-tiny").cpu()
    speech = next(iter(load_demo_speech(demo_case).values()))
    mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(speech))
    options = whisper.DecodingOptions(
        language="en", beam_size=3, without_timestamps=True, fp16=False
    )
    actual, expected = module.decode(model, mel, Scorer(), 3), whisper.decode(model, mel, options)
    assert actual.tokens == expected.tokens
    assert actual.avg_logprob == pytest.approx(expected.avg_logprob, abs=1e-4)


def test_whisper_engine_loads_openai_whisper_checkpoints(demo_case, tmp_path):
    model = import_adapter("openai_whisper", "whisper").load_model("openai/whisper-tiny")
    torch.save(
        {"dims": vars(model.dims), "model_state_dict": model.state_dict()}, tmp_path / "t.pt"
    )
    engine = WhisperEngine(str(tmp_path / "t.pt"), COMPUTE_TYPES["fp32"])
    speech = torch.from_numpy(load_demo_speech(demo_case)["No further questions, Your Honor."])
    words = engine.reader(engine.encode([speech])[0], 2)(0, len(speech) / 16000, Scorer())
    assert [word.text for word in words][:2] == ["No", "further"]


@pytest.mark.parametrize(
    ("name", "engine_class", "weights", "packages"),
    [
        ("openai_whisper", "OpenAIWhisperEngine", "openai/whisper-tiny", ["whisper"]),
        ("torchaudio", "TorchaudioEngine", None, ["flashlight"]),
        ("torchaudio", "TorchaudioPyctcEngine", None, ["flashlight", "pyctcdecode"]),
    ],
)
def test_hybrid_strategy_reduces_errors_in_each_adapter(
    demo_case, demo_models, tmp_path, name, engine_class, weights, packages
):
    engine = getattr(import_adapter(name, *packages), engine_class)(*filter(None, [weights]))
    day_directory = demo_case / "days/day3"
    inputs = (
        sorted(day_directory.glob("*.opus")),
        read_speakers(day_directory / "speakers.csv"),
        demo_models,
    )
    unguided, guided = (
        compute_wer(
            read_transcript(demo_case / "reference.json"),
            transcribe(
                *inputs, TranscribeOptions("fast", engine, strategy=strategy, cache=tmp_path)
            ),
        ).total.errors
        for strategy in ("none", "hybrid")
    )
    assert guided < unguided


@pytest.mark.parametrize(
    ("name", "package"),
    [("openai_whisper", "whisper"), ("torchaudio", "flashlight"), ("pyctcdecode", "pyctcdecode")],
)
def test_the_examples_run(demo_case, demo_models, name, package):
    import_adapter(name, package)
    turn = read_transcript(demo_case / "reference.json").turns[1]
    example = Path(__file__).parents[1] / f"examples/with_{name}.py"
    arguments = [
        demo_models.path,
        demo_case / "days/day3/track2.opus",
        str(turn.start),
        str(turn.end),
    ]
    assert "manager" in subprocess.check_output([sys.executable, example, *arguments], text=True)
