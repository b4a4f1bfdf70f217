"""The layers that Parakeet's and Granite's conformer blocks have in common."""

from torch import Tensor
from torch.nn import functional

from courtscribe.inference.weights import Weights


class FeedForward:
    def __init__(self, weights: Weights, name: str) -> None:
        self._norm = weights.build_layer_norm(f"norm_{name}")
        self._up_projection = weights.build_linear(f"{name}.linear1")
        self._down_projection = weights.build_linear(f"{name}.linear2")

    def __call__(self, hidden: Tensor) -> Tensor:
        return self._down_projection(self._up_projection(self._norm(hidden), "swish"))


class DepthwiseConvolution:
    """A depthwise convolution over time, with batch normalisation folded in, and then swish."""

    def __init__(self, weights: Weights, stride: int = 1) -> None:
        gain = (
            weights.get_tensor("norm.weight").float()
            / (weights.get_tensor("norm.running_var").float() + 1e-5).sqrt()
        )
        shift = weights.get_bias("depthwise_conv") - weights.get_tensor("norm.running_mean")
        kernel = weights.get_tensor("depthwise_conv.weight") * gain[:, None, None]
        self._kernel = weights.compute_type.to_device(kernel[:, :, None])
        self._bias = weights.compute_type.to_device(shift * gain + weights.get_tensor("norm.bias"))
        self._stride = stride

    def __call__(self, hidden: Tensor) -> Tensor:
        """(batch, frames, width) -> (batch, frames / stride, width)."""
        feature_map = functional.conv2d(
            hidden[:, None].permute(0, 3, 1, 2),
            self._kernel,
            self._bias,
            stride=(1, self._stride),
            padding=(0, self._kernel.shape[3] // 2),
            groups=len(self._kernel),
        )
        return functional.silu(feature_map[:, :, 0].mT)
