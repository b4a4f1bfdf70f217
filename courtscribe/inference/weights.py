"""Building layers from a checkpoint's tensors, in the chosen compute type."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from courtscribe.errors import CourtscribeError
from courtscribe.inference.checkpoint import Checkpoint, QuantisedWeightCache
from courtscribe.inference.compute_type import ComputeType, Linear, quantise_weight
from courtscribe.inference.memory import reuse_freed_memory


@dataclass(frozen=True)
class Weights:
    source: Path
    tensors: Mapping[str, Tensor]
    compute_type: ComputeType
    prefix: str = ""
    cache: QuantisedWeightCache | None = None

    @classmethod
    def load(cls, path: Path, compute_type: ComputeType) -> "Weights":
        reuse_freed_memory()
        return cls(path, Checkpoint(path), compute_type, cache=QuantisedWeightCache(path))

    def __truediv__(self, name: str | int) -> "Weights":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def with_compute_type(self, compute_type: ComputeType) -> "Weights":
        return replace(self, compute_type=compute_type)

    def get_tensor(self, name: str) -> Tensor:
        if self.prefix + name not in self.tensors:
            raise CourtscribeError(
                f"{self.source} has no tensor {self.prefix}{name}. "
                "Pass a model with the architecture that this engine expects."
            )
        return self.tensors[self.prefix + name]

    def get_on_device(self, name: str) -> Tensor:
        return self.compute_type.to_device(self.get_tensor(name))

    def get_bias(self, layer: str) -> Tensor:
        """The layer's bias, or zeros where it has none."""
        if self._has_bias(layer):
            return self.get_tensor(f"{layer}.bias").float()
        return torch.zeros(len(self.get_tensor(f"{layer}.weight")))

    def build_linear(self, *layers: str) -> Linear:
        """Fuse `layers`, which share an input, into one linear layer with concatenated outputs."""
        has_bias = any(map(self._has_bias, layers))
        bias = torch.cat([self.get_bias(layer) for layer in layers]) if has_bias else None

        def read_weight() -> Tensor:
            return torch.cat([self.get_tensor(f"{layer}.weight").flatten(1) for layer in layers])

        if not (self.compute_type.int8 and self.cache):
            return self.compute_type.build_linear(read_weight(), bias)
        name = self.prefix + "+".join(layers)
        weight = self.cache.get_or_compute(name, lambda: quantise_weight(read_weight()))
        return self.compute_type.build_quantised_linear(weight, bias)

    def build_layer_norm(self, layer: str) -> Callable[[Tensor], Tensor]:
        weight, bias = self.get_on_device(f"{layer}.weight"), self.get_on_device(f"{layer}.bias")
        return lambda inputs: functional.layer_norm(inputs, weight.shape, weight, bias)

    def _has_bias(self, layer: str) -> bool:
        return f"{self.prefix}{layer}.bias" in self.tensors
