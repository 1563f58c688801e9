"""ComfyUI's model patchers, told which layers are worth a place on the card.

They keep the largest layers there, which would fill half of a small card with layers that run once per edit.
"""

from typing import Any

import comfy.model_patcher

from .timeline import runs_once


def _last_in_line(entries: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    # An entry is (sort keys..., bytes, name, module, parameters). In both patchers a last key of 0 ranks lowest.
    return [(*entry[:-5], 0, *entry[-4:]) if _can_wait(*entry[-3:-1]) else entry for entry in entries]


def _can_wait(name: str, module: Any) -> bool:
    return hasattr(module, "comfy_cast_weights") and runs_once(name.removeprefix("diffusion_model."))


class Step1XPatcher(comfy.model_patcher.ModelPatcher):
    def _load_list(self, *args: Any, **kwargs: Any) -> list[tuple[Any, ...]]:
        return _last_in_line(super()._load_list(*args, **kwargs))


class Step1XDynamicPatcher(comfy.model_patcher.ModelPatcherDynamic):
    def _load_list(self, *args: Any, **kwargs: Any) -> list[tuple[Any, ...]]:
        return _last_in_line(super()._load_list(*args, **kwargs))


def prioritised(stock: comfy.model_patcher.ModelPatcher) -> comfy.model_patcher.ModelPatcher:
    """A patcher for the model that the newly made `stock` holds."""
    kind = Step1XDynamicPatcher if stock.is_dynamic() else Step1XPatcher
    return kind(stock.model, stock.load_device, stock.offload_device)
