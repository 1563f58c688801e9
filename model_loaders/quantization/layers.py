"""How ComfyUI stores a quantised layer, in any format. This module does not import ComfyUI.

A layer has three tensors: the quantised `weight`, a `weight_scale`, and `comfy_quant`. The last is JSON that names the
format and its options, and this package calls it the layer's note.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice

Note = dict[str, Any]

NOTE = ".comfy_quant"
WIDE_PRODUCTS = "full_precision_matrix_mult"
"""A key in a layer's note: dequantise the weights to 16 or 32 bits before multiplying by them."""
ROWS_AT_A_TIME = 1024
"""Layers are quantised this many rows at a time, to avoid making a float32 copy of a whole layer."""

# Embedders, norms, biases, the connector, the last layer and the vision tower are not quantised, because they are small
# or sensitive to rounding.
_WORTH_QUANTISING = re.compile(r"(double_blocks|single_blocks|model\.layers)\.\d+\..*\.weight")


def is_worth_quantising(key: str, shape: Sequence[int]) -> bool:
    return len(shape) == 2 and bool(_WORTH_QUANTISING.fullmatch(key))


def layer_tensors(key: str, weight: Tensor, scale: Tensor, note: Note) -> dict[str, Tensor]:
    """Return a quantised layer's three tensors by name. `key` is the name of its weight."""
    layer = key.removesuffix(".weight")
    return {key: weight, f"{layer}.weight_scale": scale, layer + NOTE: encoded(note)}


def notes_in(weights: Mapping[str, Tensor]) -> dict[str, Note]:
    """Each quantised layer's note, by the layer's name."""
    try:
        return {
            key.removesuffix(NOTE): dict(json.loads(bytes(tensor.tolist())))
            for key, tensor in weights.items()
            if key.endswith(NOTE)
        }
    except (ValueError, TypeError):
        raise Step1XError(Notice("precision.damaged_notes")) from None


def check_scale(key: str, scale: Tensor) -> None:
    if not scale.isfinite().all():
        raise Step1XError(Notice("precision.not_finite", tensor=key))


def encoded(note: Note) -> Tensor:
    return torch.tensor(list(json.dumps(note).encode()), dtype=torch.uint8, device="cpu")
