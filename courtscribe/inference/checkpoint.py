"""Reading a checkpoint one tensor at a time, and keeping its quantised weights on disk."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from courtscribe.errors import CourtscribeError
from courtscribe.inference.compute_type import MAX_QUANTISED_WEIGHT, QuantisedWeight
from courtscribe.runtime.files import write_atomically
from courtscribe.runtime.pretrained import get_cache_directory

_CACHE_VERSION = 1


class Checkpoint(Mapping[str, Tensor]):
    """A safetensors file. It is not memory-mapped, since mapped pages count as resident memory."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = safe_open(path, "pt", backend="pread")
        except SafetensorError as error:
            raise CourtscribeError(f"{path} is damaged. Copy or download it again.") from error
        self._names = set(self._file.keys())

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._names:
            raise KeyError(name)
        tensor: Tensor = self._file.get_tensor(name)
        return tensor

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class QuantisedWeightCache:
    """One file for each layer of the checkpoint at `path`. It can be deleted at any time."""

    def __init__(self, path: Path) -> None:
        status = path.stat()
        key = (path.resolve(), status.st_size, status.st_mtime_ns, MAX_QUANTISED_WEIGHT)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        self._directory = get_cache_directory() / f"int8-v{_CACHE_VERSION}" / digest

    def get_or_compute(self, name: str, quantise: Callable[[], QuantisedWeight]) -> QuantisedWeight:
        path = self._directory / f"{name}.safetensors"
        with suppress(OSError, SafetensorError):
            return QuantisedWeight(**load_file(path, backend="pread"))
        weight = quantise()
        # A read-only or full disk only costs the time to quantise again.
        with suppress(OSError, SafetensorError), write_atomically(path) as temporary_path:
            save_file(weight._asdict(), temporary_path)
        return weight
