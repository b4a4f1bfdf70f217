"""Whisper's encoder and its step-by-step decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from courtscribe.inference.attention import compute_attention
from courtscribe.inference.features import HOP, compute_whisper_features
from courtscribe.inference.weights import Weights

FRAME_SECONDS = 0.02
WINDOW_SAMPLES = 3000 * HOP

KeysAndValues = tuple[Tensor, Tensor]


class WhisperEncoder:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self._compute_type = weights.compute_type
        self._band_count = config["num_mel_bins"]
        self._convolutions = [
            (weights.get_on_device(f"{name}.weight"), weights.get_on_device(f"{name}.bias"), stride)
            for name, stride in (("conv1", 1), ("conv2", 2))
        ]
        self._positions = weights.get_on_device("embed_positions.weight")
        layers = [weights / "layers" / index for index in range(config["encoder_layers"])]
        head_count = config["encoder_attention_heads"]
        self._blocks = [
            (_SelfAttention(layer, head_count), _FeedForward(layer)) for layer in layers
        ]
        self._norm = weights.build_layer_norm("layer_norm")

    def __call__(self, windows: Sequence[Tensor]) -> list[Tensor]:
        """Each (samples,) of at most 30 s -> (1500, width)."""
        padded = [functional.pad(window, (0, WINDOW_SAMPLES - len(window))) for window in windows]
        device = self._compute_type.device
        features = [
            compute_whisper_features(window.to(device), self._band_count).T for window in padded
        ]
        hidden = self._compute_type.to_device(torch.stack(features))
        for weight, bias, stride in self._convolutions:
            hidden = functional.gelu(functional.conv1d(hidden, weight, bias, stride, 1))
        hidden = (hidden.mT + self._positions).contiguous()
        for attention, feed_forward in self._blocks:
            hidden += attention(hidden)
            hidden += feed_forward(hidden)
        return list(self._norm(hidden))


@dataclass(frozen=True)
class DecoderState:
    cross_attention_cache: list[KeysAndValues]
    """Per layer, (heads, frames, head width): shared by all beams."""
    self_attention_cache: list[KeysAndValues]
    """Per layer, (beams, heads, tokens, head width); empty before the first step."""

    def select_beams(self, beams: list[int]) -> "DecoderState":
        if beams == list(range(len(self.self_attention_cache[0][0]))):
            return self
        return DecoderState(
            self.cross_attention_cache,
            [(keys[beams], values[beams]) for keys, values in self.self_attention_cache],
        )


class WhisperDecoder:
    def __init__(
        self, weights: Weights, config: dict[str, Any], alignment_heads: Sequence[Sequence[int]]
    ) -> None:
        self._embeddings = weights.get_on_device("embed_tokens.weight")
        self._positions = weights.get_on_device("embed_positions.weight")
        layers = [weights / "layers" / index for index in range(config["decoder_layers"])]
        head_count = config["decoder_attention_heads"]
        self._blocks = [
            (
                _SelfAttention(layer, head_count),
                _CrossAttention(layer, head_count),
                _FeedForward(layer),
            )
            for layer in layers
        ]
        self._norm = weights.build_layer_norm("layer_norm")
        self._output = weights.build_linear("embed_tokens")
        self._alignment_heads = alignment_heads

    def create_state(self, frames: Tensor) -> DecoderState:
        """The state before any token, for (frames, width) of encoded audio."""
        return DecoderState(
            [cross_attention.project_frames(frames) for _, cross_attention, _ in self._blocks], []
        )

    def decode_step(
        self, tokens: list[list[int]], state: DecoderState
    ) -> tuple[Tensor, Tensor, DecoderState]:
        """Feed a prompt, or one more token per beam.

        Returns the next token's logits (beams, vocabulary), the attention weights of the alignment
        heads at that step (beams, heads, frames), and the new state.
        """
        past_length = state.self_attention_cache[0][0].shape[2] if state.self_attention_cache else 0
        hidden = self._embeddings[torch.tensor(tokens)]
        hidden = hidden + self._positions[past_length : past_length + hidden.shape[1]]
        self_attention_cache, attention = [], []
        for index, (self_attention, cross_attention, feed_forward) in enumerate(self._blocks):
            residual, past = self_attention.decode_step(
                hidden, state.self_attention_cache[index] if past_length else None
            )
            hidden += residual
            residual, attention_weights = cross_attention(
                hidden, state.cross_attention_cache[index]
            )
            hidden += residual
            hidden += feed_forward(hidden)
            self_attention_cache.append(past)
            attention.append(attention_weights)
        alignment = torch.stack(
            [attention[layer][head] for layer, head in self._alignment_heads], 1
        )
        logits = self._output(self._norm(hidden[:, -1])).float()
        return logits, alignment, DecoderState(state.cross_attention_cache, self_attention_cache)


class _SelfAttention:
    def __init__(self, weights: Weights, head_count: int) -> None:
        self._norm = weights.build_layer_norm("self_attn_layer_norm")
        self._project = (weights / "self_attn").build_linear("q_proj", "k_proj", "v_proj")
        self._output = weights.build_linear("self_attn.out_proj")
        self._head_count = head_count

    def __call__(self, hidden: Tensor) -> Tensor:
        return self._output(compute_attention(*self._project_heads(hidden)))

    def decode_step(
        self, hidden: Tensor, past: KeysAndValues | None
    ) -> tuple[Tensor, KeysAndValues]:
        """A prompt, or one token after `past`."""
        queries, keys, values = self._project_heads(hidden)
        if past is not None:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        context = functional.scaled_dot_product_attention(queries, keys, values, is_causal=not past)
        return self._output(context.transpose(1, 2).flatten(2)), (keys, values)

    def _project_heads(self, hidden: Tensor) -> Tensor:
        """Queries, keys and values, each (batch, heads, tokens, head width)."""
        projected: Tensor = self._project(self._norm(hidden)).unflatten(
            2, (3, self._head_count, -1)
        )
        return projected.permute(2, 0, 3, 1, 4)


class _CrossAttention:
    def __init__(self, weights: Weights, head_count: int) -> None:
        self._norm = weights.build_layer_norm("encoder_attn_layer_norm")
        weights = weights / "encoder_attn"
        self._query = weights.build_linear("q_proj")
        self._keys_and_values = weights.build_linear("k_proj", "v_proj")
        self._output = weights.build_linear("out_proj")
        self._head_count = head_count

    def project_frames(self, frames: Tensor) -> KeysAndValues:
        projected = self._keys_and_values(frames).unflatten(1, (2, self._head_count, -1))
        keys, values = projected.permute(1, 2, 0, 3).contiguous()
        return keys * keys.shape[2] ** -0.5, values

    def __call__(self, hidden: Tensor, cache: KeysAndValues) -> tuple[Tensor, Tensor]:
        """Also returns the last token's attention, (heads, beams, frames)."""
        beam_count, token_count, _ = hidden.shape
        queries = self._query(self._norm(hidden)).view(
            beam_count * token_count, self._head_count, -1
        )
        attention_weights = (queries.transpose(0, 1) @ cache[0].mT).softmax(-1)
        context = (attention_weights @ cache[1]).transpose(0, 1).reshape(hidden.shape)
        return self._output(context), attention_weights[:, token_count - 1 :: token_count]


class _FeedForward:
    def __init__(self, weights: Weights) -> None:
        self._norm = weights.build_layer_norm("final_layer_norm")
        self._up_projection = weights.build_linear("fc1")
        self._down_projection = weights.build_linear("fc2")

    def __call__(self, hidden: Tensor) -> Tensor:
        return self._down_projection(self._up_projection(self._norm(hidden), "gelu"))
