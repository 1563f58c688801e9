"""Make missing weights an error. ComfyUI only logs them, and then runs on uninitialised memory."""

from typing import Any

from torch import nn

from ..common.errors import Step1XError


def require_all_weights(module: nn.Module, what: str) -> None:
    def check(module: nn.Module, keys: Any) -> None:
        # Quantised layers do not report a missing weight; they are left without one.
        layers = ((name, layer) for name, layer in module.named_modules() if hasattr(layer, "in_features"))
        missing = [*keys.missing_keys, *(f"{name}.weight" for name, layer in layers if layer.weight is None)]
        if missing:
            raise Step1XError(
                f"The {what} lacks {len(missing)} of its tensors, such as {missing[0]}. "
                "It is incomplete or another kind of model: download it again."
            )

    module.register_load_state_dict_post_hook(check)
