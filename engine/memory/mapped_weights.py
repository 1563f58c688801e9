"""Load weights without copying them, so that they stay memory-mapped and the operating system can page them out."""

import comfy.memory_management
from torch import Tensor, nn


def is_ours_to_map() -> bool:
    """Whether this pack must keep the weights memory-mapped itself.

    With dynamic VRAM it must not: ComfyUI then maps the files read-only, and knows which models need a copy.
    """
    return not comfy.memory_management.aimdo_enabled


def in_own_dtypes(module: nn.Module, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Cast `weights` to the module's dtypes, for `load_state_dict(assign=True)`. Tensors that match are not copied."""
    for key, parameter in module.named_parameters():
        if key in weights:
            weights[key] = weights[key].to(parameter.device, parameter.dtype)
    return weights
