"""The transducer's prediction and joint networks."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from courtscribe.inference.weights import Weights


class Prediction(NamedTuple):
    output: Tensor
    lstm_states: tuple[tuple[Tensor, Tensor], ...]
    """Per LSTM layer, the hidden and the cell state."""


class Predictor:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.blank: int = config["blank_token_id"]
        self.durations: list[int] = config["durations"]
        self._embeddings = weights.get_on_device("decoder.embedding.weight")
        lstm = weights / "decoder.lstm"
        self._layers = [
            weights.compute_type.build_linear(
                torch.cat(
                    [
                        lstm.get_tensor(f"weight_ih_l{index}"),
                        lstm.get_tensor(f"weight_hh_l{index}"),
                    ],
                    1,
                ),
                lstm.get_tensor(f"bias_ih_l{index}") + lstm.get_tensor(f"bias_hh_l{index}"),
            )
            for index in range(config["num_decoder_layers"])
        ]
        self._project = weights.build_linear("decoder.decoder_projector")
        self._joint = weights.build_linear("joint.head")
        zeros = torch.zeros_like(self._embeddings[:1])
        self.initial_prediction = self.feed_token(
            self.blank, Prediction(zeros, ((zeros, zeros),) * len(self._layers))
        )

    def feed_token(self, token: int, previous: Prediction) -> Prediction:
        layer_input = self._embeddings[token : token + 1]
        lstm_states = []
        for layer, (hidden, cell) in zip(self._layers, previous.lstm_states, strict=True):
            gates = layer(torch.cat([layer_input, hidden], 1))
            input_gate, forget_gate, _, output_gate = gates.sigmoid().chunk(4, 1)
            cell = torch.addcmul(forget_gate * cell, input_gate, gates.chunk(4, 1)[2].tanh())
            layer_input = output_gate * cell.tanh()
            lstm_states.append((layer_input, cell))
        return Prediction(self._project(layer_input), tuple(lstm_states))

    def compute_joint(self, frames: Tensor, prediction: Prediction) -> tuple[Tensor, Tensor]:
        """Log probabilities of (frames, tokens and blank) and of (frames, durations)."""
        logits = self._joint((frames + prediction.output).relu_()).float()
        tokens, durations = logits.split([self.blank + 1, len(self.durations)], 1)
        return tokens.log_softmax(1), durations.log_softmax(1)
