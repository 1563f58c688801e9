"""Choose the format to store the weights in, from the `precision` setting and this machine's hardware.

`products.py` then decides which format each layer is multiplied in.
"""

import sys
from dataclasses import dataclass, replace

import comfy.model_management
import comfy.utils
import torch

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ..checkpoint import is_scaled
from ..layouts import Recipe
from ..weights import Weights
from . import formats, fp8
from .formats import FORMATS, FP8, INT8, WeightFormat, format_in
from .machine import Machine
from .ram import ram_holds

DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}
_USED_AT_EACH_STEP = 0.7  # the share of the DiT's weights that every step uses
_WORKING_MEMORY = 3 * 2**30
_SLOW_TO_QUANTISE = 10**9  # parameters
_PUBLISHED_PARAMETERS = 12_400_000_000


@dataclass(frozen=True)
class Choice:
    quantise_to: WeightFormat | None = None
    """None leaves the weights as they are in the file."""
    notes: tuple[Notice, ...] = ()
    """Why `auto` chose this, and what would be faster."""
    warnings: tuple[Notice, ...] = ()


def choose_for_dit(precision: str, weights: Weights, name: str, machine: Machine) -> Choice:
    check_precision(precision, weights, name, machine)
    if precision != "auto":
        return _as_asked(precision, weights, name, machine)
    if (in_file := format_in(weights)) is not None:
        notes = [Notice("precision.keeps_format")]
        if in_file != INT8.name and INT8.name in machine.kernels:
            notes.append(Notice("precision.int8_file_is_faster"))
        return Choice(notes=tuple(notes))
    return _for_an_unquantised_dit(comfy.utils.calculate_parameters(weights), machine)


def choose_for_encoder(precision: str, weights: Weights, name: str, machine: Machine) -> Choice:
    check_precision(precision, weights, name, machine)
    if precision != "auto":
        return _as_asked(precision, weights, name, machine)
    return Choice(notes=(Notice("precision.keeps_encoder"),))


def _for_an_unquantised_dit(parameters: int, machine: Machine) -> Choice:
    if machine.card_bytes is None:
        return Choice(notes=(Notice("precision.on_a_cpu"),))
    if INT8.name in machine.kernels:
        target, reason = INT8, Notice("precision.chose_int8")
    elif _fits_in_16_bits(parameters, machine):
        return Choice(notes=(Notice("precision.fits_unquantised"),))
    elif machine.holds_fp8:
        target, reason = FP8, Notice("precision.chose_fp8")
    else:
        return Choice(notes=(Notice("precision.no_format_available"),))
    if not ram_holds(parameters, machine.ram_bytes):  # either format takes one byte for a weight
        # Weights that are quantised while loading must stay in RAM. Weights from a file can be paged out.
        return Choice(warnings=(Notice("precision.too_little_ram", format=target.name),))
    saving = Notice("precision.quantise_once", format=target.name)
    return Choice(target, (reason, saving) if parameters > _SLOW_TO_QUANTISE else (reason,))


def _as_asked(precision: str, weights: Weights, name: str, machine: Machine) -> Choice:
    target = FORMATS.get(precision)
    if target and is_scaled(weights) and (in_file := format_in(weights)) != target.name:
        return Choice(warnings=(Notice("precision.stays_quantised", name=name, stored=in_file, wanted=target.name),))
    if precision == "bf16" and not machine.has_bf16:
        return Choice(warnings=(Notice("precision.slow_bf16"),))
    return Choice(target)


def _fits_in_16_bits(parameters: int, machine: Machine) -> bool:
    return 2 * parameters * _USED_AT_EACH_STEP + _WORKING_MEMORY <= (machine.card_bytes or 0)


def format_to_download(precision: str, machine: Machine) -> str | None:
    """The format that the published model would be quantised to here, or None if it would stay as it is."""
    if precision != "auto":
        return precision if precision in FORMATS else None
    # A quantised file is memory-mapped, so the amount of RAM does not matter.
    target = _for_an_unquantised_dit(_PUBLISHED_PARAMETERS, replace(machine, ram_bytes=sys.maxsize)).quantise_to
    return target.name if target else None


def check_precision(precision: str, weights: Weights, name: str, machine: Machine) -> None:
    if not machine.holds_fp8 and (precision == "fp8" or any(t.dtype in fp8.FP8 for t in weights.values())):
        raise Step1XError(Notice("precision.no_fp8_for_file", name=name))


def assemble(weights: Weights, recipes: dict[str, Recipe], target: WeightFormat | None) -> Weights:
    """Build the model's tensors, removing the originals from `weights`. Unchanged tensors stay memory-mapped.

    `target` is the format to convert to.
    """
    if is_scaled(weights):
        return {key: recipe.make(weights.pop) for key, recipe in recipes.items()}
    progress = comfy.utils.ProgressBar(len(recipes)) if target else None
    assembled: Weights = {}
    for key, recipe in recipes.items():
        comfy.model_management.throw_exception_if_processing_interrupted()
        assembled |= formats.convert(key, recipe.make(weights.pop), target)
        if progress:
            progress.update(1)
    return assembled
