"""Load weights without copying them, so that they stay mapped to their file and the system can page them."""

import comfy.memory_management
from torch import Tensor, nn


def is_ours_to_map() -> bool:
    """With dynamic VRAM, ComfyUI maps files itself, read-only, and knows which models then need a copy."""
    return not comfy.memory_management.aimdo_enabled


def in_own_dtypes(module: nn.Module, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """`weights`, ready for `load_state_dict(assign=True)`. Only a tensor whose dtype differs is copied."""
    for key, parameter in module.named_parameters():
        if key in weights:
            weights[key] = weights[key].to(parameter.device, parameter.dtype)
    return weights
