"""Parakeet's FastConformer encoder."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from courtscribe.inference.attention import compute_attention, compute_position_scores
from courtscribe.inference.conformer_layers import DepthwiseConvolution, FeedForward
from courtscribe.inference.features import compute_parakeet_features
from courtscribe.inference.weights import Weights

FRAME_SECONDS = 0.08
MAX_FRAMES = 400


class Conformer:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self._compute_type = weights.compute_type
        self._band_count = config["num_mel_bins"]
        width = config["hidden_size"]
        self._scale = math.sqrt(width) if config["scale_input"] else 1.0
        self._subsample = _Subsampler(weights / "subsampling")
        positions = self._compute_type.to_device(_compute_relative_positions(width))
        self._blocks = [
            _Block(weights / "layers" / index, config["num_attention_heads"], positions)
            for index in range(config["num_hidden_layers"])
        ]

    def __call__(self, windows: Sequence[Tensor]) -> list[Tensor]:
        """Each (samples,) -> (frames, width)."""
        device = self._compute_type.device
        features = [
            compute_parakeet_features(window.to(device), self._band_count) for window in windows
        ]
        inputs = [self._subsample(self._compute_type.to_device(spectra)) for spectra in features]
        lengths = [len(frames) for frames in inputs]
        hidden = pad_sequence(inputs, batch_first=True)
        padding_mask = None
        if min(lengths) < max(lengths):
            padding_mask = (torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]).to(device)
        for index, block in enumerate(self._blocks):
            hidden = block(hidden, padding_mask, self._scale if index == 0 else 1.0)
        return [frames[:length] for frames, length in zip(hidden, lengths, strict=True)]


def _compute_relative_positions(width: int) -> Tensor:
    """Sinusoids for distances from MAX_FRAMES - 1 down to its negative."""
    distances = torch.arange(MAX_FRAMES - 1, -MAX_FRAMES, -1)
    angles = distances[:, None] * 10_000 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


class _Subsampler:
    """(frames, bands) -> (frames / 8, width)."""

    # Chunks of 2.56 s keep the 256-channel feature maps in the processor's cache.
    _CHUNK_FRAMES = 256
    _STRIDE = 8

    def __init__(self, weights: Weights) -> None:
        self._convolutions = {
            index: (
                weights.get_on_device(f"layers.{index}.weight").to(
                    memory_format=torch.channels_last
                ),
                weights.get_on_device(f"layers.{index}.bias"),
            )
            for index in (0, 2, 3, 5, 6)
        }
        self._output = weights.get_on_device("linear.weight"), weights.get_on_device("linear.bias")

    def __call__(self, features: Tensor) -> Tensor:
        chunk_frames = self._CHUNK_FRAMES if features.is_cpu else len(features)
        outputs = [self._apply_convolutions(features[:chunk_frames])]
        for start in range(chunk_frames, len(features), chunk_frames):
            outputs.append(
                self._apply_convolutions(features[start - self._STRIDE : start + chunk_frames])[1:]
            )
        return functional.linear(torch.cat(outputs), *self._output)

    def _apply_convolutions(self, features: Tensor) -> Tensor:
        layers = self._convolutions
        feature_map = functional.conv2d(
            features[None, None], *layers[0], stride=2, padding=1
        ).relu_()
        for index in (2, 5):
            feature_map = functional.conv2d(
                feature_map, *layers[index], 2, 1, groups=feature_map.shape[1]
            )
            feature_map = functional.conv2d(feature_map, *layers[index + 1]).relu_()
        return feature_map[0].transpose(0, 1).flatten(1)


class _Block:
    def __init__(self, weights: Weights, head_count: int, positions: Tensor) -> None:
        self._feed_forward1 = FeedForward(weights, "feed_forward1")
        self._attention = _Attention(weights, head_count, positions)
        self._convolution = _Convolution(weights)
        self._feed_forward2 = FeedForward(weights, "feed_forward2")
        self._norm = weights.build_layer_norm("norm_out")

    def __call__(self, hidden: Tensor, padding_mask: Tensor | None, input_scale: float) -> Tensor:
        """The output for `hidden * input_scale`, a product that overflows fp16 in Parakeet CTC.

        Only layer norms read `hidden`, so dividing each residual by `input_scale` is equivalent.
        """
        alpha = 1 / input_scale
        hidden.add_(self._feed_forward1(hidden), alpha=alpha / 2)
        hidden.add_(self._attention(hidden, padding_mask), alpha=alpha)
        hidden.add_(self._convolution(hidden, padding_mask), alpha=alpha)
        return self._norm(hidden.add_(self._feed_forward2(hidden), alpha=alpha / 2))


class _Attention:
    def __init__(self, weights: Weights, head_count: int, positions: Tensor) -> None:
        self._norm = weights.build_layer_norm("norm_self_att")
        weights = weights / "self_attn"
        self._project = weights.build_linear("q_proj", "k_proj", "v_proj")
        self._output = weights.build_linear("o_proj")
        self._content_bias = weights.get_on_device("bias_u")[:, None]
        self._position_bias = weights.get_on_device("bias_v")[:, None]
        # The same for every window, so projected once: (heads, distances, head width).
        keys = functional.linear(positions, weights.get_on_device("relative_k_proj.weight"))
        keys = keys.unflatten(1, (head_count, -1)).transpose(0, 1)
        self._position_keys = (keys / math.sqrt(keys.shape[2])).contiguous()

    def __call__(self, hidden: Tensor, padding_mask: Tensor | None) -> Tensor:
        batch_size, length, _ = hidden.shape
        head_count = len(self._position_keys)
        projected = self._project(self._norm(hidden)).view(batch_size, length, 3, head_count, -1)
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        position_scores = compute_position_scores(
            queries + self._position_bias, self._position_keys
        )
        if padding_mask is not None:
            position_scores = position_scores.masked_fill(padding_mask[:, None, None], -math.inf)
        return self._output(
            compute_attention(queries + self._content_bias, keys, values, position_scores)
        )


class _Convolution:
    def __init__(self, weights: Weights) -> None:
        self._norm = weights.build_layer_norm("norm_conv")
        weights = weights / "conv"
        self._gate = weights.build_linear("pointwise_conv1")
        self._output = weights.build_linear("pointwise_conv2")
        self._depthwise = DepthwiseConvolution(weights)

    def __call__(self, hidden: Tensor, padding_mask: Tensor | None) -> Tensor:
        gated = functional.glu(self._gate(self._norm(hidden)))
        if padding_mask is not None:
            gated.masked_fill_(padding_mask[..., None], 0)
        return self._output(self._depthwise(gated))
