"""The int8 format with ConvRot, with one scale for each row. This module imports comfy-kitchen, but not ComfyUI.

ConvRot rotates each group of input channels before rounding, in the weights and at run time in the activations.
That spreads an outlier over its group, so the scale need not be stretched to cover it.
"""

import torch
from comfy_kitchen.tensor import TensorWiseINT8Layout
from torch import Tensor

from . import fp8
from .layers import ROWS_AT_A_TIME, check_scale, is_worth_quantising, layer_tensors

COMFY_FORMAT = "int8_tensorwise"
# A group's size must be a power of four. Every layer of the real models can use 256, which is the only size that has a
# fused CUDA kernel.
_GROUP_SIZES = (256, 64, 16)


def convert(key: str, tensor: Tensor) -> dict[str, Tensor]:
    fitting = (size for size in _GROUP_SIZES if tensor.shape[1] % size == 0)
    if not is_worth_quantising(key, tensor.shape) or (group := next(fitting, None)) is None:
        return fp8.convert(key, tensor, quantise=False)
    weight = torch.empty_like(tensor, dtype=torch.int8)
    scale = tensor.new_empty(len(tensor), 1, dtype=torch.float32)
    if not tensor.is_meta:
        for start in range(0, len(tensor), ROWS_AT_A_TIME):
            rows = slice(start, start + ROWS_AT_A_TIME)
            # Use float32, because rotating and dividing in bf16 would add an error nearly as large as int8's own.
            weight[rows], found = TensorWiseINT8Layout.quantize(
                tensor[rows].float(), per_channel=True, convrot=True, convrot_groupsize=group
            )
            scale[rows] = found.scale
        check_scale(key, scale)
    return layer_tensors(key, weight, scale, {"format": COMFY_FORMAT, "convrot": True, "convrot_groupsize": group})
