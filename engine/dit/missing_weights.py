"""Make missing weights an error. ComfyUI only logs them, and then runs on uninitialised memory."""

from typing import Any

from torch import nn

from ..common.errors import Step1XError
from ..common.notices import Notice


def require_all_weights(module: nn.Module, what: Notice) -> None:
    def check(module: nn.Module, keys: Any) -> None:
        # Quantised layers do not report a missing weight; they are left without one.
        layers = ((name, layer) for name, layer in module.named_modules() if hasattr(layer, "in_features"))
        missing = [*keys.missing_keys, *(f"{name}.weight" for name, layer in layers if layer.weight is None)]
        if missing:
            raise Step1XError(Notice("edit.missing_tensors", what=what, count=len(missing), example=missing[0]))

    module.register_load_state_dict_post_hook(check)
