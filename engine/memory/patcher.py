"""Model patchers that give VRAM and pinned RAM first to the layers that run at every step.

ComfyUI's own patchers keep the largest layers in VRAM. On a small GPU, that would fill half of the VRAM with layers
that run only once per edit.
"""

from typing import Any

import comfy.model_patcher
import psutil

from .precomputed import runs_once
from .quantized_hooks import HooksQuantizedLayers, ListsOnlyWeights

_SPARE_RAM = 4 * 2**30


def _last_in_line(entries: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Give the layers that run once per edit the lowest priority for VRAM."""
    # An entry is (sort keys..., bytes, name, module, parameters). Both of ComfyUI's patchers rank an entry lowest if
    # its last sort key is 0.
    return [(*entry[:-5], 0, *entry[-4:]) if _can_wait(*entry[-3:-1]) else entry for entry in entries]


def _can_wait(name: str, module: Any) -> bool:
    return hasattr(module, "comfy_cast_weights") and runs_once(name.removeprefix("diffusion_model."))


class Step1XPatcher(HooksQuantizedLayers):
    def _load_list(self, *args: Any, **kwargs: Any) -> list[tuple[Any, ...]]:
        return _last_in_line(super()._load_list(*args, **kwargs))

    def pin_weight_to_device(self, key: str) -> None:
        """Pin only the weights that are used at every step, and only while there is RAM to spare.

        ComfyUI pins every offloaded weight, up to 90% of the RAM. Pinned weights copy to the GPU faster, but the
        operating system cannot page them out.
        """
        is_worth_it = not runs_once(key.removeprefix("diffusion_model."))
        if is_worth_it and psutil.virtual_memory().available > _SPARE_RAM:
            super().pin_weight_to_device(key)


class _FullBuffer:
    """Stands for ComfyUI's buffer of pinned RAM when it cannot grow. ComfyUI then sends a layer from where it lies."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def extend(self, *_: Any, **__: Any) -> None:
        raise RuntimeError("a layer that runs once for each edit is not pinned")


def _without_room(state: dict[str, Any]) -> dict[str, Any]:
    """A pool of pinned RAM is a tuple, from its buffer to the pins that a layer may take over from other layers."""
    pools = {name: each for name, each in state.items() if isinstance(each, tuple) and isinstance(each[-1], dict)}
    return state | {name: (_FullBuffer(pool[0]), *pool[1:-1], {}) for name, pool in pools.items()}


class Step1XDynamicPatcher(ListsOnlyWeights, comfy.model_patcher.ModelPatcherDynamic):
    def load(self, *args: Any, **kwargs: Any) -> None:
        """Leave the pinned RAM to the layers of every step. ComfyUI would pin every layer that it streams."""
        super().load(*args, **kwargs)
        if isinstance(state := getattr(self.model, "dynamic_pins", {}).get(self.load_device), dict):
            for name, module in self.model.named_modules():
                if _can_wait(name, module) and hasattr(module, "_pin_state"):
                    module._pin_state = _without_room(state)

    def _load_list(self, *args: Any, **kwargs: Any) -> list[tuple[Any, ...]]:
        return _last_in_line(super()._load_list(*args, **kwargs))

    def clone(self, *args: Any, **kwargs: Any) -> comfy.model_patcher.ModelPatcher:
        """Keep our layer priorities in a clone that does not use dynamic VRAM.

        TorchCompileModel and hooks ask for such a clone, and ComfyUI makes it a stock `ModelPatcher`.
        """
        clone = super().clone(*args, **kwargs)
        if type(clone) is comfy.model_patcher.ModelPatcher:
            # ComfyUI offers no way to choose the clone's class. Changing it is safe, as the subclass adds no state.
            clone.__class__ = Step1XPatcher
        return clone


def prioritised(stock: comfy.model_patcher.ModelPatcher) -> comfy.model_patcher.ModelPatcher:
    """Return our own patcher for the model in `stock`, which must be newly made: its patches are not copied."""
    kind = Step1XDynamicPatcher if stock.is_dynamic() else Step1XPatcher
    return kind(stock.model, stock.load_device, stock.offload_device)
