"""Whisper checkpoints as the openai-whisper package saves them."""

import pickle
from pathlib import Path

import torch
from torch import Tensor

from courtscribe.errors import CourtscribeError

# (openai-whisper name, Hugging Face name), matched on whole components of a dotted tensor name.
_NAME_MAPPING = (
    ("blocks", "layers"),
    ("mlp.0", "fc1"),
    ("mlp.2", "fc2"),
    ("mlp_ln", "final_layer_norm"),
    ("attn", "self_attn"),
    ("attn_ln", "self_attn_layer_norm"),
    ("cross_attn", "encoder_attn"),
    ("cross_attn_ln", "encoder_attn_layer_norm"),
    ("query", "q_proj"),
    ("key", "k_proj"),
    ("value", "v_proj"),
    ("out", "out_proj"),
    ("positional_embedding", "embed_positions.weight"),
    ("token_embedding", "embed_tokens"),
    ("encoder.ln_post", "encoder.layer_norm"),
    ("decoder.ln", "decoder.layer_norm"),
)
_SIZE_BY_WIDTH = {384: "tiny", 512: "base", 768: "small", 1024: "medium", 1280: "large-v2"}
_ENGLISH_ONLY_VOCABULARY_SIZE = 51864


def to_hugging_face_name(name: str) -> str:
    name = f"model.{name}."
    for openai_name, hugging_face_name in _NAME_MAPPING:
        name = name.replace(f".{openai_name}.", f".{hugging_face_name}.")
    return name[:-1]


def read_checkpoint(path: Path) -> tuple[str, dict[str, Tensor]]:
    """The name of the published model with the same shape (for its tokenizer), and the tensors."""
    try:
        checkpoint = torch.load(path, "cpu", weights_only=True)
        dimensions = checkpoint["dims"]
        size = _SIZE_BY_WIDTH[dimensions["n_text_state"]]
        tensors = {to_hugging_face_name(k): v for k, v in checkpoint["model_state_dict"].items()}
    except (EOFError, KeyError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise CourtscribeError(
            f"{path} is not an openai-whisper checkpoint of a published size. Download it again."
        ) from error
    if dimensions["n_mels"] == 128:
        size = "large-v3-turbo" if dimensions["n_text_layer"] == 4 else "large-v3"
    suffix = ".en" if dimensions["n_vocab"] == _ENGLISH_ONLY_VOCABULARY_SIZE else ""
    return f"openai/whisper-{size}{suffix}", tensors
