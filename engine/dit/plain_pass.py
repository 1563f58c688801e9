"""When a pass has to use Flux's own forward instead of our faster one, and telling the user what that costs."""

import logging
from functools import lru_cache
from typing import Any

from comfy.ldm.flux.layers import DoubleStreamBlock, SingleStreamBlock
from torch import Tensor, nn

from ..sampling.denoiser import STEP_KEY
from .fused import is_wrapped

PATCHED = "Another node has patched the model's blocks"
CONTROLNET = "A ControlNet is applied"
HOOKS = "Hooks change the model during the run"
MIXED_BATCH = "Another node has changed the batch or its noise levels"


def has_block_patches(options: dict[str, Any]) -> bool:
    """`options` are ComfyUI's transformer options. An attention override is no such patch: our pass calls it too."""
    return any(options.get("patches", {}).values()) or any(options.get("patches_replace", {}).values())


def is_patched(dit: Any, options: dict[str, Any]) -> bool:
    """Whether another pack has changed the blocks in a way that only Flux's forward applies."""
    if has_block_patches(options) or "forward_orig" in vars(dit):
        return True
    blocks: list[nn.Module] = [*dit.double_blocks, *dit.single_blocks]
    foreign = any(type(block) not in (DoubleStreamBlock, SingleStreamBlock) for block in blocks)
    return foreign or any(map(is_wrapped, (*blocks, dit.final_layer)))


def cost_warning(cause: str) -> str:
    # The figures are those of "Exact savings" in docs/performance.md.
    return (
        f"{cause}, so Flux's plain forward pass runs instead of Step1X-Edit's faster one. Each step does up to 16% "
        "more work and uses 44% more weights, which slows it much further if the model does not fit in VRAM."
    )


def report(cause: str, options: dict[str, Any]) -> None:
    """To our sampler, which shows it once. A stock sampler can show nothing, so there it is logged once for a run."""
    if STEP_KEY in options:
        options[STEP_KEY].warn(cost_warning(cause))
    else:
        _log_once(cause, options.get("sample_sigmas"))


@lru_cache(maxsize=1)
def _log_once(cause: str, run: Tensor | None) -> None:
    logging.warning("Step1X-Edit: %s", cost_warning(cause))
