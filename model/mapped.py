"""Load weights without copying them, so that they stay mapped to their file and the system can page them."""

from torch import Tensor, nn


def in_own_dtypes(module: nn.Module, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """`weights`, ready for `load_state_dict(assign=True)`. Only a tensor whose dtype differs is copied."""
    for key, parameter in module.named_parameters():
        if key in weights:
            weights[key] = weights[key].to(parameter.device, parameter.dtype)
    return weights
