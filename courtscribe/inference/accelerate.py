"""Running a transformers text model in this machine's fastest compute type."""

from dataclasses import replace

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from courtscribe.inference.compute_type import ComputeType, choose_compute_type
from courtscribe.inference.memory import reuse_freed_memory

_OUTLIER_COUNT = 32
_CALIBRATION_TEXT = (
    "Q: Where were you on the morning of 14 March 2019?\nA: At home, I think. No, wait -- my "
    "sister had driven me to the station, and it was raining hard.\nJudge: Please speak up, Mr. "
    "Okafor. The jury can't hear you.\nQ: Look at page 27, the second paragraph. Is that your "
    "signature?\nA: Yes. We paid $4,300 for the repairs, although nobody ever explained why the "
    "software kept failing. The hotel was lovely, the food was cold, and the children hated it!"
)


def accelerate_model(model: nn.Module, tokenizer: Tokenizer) -> None:
    """Quantise the linear layers of `model`, or move it to the device. For inference only."""
    reuse_freed_memory()
    compute_type = choose_compute_type()
    if not compute_type.int8:
        model.to(compute_type.device)
        return
    layers = {
        name: module
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear | Conv1D)
    }
    inputs: dict[nn.Module, Tensor] = {}
    for layer in layers.values():
        layer.register_forward_pre_hook(
            lambda module, arguments: inputs.update({module: arguments[0]})
        )
    with torch.no_grad():
        model(torch.tensor([tokenizer.encode(_CALIBRATION_TEXT).ids]))
        for name, layer in layers.items():
            weight = layer.weight if isinstance(layer, nn.Linear) else layer.weight.T.contiguous()
            # Skip the first token, whose activations are atypical.
            activations = inputs[layer].flatten(0, -2)[1:]
            model.set_submodule(
                name, _QuantisedLinear(weight, layer.bias, activations, compute_type)
            )


class _QuantisedLinear(nn.Module):
    """An int8 linear layer that keeps outlier features in floating point.

    A few of a text model's features are so large that they would take the whole int8 range.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor | None, activations: Tensor, compute_type: ComputeType
    ):
        super().__init__()
        self._mean = activations.mean(0)
        deviation = activations.std(0)
        self._outlier_indices = (deviation * weight.std(0)).topk(_OUTLIER_COUNT).indices
        self._outlier_weight = weight[:, self._outlier_indices].T.contiguous()
        # Balance the dynamic range of the other features between inputs and weights.
        smoothing_scales = ((deviation + deviation.median()) / weight.abs().amax(0)).sqrt()
        self._input_scales = (1 / smoothing_scales).index_fill(0, self._outlier_indices, 0)
        inlier_weight = (weight * smoothing_scales).index_fill(1, self._outlier_indices, 0)
        bias = weight @ self._mean + (0 if bias is None else bias)
        self._int8_linear = replace(compute_type, dtype=torch.float32).build_linear(
            inlier_weight, bias
        )

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2) - self._mean
        outputs = self._int8_linear(rows * self._input_scales)
        return outputs.addmm_(rows[:, self._outlier_indices], self._outlier_weight).view(
            *inputs.shape[:-1], -1
        )
