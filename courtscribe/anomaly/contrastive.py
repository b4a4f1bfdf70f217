"""Todd, Voss and Hong's contrastive perplexity: adapted - beta * plain.

A garbled passage has high perplexity under both models, so the terms cancel. A fluent passage that
is atypical of the case has high perplexity under the adapted model only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from courtscribe.anomaly.gpt2 import Gpt2, Gpt2Trainer
from courtscribe.anomaly.passages import NO_WORD, Chunk, split_into_chunks
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.arrays import open_arrays
from courtscribe.runtime.validation import parse_json, validate_value
from courtscribe.transcript.model import Turn

VERSION = "1"
_TRAINING_CHUNK_TOKENS = 256
_HELD_OUT_CHUNKS = 32


@dataclass(frozen=True)
class TokenSurprisals:
    """One model's surprisal, in nats, for each token of a transcript's chunks."""

    chunks: Sequence[Chunk]
    token_surprisals: Sequence[NDArray[np.float32]]

    @property
    def chunk_perplexities(self) -> NDArray[np.float64]:
        return np.exp([float(surprisals.mean()) for surprisals in self.token_surprisals])

    @property
    def word_surprisals(self) -> NDArray[np.float64]:
        """The surprisal of each word of the transcript, summed over its tokens."""
        word_indices = np.concatenate([chunk.word_indices for chunk in self.chunks])
        is_word_token = word_indices != NO_WORD
        return np.bincount(
            word_indices[is_word_token], np.concatenate(self.token_surprisals)[is_word_token]
        ).astype(float)


def score_chunks(model: Gpt2, chunks: Sequence[Chunk]) -> TokenSurprisals:
    return TokenSurprisals(chunks, model.compute_surprisals([chunk.tokens for chunk in chunks]))


def compute_contrastive_perplexity(
    adapted: TokenSurprisals, plain: TokenSurprisals, beta: float
) -> NDArray[np.float64]:
    return adapted.chunk_perplexities - beta * plain.chunk_perplexities


def adapt_model(
    plain_model: Gpt2,
    model_name: str,
    days: Sequence[Sequence[Turn]],
    path: Path,
    time_limit_seconds: float,
) -> None:
    """Fine-tune `model_name` on `days` and save the weights and beta to `path`.

    Beta is the ratio of the two models' mean perplexities on chunks held out from training.
    """
    chunks = [
        chunk.tokens
        for day in days
        for chunk in split_into_chunks(day, plain_model.tokenizer, _TRAINING_CHUNK_TOKENS)
    ]
    stride = max(10, len(chunks) // _HELD_OUT_CHUNKS)
    held_out = chunks[::-stride]
    del chunks[::-stride]
    trainer = Gpt2Trainer(model_name)
    base_perplexities = trainer.compute_perplexities(held_out)
    trainer.fine_tune(chunks, time_limit_seconds)
    beta = sum(trainer.compute_perplexities(held_out)) / sum(base_perplexities)
    trainer.save(
        path, {"format_version": VERSION, "beta": repr(beta), "base": Path(model_name).name}
    )


def read_fitted_beta(path: Path, model_name: str) -> float:
    with open_arrays(path, VERSION) as file:
        metadata = file.metadata()
    fix = "Delete it, and run this again."
    base_name = validate_value(metadata.get("base"), str, path, fix, "base")
    if base_name != Path(model_name).name:
        raise CourtscribeError(
            f"{path} was adapted from {base_name}. Use that model, or delete the file."
        )
    return parse_json(metadata.get("beta", ""), float, path, fix, "beta")
