"""Voice embeddings, as a linear projection of the early layers of Granite's encoder.

`benchmarks/fit_voice_projection.py` fits the projection, on synthetic speech only.
"""

from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from courtscribe.diarization.words import DraftSegment

EMBEDDER_NAME = "granite-lda-1"
"""Stored with embeddings. Change it whenever the projection is fitted again."""
EARLY_LAYER_COUNT = 4
PROJECTION_PATH = Path(__file__).with_name("projection.safetensors")


class VoiceEmbedder(Protocol):
    def embed_frames(self, draft: DraftSegment) -> NDArray[np.floating]:
        """(80 ms frames, dimensions). The mean over any frames must be their voice's embedding,
        scaled so that a squared distance over 1 between two long stretches means two people."""


class GraniteEmbedder:
    def embed_frames(self, draft: DraftSegment) -> NDArray[np.floating]:
        return draft.features


def project_features(early_layers: NDArray[Any]) -> NDArray[np.float16]:
    """(frames, `EARLY_LAYER_COUNT`, width) -> (frames, dimensions)."""
    weight, bias = _load_projection()
    return np.asarray(select_layers(early_layers) @ weight + bias, np.float16)


def select_layers(early_layers: NDArray[Any]) -> NDArray[np.float32]:
    """The first layer is left out: with it, the tuning recordings' speakers were less distinct."""
    return np.concatenate(early_layers.swapaxes(0, 1)[1:], 1, dtype=np.float32)


@cache
def _load_projection() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    arrays = load_file(PROJECTION_PATH)
    return arrays["weight"].astype(np.float32), arrays["bias"]
