"""Attention over a whole window."""

import torch
from torch import Tensor
from torch.nn import functional

from courtscribe.inference.compute_type import HAS_VNNI


def compute_attention(
    queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None
) -> Tensor:
    """(batch, heads, frames, head width) each -> (batch, frames, width)."""
    if not (queries.is_cpu and HAS_VNNI):
        # Cloned, because GPU kernels need the rows of `bias` aligned.
        mask = bias if bias is None or bias.is_cpu else bias.clone()
        fused: Tensor = functional.scaled_dot_product_attention(queries, keys, values, mask)
        return fused.transpose(1, 2).flatten(2)
    # One head's scores fit the processor's cache, and with AVX-512 oneDNN's products are about
    # twice as fast as those in torch's fused kernel.
    batch_size, head_count, frame_count, head_width = queries.shape
    queries = (queries * head_width**-0.5).contiguous()
    keys, values = keys.contiguous(), values.mT.contiguous()
    output = queries.new_empty(batch_size, frame_count, head_count, head_width)
    for batch_index in range(batch_size):
        for head in range(head_count):
            scores = _multiply_transposed(queries[batch_index, head], keys[batch_index, head])
            if bias is not None:
                scores += bias[batch_index, head]
            output[batch_index, :, head] = _multiply_transposed(
                scores.softmax(1), values[batch_index, head]
            )
    return torch.flatten(output, 2)


def compute_position_scores(queries: Tensor, position_keys: Tensor) -> Tensor:
    """(batch, heads, frames, frames): each query's product with its distance to each key.

    `position_keys` is (..., distances, head width), from the greatest distance to its negative.
    """
    length, centre = queries.shape[2], position_keys.shape[-2] // 2
    by_distance = queries @ position_keys[..., centre - length + 1 : centre + length, :].mT
    # Row i of the view starts at the column for distance i, so no copy is needed.
    strides = by_distance.stride()
    return by_distance.as_strided(
        (*queries.shape[:3], length), (*strides[:2], strides[2] - 1, 1), length - 1
    )


def _multiply_transposed(left: Tensor, right: Tensor) -> Tensor:
    """`left` times the transpose of `right`."""
    product: Tensor = torch.ops.mkldnn._linear_pointwise.default(left, right, None, "none", [], "")
    return product
