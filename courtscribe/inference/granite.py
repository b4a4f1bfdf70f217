"""Granite Speech TurboCTC: a conformer with block attention and self-conditioned CTC.

A batch is one matrix of all its sequences' frames, so that no linear layer multiplies padding.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from courtscribe.inference.attention import compute_attention, compute_position_scores
from courtscribe.inference.conformer_layers import DepthwiseConvolution, FeedForward
from courtscribe.inference.features import compute_granite_features
from courtscribe.inference.weights import Weights

FRAME_SAMPLES = 1280


class GraniteOutput(NamedTuple):
    """All sequences' frames of 80 ms, concatenated."""

    logits: Tensor
    early_layers: Tensor
    """(frames, layers, width): the outputs of the first layers, which still encode the voice."""


class GraniteEncoder:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self._compute_type = weights.compute_type
        self._band_count = config["num_mel_bins"]
        # Log-mel features have too wide a range for int8, and this layer is small.
        self._input = tuple(weights.get_on_device(f"input_linear.{n}") for n in ("weight", "bias"))
        self._blocks = [
            _Block(weights / "layers" / index, config, 1 + (index in config["subsample_layers"]))
            for index in range(config["num_hidden_layers"])
        ]
        self._head = weights.build_linear("out")
        self._feedback = weights.build_linear("out_mid")

    def __call__(self, sequences: Sequence[Tensor], early_layer_count: int = 1) -> GraniteOutput:
        """Each of `sequences` is (samples,), in a multiple of `FRAME_SAMPLES`."""
        device = self._compute_type.device
        features = [compute_granite_features(s.to(device), self._band_count) for s in sequences]
        lengths = [len(frames) for frames in features]
        hidden = functional.linear(self._compute_type.to_device(torch.cat(features)), *self._input)
        frame_count = sum(map(len, sequences)) // FRAME_SAMPLES
        early_layers = []
        for layer_count, block in enumerate(self._blocks, 1):
            hidden = block(hidden, lengths)
            lengths = [length // block.stride for length in lengths]
            if layer_count <= early_layer_count:
                early_layers.append(hidden.unflatten(0, (frame_count, -1)).mean(1))
            if layer_count == len(self._blocks) // 2:
                hidden = hidden + self._feedback(self._head(hidden).softmax(1))
        return GraniteOutput(self._head(hidden), torch.stack(early_layers, 1))


class _Block:
    def __init__(self, weights: Weights, config: dict[str, Any], stride: int) -> None:
        self.stride = stride
        self._feed_forward1 = FeedForward(weights, "feed_forward1")
        self._attention = _BlockAttention(weights, config)
        self._convolution_norm = weights.build_layer_norm("norm_conv")
        self._gate = weights.build_linear("conv.pointwise_lin1")
        self._depthwise = DepthwiseConvolution(weights / "conv", stride)
        self._convolution_output = weights.build_linear("conv.pointwise_lin2")
        self._feed_forward2 = FeedForward(weights, "feed_forward2")
        self._norm = weights.build_layer_norm("norm_out")

    def __call__(self, hidden: Tensor, lengths: list[int]) -> Tensor:
        hidden.add_(self._feed_forward1(hidden), alpha=0.5)
        hidden.add_(self._attention(hidden, lengths))
        gated = functional.glu(self._gate(self._convolution_norm(hidden)))
        convolved = [self._depthwise(frames[None])[0] for frames in gated.split(lengths)]
        if self.stride > 1:
            hidden = hidden.unflatten(0, (-1, self.stride)).mean(1)
        hidden.add_(self._convolution_output(torch.cat(convolved)))
        return self._norm(hidden.add_(self._feed_forward2(hidden), alpha=0.5))


class _BlockAttention:
    """Attention within consecutive blocks of frames, with Shaw's relative position embeddings."""

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self._norm = weights.build_layer_norm("norm_self_att")
        weights = weights / "self_attn"
        self._project = weights.build_linear("q_proj", "k_proj", "v_proj")
        self._output = weights.build_linear("o_proj")
        self._head_count: int = config["num_attention_heads"]
        self._block_length: int = config["context_size"]
        centre, radius = config["max_position_embeddings"], self._block_length - 1
        embeddings = weights.get_on_device("rel_pos_emb.weight")
        by_descending_distance = embeddings[centre - radius : centre + radius + 1].flip(0)
        self._position_keys = by_descending_distance / math.sqrt(embeddings.shape[1])

    def __call__(self, hidden: Tensor, lengths: list[int]) -> Tensor:
        projected = self._project(self._norm(hidden)).unflatten(1, (3, self._head_count, -1))
        outputs = []
        for sequence in projected.split(lengths):
            whole_length = len(sequence) // self._block_length * self._block_length
            whole_blocks = sequence[:whole_length].unflatten(0, (-1, self._block_length))
            for blocks in (whole_blocks, sequence[None, whole_length:]):
                if blocks.numel():
                    queries, keys, values = blocks.permute(2, 0, 3, 1, 4)
                    bias = compute_position_scores(queries, self._position_keys)
                    outputs.append(compute_attention(queries, keys, values, bias).flatten(0, 1))
        return self._output(torch.cat(outputs))
