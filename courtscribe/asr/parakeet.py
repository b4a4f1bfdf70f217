"""The two Parakeet engines: one encoder architecture, with a CTC head or a transducer."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer
from torch import Tensor

from courtscribe.asr.engine import Reader, Rescorer, Traits
from courtscribe.asr.scorer import Fusion
from courtscribe.asr.search.ctc import CtcSearch, create_emission_reader
from courtscribe.asr.search.transducer import TransducerSearch
from courtscribe.asr.search.transducer_rescoring import TransducerRescorer
from courtscribe.inference.compute_type import ComputeType, choose_compute_type
from courtscribe.inference.conformer import FRAME_SECONDS, Conformer
from courtscribe.inference.predictor import Predictor
from courtscribe.inference.weights import Weights
from courtscribe.runtime.fitted import get_fitted
from courtscribe.runtime.pretrained import (
    CTC,
    TRANSDUCER,
    WEIGHTS,
    locate_engine_model,
    read_json,
)


class _Parakeet:
    def __init__(self, name: str, model_type: str, compute_type: ComputeType | None) -> None:
        self.name = name
        model_directory, self._config = locate_engine_model(name, model_type)
        self._compute_type = compute_type or choose_compute_type()
        self._model_directory = model_directory
        self._pieces = _read_pieces(read_json(model_directory / "tokenizer.json"))

    def _load_weights(self) -> Weights:
        weights = Weights.load(self._model_directory / WEIGHTS, self._compute_type)
        self._encoder = Conformer(weights / "encoder", self._config["encoder_config"])
        self.batch_size = self._compute_type.batch_size
        return weights


class TransducerEngine(_Parakeet):
    traits = Traits(Fusion(**get_fitted("fusion")["transducer"]), window_seconds=24)

    def __init__(self, name: str = TRANSDUCER, compute_type: ComputeType | None = None) -> None:
        super().__init__(name, "parakeet_tdt", compute_type)
        weights = self._load_weights()
        self._project = weights.build_linear("encoder_projector")
        # The search runs thousands of small steps, which are slower on a GPU than on a CPU.
        self._search_compute_type = self._compute_type.to_cpu().to_stepwise()
        self._predictor = Predictor(
            weights.with_compute_type(self._search_compute_type), self._config
        )
        self._tokenizer = Tokenizer.from_file(str(self._model_directory / "tokenizer.json"))

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        to_device = self._search_compute_type.to_device
        return [to_device(self._project(frames)) for frames in self._encoder(windows)]

    def reader(self, encoded: Tensor, beam: int) -> Reader:
        return TransducerSearch(self._predictor, self._pieces, encoded, beam)

    def create_rescorer(self, encoded: Tensor, start: float, end: float) -> Rescorer:
        frames = encoded[round(start / FRAME_SECONDS) : round(end / FRAME_SECONDS)]
        return TransducerRescorer(self._predictor, self._tokenise, frames, start)

    def _tokenise(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


class CtcEngine(_Parakeet):
    traits = Traits(
        Fusion(weight=0.5, discount=0.5, bonus=2.0), window_seconds=24, punctuates=False
    )

    def __init__(self, name: str = CTC, compute_type: ComputeType | None = None) -> None:
        super().__init__(name, "parakeet_ctc", compute_type)
        self._head = self._load_weights().build_linear("ctc_head")
        # This model's emissions are so peaked that looser pruning finds no better hypothesis.
        self.search = CtcSearch(
            self._pieces, self._config["pad_token_id"], min_log_probability=-4, beam_threshold=5
        )

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        return [
            self._head(frames).float().log_softmax(1).cpu() for frames in self._encoder(windows)
        ]

    def reader(self, encoded: Tensor, beam: int) -> Reader:
        return create_emission_reader(self.search, encoded.numpy(), beam, FRAME_SECONDS)


def _read_pieces(tokenizer: dict[str, Any]) -> list[str]:
    """Return each token's text, which is empty for control tokens and for the final blank."""
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    pieces = ["" if piece.startswith("<") else piece.replace("\u2581", " ") for piece in vocabulary]
    return [*pieces, ""]
