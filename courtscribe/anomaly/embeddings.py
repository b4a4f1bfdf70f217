"""Sentence embeddings: unit vectors whose dot product measures semantic similarity."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from transformers import BertConfig, BertModel

from courtscribe.inference.accelerate import accelerate_model
from courtscribe.inference.threads import create_encoder_pool
from courtscribe.runtime.pretrained import (
    MODEL_FILES,
    SENTENCE_ENCODER,
    WEIGHTS,
    locate_model,
    read_json,
)
from courtscribe.runtime.progress import track_progress

Vectors = NDArray[np.float32]
_MAX_TOKENS = 128
_TOKENS_PER_BATCH = 512


class SentenceEncoder:
    def __init__(self) -> None:
        model_directory = locate_model(SENTENCE_ENCODER, MODEL_FILES)
        self._tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        config = BertConfig.from_dict(read_json(model_directory / "config.json"))
        self._model = BertModel(config, add_pooling_layer=False).eval()
        weights = load_file(model_directory / WEIGHTS)
        self._model.load_state_dict({name: weights[name] for name in self._model.state_dict()})
        accelerate_model(self._model, self._tokenizer)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        sequences = [tuple(encoding.ids) for encoding in self._tokenizer.encode_batch(list(texts))]
        batches = []
        # Batch sequences of equal length, so that none needs padding.
        for length, equal_length in groupby(
            sorted(set(sequences), key=lambda token_ids: (len(token_ids), token_ids)), len
        ):
            group, batch_size = list(equal_length), _TOKENS_PER_BATCH // length
            batches += [
                group[start : start + batch_size] for start in range(0, len(group), batch_size)
            ]
        vectors: dict[tuple[int, ...], Tensor] = {}
        with create_encoder_pool() as pool:
            encoded_batches = track_progress(
                pool.map(self._encode_batch, batches), "Comparing", len(batches)
            )
            for batch, batch_vectors in zip(batches, encoded_batches, strict=True):
                vectors.update(zip(batch, batch_vectors, strict=True))
        stacked = np.array([vectors[token_ids].numpy() for token_ids in sequences], np.float32)
        return stacked.reshape(len(sequences), self._model.config.hidden_size)

    @torch.no_grad()
    def _encode_batch(self, batch: list[tuple[int, ...]]) -> Tensor:
        hidden_states = self._model(torch.tensor(batch, device=self._model.device))[0]
        return functional.normalize(hidden_states.mean(1)).cpu()
