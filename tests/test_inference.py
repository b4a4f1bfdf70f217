"""Forward passes with real weights, against the references in transformers and Silero."""

import os
from importlib.metadata import distribution

import numpy as np
import pytest
import torch
import transformers
from builders import load_demo_speech
from onnxruntime import InferenceSession
from safetensors.torch import save_file

from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.packing import normalise_level
from courtscribe.asr.parakeet import TransducerEngine
from courtscribe.asr.scorer import Scorer
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.inference import checkpoint
from courtscribe.inference.compute_type import COMPUTE_TYPES, HAS_BF16, IS_X86, ComputeType
from courtscribe.inference.conformer import Conformer
from courtscribe.inference.granite import GraniteEncoder
from courtscribe.inference.predictor import Predictor
from courtscribe.inference.vad import compute_voice_probabilities
from courtscribe.inference.weights import Weights
from courtscribe.inference.whisper import WhisperDecoder, WhisperEncoder
from courtscribe.runtime.pretrained import (
    CTC,
    GRANITE,
    LANGUAGE_ID_MODEL,
    MODEL_FILES,
    TRANSDUCER,
    WEIGHTS,
    locate_model,
)
from courtscribe.transcript.words import normalise_words

REDUCED_PRECISIONS = ["int8", "int8-bf16"] if IS_X86 else []
# Emulated bf16 products would take a minute, and int8-bf16 runs all the other bf16 layers.
REDUCED_PRECISIONS += ["bf16"] if HAS_BF16 else []
REDUCED_PRECISIONS += ["cuda-fp16"] if torch.cuda.is_available() else []
# Every kind of layer occurs in the first few, and the rest would add a minute to the tests.
LAYER_COUNT = 4


def assert_close(actual, expected):
    assert (actual - expected).norm() / expected.norm() < 1e-4


def load_reference(name, model_class):
    config = transformers.AutoConfig.from_pretrained(locate_model(name, MODEL_FILES))
    if hasattr(config, "encoder_config"):
        config.encoder_config.num_hidden_layers = LAYER_COUNT
    return model_class.from_pretrained(
        locate_model(name, MODEL_FILES), config=config, dtype=torch.float32
    )


def load_weights(name):
    return Weights.load(locate_model(name, MODEL_FILES) / WEIGHTS, COMPUTE_TYPES["fp32"])


@pytest.fixture(autouse=True)
def _seed_and_disable_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def windows(demo_case):
    """The longer window spans two attention blocks in Granite's first layer."""
    speech = torch.from_numpy(max(load_demo_speech(demo_case).values(), key=len))
    return [speech[: 1280 * frames] * (0.05 / speech.std()) for frames in (40, 11)]


@pytest.mark.parametrize(
    ("name", "model_class"),
    [(TRANSDUCER, transformers.ParakeetForTDT), (CTC, transformers.ParakeetForCTC)],
)
def test_parakeet_matches_transformers(name, model_class, windows):
    model = load_reference(name, model_class)
    config = model.config.encoder_config
    extract_features = transformers.ParakeetFeatureExtractor(config.num_mel_bins)
    inputs = [extract_features(w, sampling_rate=16000, return_tensors="pt") for w in windows]
    expected = [model.encoder(**each).last_hidden_state[0] for each in inputs]
    weights = load_weights(name)
    encoder = Conformer(weights / "encoder", config.to_dict())
    outputs = [*encoder(windows), *encoder(windows[1:])]
    for actual, frames in zip(outputs, [*expected, expected[1]], strict=True):
        assert_close(actual, frames[: len(actual)])
    if name == TRANSDUCER:
        predictor = Predictor(weights, model.config.to_dict())
        frames, blank = model.encoder_projector(expected[1]), predictor.blank
        state = predictor.feed_token(900, predictor.feed_token(500, predictor.initial_prediction))
        logits = model.joint(model.decoder(torch.tensor([[blank, 500, 900]]))[0, -1], frames)
        actual = predictor.compute_joint(frames, state)
        for values, part in zip(actual, logits.split(blank + 1, 1), strict=True):
            assert_close(values, part.log_softmax(1))


def test_granite_matches_transformers(windows):
    model = load_reference(GRANITE, transformers.GraniteSpeech5ForCTC)
    extract_features = transformers.GraniteSpeech5FeatureExtractor()
    inputs = [extract_features(w, sampling_rate=16000, return_tensors="pt") for w in windows]
    expected = torch.cat([model(**each).logits[0] for each in inputs])
    config = model.config.encoder_config.to_dict()
    assert_close(
        GraniteEncoder(load_weights(GRANITE) / "encoder", config)(windows).logits, expected
    )


@pytest.mark.parametrize(
    ("engine_class", "name"),
    [
        (GraniteEngine, GRANITE),
        (TransducerEngine, TRANSDUCER),
        (WhisperEngine, "openai/whisper-base"),
    ],
)
def test_every_compute_type_gives_the_words_and_confidences_of_fp32(engine_class, name, demo_case):
    speech = load_demo_speech(demo_case)["No, I did not."]
    samples = normalise_level(np.pad(speech, (3200, 5120 - (len(speech) + 3200) % 1280)))

    def decode_words(compute_type_name):
        engine = engine_class(name, COMPUTE_TYPES[compute_type_name])
        return engine.reader(engine.encode([samples])[0], 2)(0, len(samples) / 16000, Scorer())

    expected = decode_words("fp32")
    assert normalise_words(expected)[1:] == ("i", "did", "not")
    for compute_type_name in REDUCED_PRECISIONS:
        actual = decode_words(compute_type_name)
        assert normalise_words(actual) == normalise_words(expected)
        for word, reference in zip(actual, expected, strict=True):
            assert word.confidence == pytest.approx(reference.confidence, abs=0.05)
            assert word.start == pytest.approx(reference.start, abs=0.081)


def test_damaged_or_unwritable_weight_cache_gives_the_same_layer(tmp_path, monkeypatch):
    weight, inputs = torch.randn(8, 16), torch.randn(3, 16)
    save_file({"layer.weight": weight}, tmp_path / WEIGHTS)

    def run_layer(cache_directory):
        monkeypatch.setattr(checkpoint, "get_cache_directory", lambda: cache_directory)
        return Weights.load(tmp_path / WEIGHTS, COMPUTE_TYPES["int8"]).build_linear("layer")(inputs)

    expected = COMPUTE_TYPES["int8"].build_linear(weight)(inputs)
    assert run_layer(tmp_path / "cache").equal(expected)
    (cached_path,) = (tmp_path / "cache").rglob("*.safetensors")
    assert run_layer(tmp_path / "cache").equal(expected)
    cached_path.write_bytes(cached_path.read_bytes()[:-9])
    assert run_layer(tmp_path / "cache").equal(expected)
    assert run_layer(tmp_path / WEIGHTS / "not a directory").equal(expected)
    save_file({"layer.weight": -weight}, tmp_path / WEIGHTS)
    os.utime(tmp_path / WEIGHTS, (1, 1))
    assert run_layer(tmp_path / "cache").equal(-expected)


def test_conformer_input_scale_does_not_overflow_fp16():
    config = transformers.ParakeetEncoderConfig(
        hidden_size=64, intermediate_size=128, num_hidden_layers=2, scale_input=True
    )
    model = transformers.ParakeetEncoder(config).eval()
    window = torch.randn(1280 * 20) / 10
    inputs = transformers.ParakeetFeatureExtractor()(
        window, sampling_rate=16000, return_tensors="pt"
    )
    # 20,000 fits in fp16, but its product with the input scale of 8 exceeds the maximum of 65,504.
    model.subsampling.linear.bias.copy_(torch.linspace(-20_000, 20_000, config.hidden_size))
    weights = Weights("random", model.state_dict(), ComputeType("fp16", "cpu", torch.float16))
    (actual,) = Conformer(weights, config.to_dict())([window])
    assert actual.dtype == torch.float16 and actual.isfinite().all()
    expected = model(**inputs).last_hidden_state[0, : len(actual)]
    torch.testing.assert_close(actual.float(), expected, atol=0.02, rtol=0)


def test_whisper_matches_transformers(windows):
    model = load_reference(LANGUAGE_ID_MODEL, transformers.WhisperForConditionalGeneration)
    config, tokens = model.config.to_dict(), [50258, 50259, 50359, 50363]
    inputs = transformers.WhisperFeatureExtractor()(
        windows[0], sampling_rate=16000, return_tensors="pt"
    )
    expected = model(inputs.input_features, decoder_input_ids=torch.tensor([tokens]))
    weights = load_weights(LANGUAGE_ID_MODEL) / "model"
    (frames,) = WhisperEncoder(weights / "encoder", config)(windows[:1])
    assert_close(frames, expected.encoder_last_hidden_state[0])
    decoder = WhisperDecoder(weights / "decoder", config, [(1, 0)])
    _, _, state = decoder.decode_step([tokens[:3]], decoder.create_state(frames))
    logits, _, _ = decoder.decode_step([[99], tokens[3:]], state.select_beams([0, 0]))
    assert_close(logits[1], expected.logits[0, -1])


def test_vad_matches_silero(demo_case):
    speech = torch.from_numpy(next(iter(load_demo_speech(demo_case).values()))[: 512 * 60])
    samples = torch.cat([torch.randn(512 * 30) / 300, speech])
    model = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
    session, state = InferenceSession(str(model)), np.zeros((2, 1, 128), np.float32)
    expected = []
    for chunk in torch.cat([torch.zeros(64), samples]).unfold(0, 576, 512):
        inputs = {"input": chunk[None].numpy(), "state": state, "sr": np.array(16000)}
        probability, state = session.run(None, inputs)
        expected.append(probability.item())
    actual = compute_voice_probabilities(samples)
    assert actual[:25].max() < 0.15 and actual[30:].max() > 0.9
    assert (actual - torch.tensor(expected)).abs().mean() < 0.05
