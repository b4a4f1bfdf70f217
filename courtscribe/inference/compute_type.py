"""Compute types (device and precision), each behind the same `Linear` interface."""

import os
import platform
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from courtscribe.errors import CourtscribeError

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
HAS_VNNI = torch.cpu._is_vnni_supported()
HAS_BF16 = torch.cpu._is_avx512_bf16_supported()
# Without VNNI the processor adds pairs of products in 16 bits, which 8-bit weights overflow.
MAX_QUANTISED_WEIGHT = 127 if HAS_VNNI else 63

Activation = Literal["none", "swish", "gelu"]


class Linear(Protocol):
    def __call__(self, inputs: Tensor, activation: Activation = "none") -> Tensor: ...


class QuantisedWeight(NamedTuple):
    values: Tensor
    scales: Tensor
    """One for each output."""


def quantise_weight(weight: Tensor) -> QuantisedWeight:
    weight = weight.float()
    scales = _compute_row_absmax(weight) / MAX_QUANTISED_WEIGHT
    return QuantisedWeight((weight / scales).round_().to(torch.int8), scales[:, 0].contiguous())


@dataclass(frozen=True)
class ComputeType:
    name: str
    device: str
    dtype: torch.dtype
    """The dtype of activations, and of weights that are not quantised."""
    int8: bool = False
    half_weights: bool = False

    def to_device(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype, copy=True)

    def build_linear(self, weight: Tensor, bias: Tensor | None = None) -> Linear:
        if self.half_weights:
            return _HalfLinear(weight, bias)
        if self.int8:
            return self.build_quantised_linear(quantise_weight(weight), bias)
        return _FloatLinear(self.to_device(weight), None if bias is None else self.to_device(bias))

    def build_quantised_linear(self, weight: QuantisedWeight, bias: Tensor | None) -> Linear:
        return _Int8Linear(weight, None if bias is None else self.to_device(bias))

    def to_stepwise(self) -> "ComputeType":
        """The compute type for decoding steps, which have few rows.

        Without VNNI the int8 kernel repacks its weights on each call, so fp16 weights are used.
        """
        return (
            replace(self, int8=False, half_weights=True)
            if self.name == "int8" and not HAS_VNNI
            else self
        )

    def to_cpu(self) -> "ComputeType":
        return self if self.device == "cpu" else _choose_cpu_compute_type()

    @property
    def batch_size(self) -> int:
        """Windows per encoder call. One 30 s window already saturates a CPU."""
        if self.device == "cpu":
            return 1
        bytes_per_window = 2**29
        return max(1, min(32, torch.cuda.mem_get_info()[0] // (2 * bytes_per_window)))


COMPUTE_TYPES = {
    compute_type.name: compute_type
    for compute_type in (
        ComputeType("cuda-fp16", "cuda", torch.float16),
        ComputeType("int8-bf16", "cpu", torch.bfloat16, int8=True),
        ComputeType("int8", "cpu", torch.float32, int8=True),
        ComputeType("bf16", "cpu", torch.bfloat16),
        ComputeType("fp32", "cpu", torch.float32),
    )
}


def choose_compute_type() -> ComputeType:
    """The fastest compute type on this machine, unless COURTSCRIBE_ARITHMETIC names another."""
    if name := os.environ.get("COURTSCRIBE_ARITHMETIC"):
        if name not in COMPUTE_TYPES:
            raise CourtscribeError(
                f"COURTSCRIBE_ARITHMETIC is {name!r}. Set it to one of {', '.join(COMPUTE_TYPES)}."
            )
        return COMPUTE_TYPES[name]
    return COMPUTE_TYPES["cuda-fp16"] if torch.cuda.is_available() else _choose_cpu_compute_type()


def _choose_cpu_compute_type() -> ComputeType:
    if IS_X86:
        return COMPUTE_TYPES["int8-bf16" if HAS_BF16 else "int8"]
    return COMPUTE_TYPES["fp32"]


def _apply_activation(outputs: Tensor, activation: Activation) -> Tensor:
    if activation == "swish":
        return functional.silu(outputs, inplace=True)
    return functional.gelu(outputs) if activation == "gelu" else outputs


@dataclass(frozen=True)
class _FloatLinear:
    weight: Tensor
    bias: Tensor | None

    def __call__(self, inputs: Tensor, activation: Activation = "none") -> Tensor:
        return _apply_activation(functional.linear(inputs, self.weight, self.bias), activation)


class _HalfLinear:
    """fp16 weights with fp32 accumulation."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._packed_weight = torch.ops.quantized.linear_prepack_fp16(weight.float(), bias)

    def __call__(self, inputs: Tensor, activation: Activation = "none") -> Tensor:
        return _apply_activation(
            torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed_weight), activation
        )


class _Int8Linear:
    """Scales weights per output and inputs per frame, so a loud frame costs others no precision."""

    def __init__(self, weight: QuantisedWeight, bias: Tensor | None) -> None:
        values, self._scales = weight
        self._packed_weight = torch.ops.onednn.qlinear_prepack(values, [512, values.shape[1]])
        self._zero_points = torch.zeros(len(values), dtype=torch.int64)
        self._bias = bias

    def __call__(self, inputs: Tensor, activation: Activation = "none") -> Tensor:
        input_scales = _compute_row_absmax(inputs) / 126
        unsigned = (inputs / input_scales).round_().add_(128).to(torch.uint8)
        # Without bf16 instructions, a bf16 output selects a kernel that is far slower.
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, 128, self._packed_weight, self._scales, self._zero_points,
            None, 1.0, 0, inputs.dtype if HAS_BF16 else torch.float32, "none", [], "",
        )  # fmt: skip
        outputs = outputs.to(inputs.dtype)
        if self._bias is None:
            outputs.mul_(input_scales)
        else:
            torch.addcmul(self._bias, outputs, input_scales, out=outputs)
        return _apply_activation(outputs, activation)


def _compute_row_absmax(matrix: Tensor) -> Tensor:
    return matrix.abs().amax(-1, keepdim=True).clamp_(min=1e-8)
