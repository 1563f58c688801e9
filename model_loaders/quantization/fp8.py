"""Scaled fp8 in ComfyUI's format: which layers get it, and the tensors that stand for one. Needs no ComfyUI.

A layer is its weight in fp8, a float32 `weight_scale` to multiply by, and a `comfy_quant` note in JSON.
"""

import json
import re
from collections.abc import Sequence

import torch
from torch import Tensor

from ..errors import Step1XError

FP8 = {torch.float8_e4m3fn: "float8_e4m3fn", torch.float8_e5m2: "float8_e5m2"}
_WIDE_PRODUCTS = "full_precision_matrix_mult"
_LARGEST = 448.0
_ROWS = 1024  # converted at a time, so that no float32 copy of a whole layer is made

# Embedders, norms, biases, the connector, the last layer and the vision tower are small or sensitive, so are left.
_QUANTISED = re.compile(r"(double_blocks|single_blocks|model\.layers)\.\d+\..*\.weight")
# These run once for a whole edit, so fp8 products would buy no time for the precision they cost.
_STORAGE_ONLY = re.compile(r"(?!(double|single)_blocks)|.*(_mod|modulation)\.lin")


def stored_dtype(key: str, shape: Sequence[int], dtype: torch.dtype, quantise: bool) -> torch.dtype:
    """A layer that is already fp8 stays so. Other tensors cannot be computed with in fp8, and are widened."""
    is_layer = len(shape) == 2 and key.endswith(".weight") and not re.search("embed_tokens|lm_head", key)
    if dtype in FP8:
        return dtype if is_layer else torch.bfloat16
    return torch.float8_e4m3fn if quantise and is_layer and _QUANTISED.fullmatch(key) else dtype


def convert(key: str, tensor: Tensor, quantise: bool) -> dict[str, Tensor]:
    """The tensors to store for `key`. Without `quantise`, only what is already fp8 is touched."""
    dtype = stored_dtype(key, tensor.shape, tensor.dtype, quantise)
    if dtype not in FP8:
        return {key: tensor.to(dtype)}
    weight, scale = (tensor, torch.tensor(1.0, device="cpu")) if tensor.dtype == dtype else _scaled(key, tensor)
    layer = key.removesuffix(".weight")
    # Cards cannot multiply two e5m2 matrices.
    storage_only = bool(_STORAGE_ONLY.match(key)) or dtype == torch.float8_e5m2
    note = _note({"format": FP8[dtype], _WIDE_PRODUCTS: storage_only})
    return {key: weight, f"{layer}.weight_scale": scale, f"{layer}.comfy_quant": note}


def with_wide_products(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The same weights, marked to be widened before they are multiplied."""
    notes = {key: json.loads(bytes(note.tolist())) for key, note in weights.items() if key.endswith(".comfy_quant")}
    return weights | {key: _note(note | {_WIDE_PRODUCTS: True}) for key, note in notes.items()}


def _note(contents: dict[str, object]) -> Tensor:
    return torch.tensor(list(json.dumps(contents).encode()), dtype=torch.uint8, device="cpu")


def _scaled(key: str, tensor: Tensor) -> tuple[Tensor, Tensor]:
    weight = torch.empty_like(tensor, dtype=torch.float8_e4m3fn)
    if tensor.is_meta:
        return weight, torch.tensor(1.0, device="cpu")
    low, high = torch.aminmax(tensor)
    scale = torch.maximum(-low, high).float().clamp(min=1e-12) / _LARGEST
    if not scale.isfinite():
        raise Step1XError(f"{key} holds NaN or infinite values, so the file is damaged. Download it again.")
    for rows, source in zip(weight.split(_ROWS), tensor.split(_ROWS), strict=True):
        rows.copy_((source.float() / scale).clamp_(-_LARGEST, _LARGEST))
    return weight, scale
