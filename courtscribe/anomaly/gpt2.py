"""GPT-2: token surprisals, and fine-tuning on a case."""

import math
import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from transformers import GPT2Config, GPT2LMHeadModel

from courtscribe.errors import CourtscribeError
from courtscribe.inference.accelerate import accelerate_model
from courtscribe.inference.compute_type import HAS_BF16
from courtscribe.inference.threads import create_encoder_pool
from courtscribe.runtime.files import write_atomically
from courtscribe.runtime.pretrained import MODEL_FILES, WEIGHTS, locate_model, read_json
from courtscribe.runtime.progress import track_progress

Tokens = Sequence[int]
# The paper's 1e-5 was for 48 hours of training; minutes need larger steps.
_LEARNING_RATE = 1.5e-4
_EPOCHS = 3
_CHUNKS_PER_STEP = 2
_ROWS_PER_SOFTMAX = 96


class Gpt2:
    """The pretrained model `model_name`, with the weights at `adapted_path` if that is set."""

    def __init__(self, model_name: str, adapted_path: Path | None = None) -> None:
        self._model, self.tokenizer = _load_model(model_name, adapted_path)
        accelerate_model(self._model, self.tokenizer)

    def compute_surprisals(self, chunks: Sequence[Tokens]) -> list[NDArray[np.float32]]:
        """The surprisal, in nats, of each token of each chunk."""
        with create_encoder_pool() as pool:
            return list(track_progress(pool.map(self._score_chunk, chunks), "Scoring", len(chunks)))

    @torch.no_grad()
    def _score_chunk(self, chunk: Tokens) -> NDArray[np.float32]:
        # A chunk exceeds the context window only if it has a "word" of thousands of symbols.
        max_tokens = self._model.config.n_positions - 1
        token_losses = []
        for start in range(0, len(chunk), max_tokens):
            tokens = _pad_chunks(self._model, [chunk[start : start + max_tokens]])[0]
            hidden_states = self._model.transformer(
                tokens[None, :-1].clamp(min=0), use_cache=False
            )[0][0]
            slices = (tensor.split(_ROWS_PER_SOFTMAX) for tensor in (hidden_states, tokens[1:]))
            for rows, targets in zip(*slices, strict=True):
                logits = self._model.lm_head(rows)
                losses = functional.cross_entropy(logits, targets.clamp(min=0), reduction="none")
                token_losses.append(losses[targets >= 0])
        return torch.cat(token_losses).cpu().numpy()


class Gpt2Trainer:
    def __init__(self, model_name: str) -> None:
        self._model = _load_model(model_name, None)[0].to(
            "cuda" if torch.cuda.is_available() else "cpu"
        )

    def compute_perplexities(self, chunks: Sequence[Tokens]) -> list[float]:
        with torch.no_grad():
            return [math.exp(self._compute_loss([chunk])) for chunk in chunks]

    def fine_tune(self, chunks: Sequence[Tokens], time_limit_seconds: float) -> None:
        """Adam with linear decay, for `_EPOCHS` epochs or `time_limit_seconds` at most."""
        shuffle = random.Random(0).sample
        shuffled_chunks = [chunk for _ in range(_EPOCHS) for chunk in shuffle(chunks, len(chunks))]
        optimiser = torch.optim.Adam(self._model.parameters(), fused=True)
        elapsed_seconds = 0.0
        for start in track_progress(
            range(0, len(shuffled_chunks), _CHUNKS_PER_STEP), "Adapting GPT-2", None
        ):
            start_time = time.monotonic()
            progress = max(start / len(shuffled_chunks), elapsed_seconds / time_limit_seconds)
            if progress >= 1:
                break
            warmup_factor = min(1, (start / _CHUNKS_PER_STEP + 1) / 5)
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * warmup_factor * (1 - progress)
            self._compute_loss(shuffled_chunks[start : start + _CHUNKS_PER_STEP]).backward()
            optimiser.step()
            optimiser.zero_grad()
            # Cap a step at 10 s, so that system suspend does not count as training time.
            elapsed_seconds += min(time.monotonic() - start_time, 10)

    def save(self, path: Path, metadata: dict[str, str]) -> None:
        tensors = self._model.transformer.state_dict()
        with write_atomically(path) as temporary_path:
            save_file(
                {key: value.half().cpu() for key, value in tensors.items()},
                temporary_path,
                metadata,
            )

    def _compute_loss(self, chunks: Sequence[Tokens]) -> Tensor:
        tokens, device = _pad_chunks(self._model, chunks), self._model.device.type
        with torch.autocast(device, torch.bfloat16, device == "cuda" or HAS_BF16):
            logits = self._model(tokens[:, :-1].clamp(min=0), use_cache=False).logits
            targets = tokens[:, 1:].flatten()
            return functional.cross_entropy(logits.flatten(0, 1), targets, ignore_index=-1)


def _load_model(model_name: str, adapted_path: Path | None) -> tuple[GPT2LMHeadModel, Tokenizer]:
    model_directory = locate_model(model_name, MODEL_FILES)
    config = GPT2Config.from_dict(read_json(model_directory / "config.json"))
    config.activation_function = "gelu_pytorch_tanh"  # The same function, in one kernel.
    with torch.device("meta"):
        # Dropout stays off: training is too short to overfit, and it is slow on a CPU.
        model = GPT2LMHeadModel(config).eval()
    path, transformer = adapted_path or model_directory / WEIGHTS, model.transformer
    try:
        checkpoint = {
            key.removeprefix("transformer."): tensor for key, tensor in load_file(path).items()
        }
        weights = {
            key: checkpoint[key].to(torch.float32, copy=True) for key in transformer.state_dict()
        }
        transformer.load_state_dict(weights, assign=True)
    except (KeyError, RuntimeError, SafetensorError) as error:
        raise CourtscribeError(f"{path} is damaged. Delete it, and run this again.") from error
    model.lm_head.weight = transformer.wte.weight
    return model, Tokenizer.from_file(str(model_directory / "tokenizer.json"))


def _pad_chunks(model: GPT2LMHeadModel, chunks: Sequence[Tokens]) -> Tensor:
    config = model.config
    rows = [torch.tensor([config.bos_token_id, *chunk][: config.n_positions]) for chunk in chunks]
    # Pad to a multiple of 16, because CPU kernels are compiled and cached for each shape.
    length = min(math.ceil(max(map(len, rows)) / 16) * 16, config.n_positions - 1) + 1
    padded = [functional.pad(row, (0, length - len(row)), value=-1) for row in rows]
    return torch.stack(padded).to(model.device)
