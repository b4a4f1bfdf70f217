"""Silero's voice activity detector (VAD), run over a whole segment at once."""

from functools import cache
from importlib.metadata import distribution

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

_CHUNK_SAMPLES, _CONTEXT_SAMPLES = 512, 64


def compute_voice_probabilities(samples: Tensor) -> Tensor:
    """(samples,) -> the probability of a voice in each 32 ms."""
    weights, lstm = _load_model()
    padded = functional.pad(samples, (_CONTEXT_SAMPLES, -len(samples) % _CHUNK_SAMPLES))
    chunks = padded.unfold(0, _CHUNK_SAMPLES + _CONTEXT_SAMPLES, _CHUNK_SAMPLES)[:, None]
    chunks = functional.pad(chunks, (0, _CONTEXT_SAMPLES), "reflect")
    features = torch.hypot(
        *functional.conv1d(chunks, weights["stft_conv.weight"], stride=128).chunk(2, 1)
    )
    for layer, stride in enumerate((1, 2, 2, 1), 1):
        kernel, bias = weights[f"conv{layer}.weight"], weights[f"conv{layer}.bias"]
        features = functional.conv1d(features, kernel, bias, stride, 1).relu()
    hidden: Tensor = lstm(features[:, :, 0])[0].relu()
    return (hidden @ weights["final_conv.weight"].flatten() + weights["final_conv.bias"]).sigmoid()


@cache
def _load_model() -> tuple[dict[str, Tensor], torch.nn.LSTM]:
    # Importing the package would limit torch to one thread, so only its weights are read.
    path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")
    weights = load_file(str(path))
    lstm = torch.nn.LSTM(128, 128).requires_grad_(False)
    lstm.load_state_dict({name: weights[f"lstm_cell.{name[:-3]}"] for name in lstm.state_dict()})
    return weights, lstm
