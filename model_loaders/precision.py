"""What a `precision` setting means on this machine."""

import logging
from dataclasses import dataclass

import comfy.model_management
import psutil
import torch

from ..errors import Step1XError
from ..settings import PRECISIONS
from . import fp8
from .checkpoint import is_scaled
from .layouts import Recipe
from .weights import Weights

_DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}
_USED_AT_EACH_STEP = 0.7  # of the DiT's weights
_WORKING_MEMORY = 3 * 2**30
_OTHER_RAM = 12 * 2**30  # for the system, ComfyUI and as much of the encoder as will fit


@dataclass(frozen=True)
class Machine:
    card_bytes: int | None
    """None if the model runs on the CPU."""
    ram_bytes: int
    holds_fp8: bool

    @classmethod
    def here(cls, device: torch.device) -> "Machine":
        card = None if device.type == "cpu" else comfy.model_management.get_total_memory(device)
        return cls(
            card, psutil.virtual_memory().total, comfy.model_management.supports_cast(device, torch.float8_e4m3fn)
        )


def dit_wants_fp8(parameters: int, machine: Machine) -> bool:
    """What `auto` does with a 16-bit DiT."""
    if machine.card_bytes is None or not machine.holds_fp8:
        return False
    if 2 * parameters * _USED_AT_EACH_STEP + _WORKING_MEMORY <= machine.card_bytes:
        return False
    if parameters + _OTHER_RAM <= machine.ram_bytes:
        return True
    # Quantised here, the weights would have to be held in RAM. From a file, the system can page them.
    logging.warning(
        "Step1X-Edit: the model fits neither the card nor, quantised, the RAM, so it will be read from disk at each "
        "step. `step1x quantize` makes a file of half the size, so there is less to read."
    )
    return False


def check_precision(precision: str, weights: Weights, name: str, machine: Machine) -> None:
    if precision not in PRECISIONS:
        raise Step1XError(f"There is no precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
    if not machine.holds_fp8 and (precision == "fp8" or any(t.dtype in fp8.FP8 for t in weights.values())):
        raise Step1XError(
            f"This device has no fp8 type, so {name} cannot be used in fp8. "
            "Use the bf16 file with precision auto, or a GGUF file through ComfyUI-GGUF."
        )


def dtype_for(precision: str) -> torch.dtype | None:
    return _DTYPES.get(precision)


def assemble(weights: Weights, recipes: dict[str, Recipe], quantise: bool) -> Weights:
    """Make the model's tensors, emptying `weights`. Those that need no change stay mapped to their file."""
    if is_scaled(weights):
        return {key: recipe.make(weights.pop) for key, recipe in recipes.items()}
    assembled: Weights = {}
    for key, recipe in recipes.items():
        comfy.model_management.throw_exception_if_processing_interrupted()
        assembled |= fp8.convert(key, recipe.make(weights.pop), quantise)
    return assembled
