"""Compares our fast pass with Flux's plain one on a small input, the first time that a model runs on a setup.

The fast pass relies on comfy-kitchen's kernels and on the insides of ComfyUI's blocks, and either may be broken or
have changed on a user's machine. Then the plain pass runs instead.
"""

import logging
import math
import re
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import comfy.model_management
import comfyui_version
import torch
from comfy.ldm.modules import attention
from torch import Tensor

from ..common.errors import first_line
from ..common.notices import Notice
from ..common.version import VERSION
from .verdicts import Verdict, Verdicts

Run = Callable[[Tensor, Tensor, bool], Tensor]
"""Takes a latent, a reference and whether to use the fast pass, and returns the model's output."""

_SIDE = 32  # of the latent; enough tokens for the kernels that a real edit takes
_CLOSE = 0.03  # a relative error that needs no explanation
_NUDGE, _TIMES_ROUNDING = 2**-7, 4  # the first is the step between two numbers in bf16
_verdicts: Verdicts | None = None


def keep_verdicts_in(folder: Path | None) -> None:
    """Nothing is checked until this is called, so that a script which counts the model's calls sees only its own."""
    global _verdicts
    _verdicts = Verdicts(folder) if folder else None


@torch.compiler.disable
def objection(dit: Any, like: Tensor, run: Run) -> Notice | None:
    """Returns a bug report if the fast pass must not be used. `like` has the real latents' channels and dtype."""
    if _verdicts is None:
        return None
    setup = _setup_of(dit, like)
    if (verdict := _verdicts.find(setup)) is None:
        is_decided, fault = _compared(run, like)
        _verdicts.keep(verdict := Verdict(setup=setup, fault=fault), is_lasting=is_decided)
    if verdict.fault is None:
        return None
    report = "; ".join([verdict.fault, *(f"{name} {value}" for name, value in setup.items())])
    return Notice("edit.report_proof", report=report, file=_verdicts.file_for(setup).name)


def _compared(run: Run, like: Tensor) -> tuple[bool, str | None]:
    """Returns whether the comparison could be made, and the fault that it found."""
    noise = torch.randn(4, 1, like.shape[1], _SIDE, _SIDE, generator=torch.Generator().manual_seed(0))
    inputs, nudged = noise[:2].to(like), (noise[:2] * (1 + _NUDGE * noise[2:])).to(like)
    try:
        wanted = run(inputs[0], inputs[1], False).float()
    except Exception as error:
        if _is_out_of_memory(error):
            raise
        logging.warning("Step1X-Edit: the fast pass is not checked, because Flux's plain pass failed: %r", error)
        return False, None
    if not wanted.isfinite().all():  # the weights or the dtype are at fault, which sampling reports
        return False, None

    def error_of(output: Tensor) -> float:
        return float((output.float() - wanted).norm() / wanted.norm().clamp(min=1e-12))

    try:
        difference = error_of(run(inputs[0], inputs[1], True))
    except Exception as error:
        if _is_out_of_memory(error):
            raise
        logging.exception("Step1X-Edit: the fast pass failed its check.")
        return True, f"the fast pass raised {type(error).__name__}: {first_line(error)[:200]}"
    if difference <= _CLOSE:
        return True, None
    # A deep model in 16 or 8 bits amplifies rounding. How much shows in what the plain pass makes of a slight nudge.
    rounding = error_of(run(nudged[0], nudged[1], False))
    if math.isfinite(difference) and not difference > _TIMES_ROUNDING * rounding:
        return True, None
    return True, f"the fast pass is off by {difference:.1%}, where rounding explains {rounding:.1%}"


def _is_out_of_memory(error: Exception) -> bool:
    """That says nothing about the pass. cuBLAS and a CPU report it as an ordinary error."""
    is_ordinary = re.search("alloc|out of memory|not enough memory", str(error), re.IGNORECASE)
    return bool(is_ordinary or isinstance(error, MemoryError) or comfy.model_management.is_oom(error))


def _setup_of(dit: Any, like: Tensor) -> dict[str, str]:
    layer = dit.single_blocks[0].linear1
    stored = getattr(layer, "quant_format", None) or f"{type(layer.weight).__name__} {layer.weight.dtype}"
    return _versions() | {
        "device": _name_of(like.device),
        "model": f"{dit.release.name}, {dit.hidden_size} wide",
        "weights": stored,
        "dtype": str(like.dtype),
        "attention": getattr(attention.optimized_attention, "__name__", "another pack's"),
    }


@cache
def _name_of(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


@cache
def _versions() -> dict[str, str]:
    others = {"comfy-kitchen": metadata.version("comfy-kitchen"), "torch": str(torch.__version__)}
    return {"Step1X-Edit": VERSION, "ComfyUI": comfyui_version.__version__} | others
