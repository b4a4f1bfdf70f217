"""Disk cache of encoder outputs, so that repeated experiments run only the search."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from courtscribe.asr.engine import Engine
from courtscribe.diarization.embedding import EMBEDDER_NAME
from courtscribe.inference.compute_type import choose_compute_type
from courtscribe.runtime.files import write_atomically


def encode_with_cache(
    engine: Engine, cache_directory: Path, windows: Sequence[Tensor]
) -> list[Tensor]:
    """`cache_directory` can be decoded into testimony, so it is as confidential as the audio."""
    salt = f"{EMBEDDER_NAME}{engine.name} {choose_compute_type().name}".encode()
    digests = (hashlib.sha256(salt + window.numpy().tobytes()) for window in windows)
    paths = [cache_directory / f"{digest.hexdigest()}.safetensors" for digest in digests]
    if missing_indices := [index for index, path in enumerate(paths) if not path.exists()]:
        encoded = engine.encode([windows[index] for index in missing_indices])
        for index, frames in zip(missing_indices, encoded, strict=True):
            with write_atomically(paths[index]) as temporary_path:
                save_file({frames.device.type: frames.contiguous().clone()}, temporary_path)
    return [frames.to(device) for path in paths for device, frames in load_file(path).items()]
