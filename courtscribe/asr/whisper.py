"""The Whisper engine."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from courtscribe.asr.engine import Reader, Traits
from courtscribe.asr.scorer import Fusion
from courtscribe.asr.search.whisper import GAP_SECONDS, WhisperSearch, WhisperVocabulary
from courtscribe.errors import CourtscribeError
from courtscribe.inference.compute_type import ComputeType, choose_compute_type
from courtscribe.inference.openai_checkpoint import read_checkpoint
from courtscribe.inference.weights import Weights
from courtscribe.inference.whisper import WINDOW_SAMPLES, WhisperDecoder, WhisperEncoder
from courtscribe.runtime.pretrained import WEIGHTS, WHISPER, WHISPER_FILES, locate_model, read_json


class WhisperEngine:
    traits = Traits(
        Fusion(weight=0.25, discount=0.75, bonus=0.2),
        window_seconds=29.5,
        gap_seconds=GAP_SECONDS,
        generates_freely=True,
    )

    def __init__(self, name: str = WHISPER, compute_type: ComputeType | None = None) -> None:
        self.name = name
        compute_type = compute_type or choose_compute_type()
        if name.endswith(".pt"):
            model_name, tensors = read_checkpoint(Path(name))
            model_directory = locate_model(model_name, WHISPER_FILES[:3])
            weights = Weights(Path(name), tensors, compute_type) / "model"
        else:
            model_directory = locate_model(name, WHISPER_FILES)
            weights = Weights.load(model_directory / WEIGHTS, compute_type) / "model"
        config, generation, tokenizer = (
            read_json(model_directory / file) for file in WHISPER_FILES[:3]
        )
        if config.get("model_type") != "whisper":
            raise CourtscribeError(
                f"{name} is not a Whisper model. Choose its engine with --engine."
            )
        self._encoder = WhisperEncoder(weights / "encoder", config)
        decoder_weights = weights.with_compute_type(compute_type.to_stepwise()) / "decoder"
        self._decoder = WhisperDecoder(decoder_weights, config, generation["alignment_heads"])
        self._vocabulary = _read_vocabulary(tokenizer, generation, compute_type.device)
        self._language_tokens = {
            key[2:-2]: token for key, token in generation.get("lang_to_id", {}).items()
        }
        self.batch_size = compute_type.batch_size

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        return self._encoder(windows)

    def predict_languages(self, samples: Tensor) -> dict[str, float]:
        """Return each language code's probability. Empty for an English-only model."""
        state = self._decoder.create_state(self._encoder([samples[:WINDOW_SAMPLES]])[0])
        logits = self._decoder.decode_step([self._vocabulary.prompt[:1]], state)[0][0]
        probabilities = logits[list(self._language_tokens.values())].softmax(0).tolist()
        return dict(zip(self._language_tokens, probabilities, strict=True))

    def reader(self, encoded: Tensor, beam: int) -> Reader:
        return WhisperSearch(self._decoder, self._vocabulary, encoded, beam)


def _read_vocabulary(
    tokenizer: dict[str, Any], generation: dict[str, Any], device: str
) -> WhisperVocabulary:
    control_tokens = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    end_token = control_tokens["<|endoftext|>"]
    task = ["<|en|>", "<|transcribe|>"] if generation.get("is_multilingual", True) else []
    prompt = [control_tokens[name] for name in ("<|startoftranscript|>", *task, "<|notimestamps|>")]
    # Byte-level BPE maps each unprintable byte to the next unused code point from U+0100.
    unprintable = [*range(33), *range(127, 161), 173]
    to_byte = {256 + index: byte for index, byte in enumerate(unprintable)}
    pieces = [""] * (end_token + 1)
    for piece, token in tokenizer["model"]["vocab"].items():
        if token < end_token:
            pieces[token] = (
                piece.translate(to_byte).encode("latin-1").decode(errors="surrogateescape")
            )
    penalties = torch.zeros(end_token + 1, device=device)
    penalties[[token for token in generation["suppress_tokens"] if token < end_token]] = -math.inf
    return WhisperVocabulary(pieces, prompt, end_token, penalties)
