"""Decide whether each quantised layer is multiplied in its own format, or dequantised to 16 or 32 bits first.

The code calls the first a narrow product, and the second a wide one. With wide products, quantising saves memory but no
time. Narrow products need GPU kernels for the format. fp8 also needs an input scale, or it clips activations at 448.
"""

from dataclasses import dataclass

import comfy.model_patcher
import comfy.utils
from torch import Tensor

from ..weights import Weights
from . import fp8
from .formats import format_called
from .layers import NOTE, WIDE_PRODUCTS, Note, encoded, notes_in
from .machine import Machine
from .precision import DTYPES

# On a CPU, PyTorch's int8 matrix multiplication can be a hundred times slower than float32. Models up to this size
# use it anyway, so that tests on a CPU see the same rounding error as on a GPU.
_SMALL_ENOUGH_FOR_A_CPU = 50_000_000  # parameters


@dataclass(frozen=True)
class Products:
    notes: dict[str, Note]
    """Each quantised layer's note, updated to say whether the layer is dequantised before it is multiplied."""
    narrow: bool
    """Whether any layer multiplies in its own format."""
    to_wrap: tuple[str, ...]
    """The layers that `widen` must wrap, because ComfyUI ignores their note's request to dequantise them."""

    def mark(self, weights: Weights) -> Weights:
        return weights | {layer + NOTE: encoded(note) for layer, note in self.notes.items()}

    def widen(self, patcher: comfy.model_patcher.ModelPatcher, prefix: str) -> None:
        """Force the layers in `to_wrap` to be dequantised, by giving each a weight wrapper that changes nothing.

        ComfyUI passes the dequantised weight to a wrapper, and multiplies by what the wrapper returns.
        """
        for layer in self.to_wrap:
            patcher.add_weight_wrapper(f"{prefix}{layer}.weight", _unchanged)


def plan_products(precision: str, weights: Weights, machine: Machine) -> Products:
    is_emulated = machine.card_bytes is None and comfy.utils.calculate_parameters(weights) <= _SMALL_ENOUGH_FOR_A_CPU
    notes, to_wrap, narrow = {}, [], False
    for layer, note in notes_in(weights).items():
        known, wide = format_called(note.get("format")), precision in DTYPES
        if known is None:  # not one of our formats, so ComfyUI decides
            wide = wide or bool(note.get(WIDE_PRODUCTS))
        elif known.needs_input_scale:
            is_calibrated = f"{layer}.input_scale" in weights
            is_allowed = not note.get(WIDE_PRODUCTS) or note.get(fp8.ON_REQUEST)
            wide = wide or not (known.name in machine.kernels and is_allowed and is_calibrated)
        else:
            wide = wide or bool(note.get(WIDE_PRODUCTS)) or not (known.name in machine.kernels or is_emulated)
            to_wrap += [layer] * wide
        notes[layer] = note | {WIDE_PRODUCTS: wide}
        narrow |= known is not None and not wide
    return Products(notes, narrow, tuple(to_wrap))


def _unchanged(weight: Tensor) -> Tensor:
    return weight
