"""The scaled fp8 format, with one scale for each layer. This module does not import ComfyUI."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from .layers import ROWS_AT_A_TIME, WIDE_PRODUCTS, check_scale, is_worth_quantising, layer_tensors

FP8 = {torch.float8_e4m3fn: "float8_e4m3fn", torch.float8_e5m2: "float8_e5m2"}
ON_REQUEST = "step1x_products_on_request"
"""A key in a layer's note: the layer is dequantised by default, but may be multiplied in fp8 if it has an input scale.

Multiplying in fp8 clips activations at 448 unless there is an input scale, and finding one needs calibration. Our files
therefore ask for every layer to be dequantised, which makes a stock loader as safe as ours.
"""
_LARGEST = 448.0
# These layers run only once per edit, so multiplying them in fp8 would lose accuracy and save no time.
_STORAGE_ONLY = re.compile(r"(?!(double|single)_blocks)|.*(_mod|modulation)\.lin")


def stored_dtype(key: str, shape: Sequence[int], dtype: torch.dtype, quantise: bool) -> torch.dtype:
    """Return the dtype to store a tensor in. A linear layer that is already fp8 stays fp8.

    Any other fp8 tensor becomes bf16, because only linear layers can compute with fp8 weights.
    """
    is_layer = len(shape) == 2 and key.endswith(".weight") and not re.search("embed_tokens|lm_head", key)
    if dtype in FP8:
        return dtype if is_layer else torch.bfloat16
    return torch.float8_e4m3fn if quantise and is_worth_quantising(key, shape) else dtype


def convert(key: str, tensor: Tensor, quantise: bool = True) -> dict[str, Tensor]:
    """Return the tensors to store for `key`. If `quantise` is False, only tensors that are already fp8 change."""
    dtype = stored_dtype(key, tensor.shape, tensor.dtype, quantise)
    if dtype not in FP8:
        return {key: tensor.to(dtype)}
    weight, scale = (tensor, torch.tensor(1.0, device="cpu")) if tensor.dtype == dtype else _scaled(key, tensor)
    # GPUs cannot multiply two e5m2 matrices.
    storage_only = bool(_STORAGE_ONLY.match(key)) or dtype == torch.float8_e5m2
    return layer_tensors(key, weight, scale, {"format": FP8[dtype], WIDE_PRODUCTS: True, ON_REQUEST: not storage_only})


def _scaled(key: str, tensor: Tensor) -> tuple[Tensor, Tensor]:
    weight = torch.empty_like(tensor, dtype=torch.float8_e4m3fn)
    if tensor.is_meta:
        return weight, torch.tensor(1.0, device="cpu")
    low, high = torch.aminmax(tensor)
    scale = torch.maximum(-low, high).float().clamp(min=1e-12) / _LARGEST
    check_scale(key, scale)
    for rows, source in zip(weight.split(ROWS_AT_A_TIME), tensor.split(ROWS_AT_A_TIME), strict=True):
        rows.copy_((source.float() / scale).clamp_(-_LARGEST, _LARGEST))
    return weight, scale
