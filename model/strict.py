"""Make missing weights an error. ComfyUI only logs them, and then runs on uninitialised memory."""

from typing import Any

from torch import nn

from ..errors import Step1XError


def require_all_weights(module: nn.Module, what: str) -> None:
    def check(_: nn.Module, keys: Any) -> None:
        if keys.missing_keys:
            raise Step1XError(
                f"The {what} lacks {len(keys.missing_keys)} of its tensors, such as {keys.missing_keys[0]}. "
                "It is incomplete or another kind of model: download it again."
            )

    module.register_load_state_dict_post_hook(check)
