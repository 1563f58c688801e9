"""When a pass has to use Flux's own forward instead of our faster one, and telling the user what that costs."""

from functools import lru_cache
from typing import Any

from comfy.ldm.flux.layers import DoubleStreamBlock, SingleStreamBlock
from torch import Tensor, nn

from ..common.notices import Notice, sentences, warn
from .fused import is_wrapped
from .step import STEP_KEY

PATCHED = Notice("edit.blocks_patched")
CONTROLNET = Notice("edit.controlnet")
HOOKS = Notice("edit.hooks")
FAILED_PROOF = Notice("edit.failed_proof")
MIXED_BATCH = Notice("edit.mixed_batch")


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


def warn_of_cost(cause: Notice, advice: Notice | None = None) -> None:
    # The figures in this notice follow from "Savings that are always on" in docs/measurements.md.
    warn(sentences(Notice("edit.plain_pass", cause=cause), advice))


def report(cause: Notice, options: dict[str, Any], advice: Notice | None = None) -> None:
    """Our nodes show a repeated warning once. A stock sampler can only log it, so there it is given once for a run."""
    if STEP_KEY in options:
        warn_of_cost(cause, advice)
    else:
        _warn_once(cause, advice, options.get("sample_sigmas"))


@lru_cache(maxsize=1)
def _warn_once(cause: Notice, advice: Notice | None, run: Tensor | None) -> None:
    warn_of_cost(cause, advice)
