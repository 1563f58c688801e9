"""Make LoRA hooks and model merging work on a quantised model, which precision `auto` may load in place of 16 bits.

ComfyUI's patcher fails at both. It mistakes a quantised layer's scale and `comfy_quant` note for weights, and it writes
a hook's result over the weight in place. Here, a hook is applied to the dequantised weight each time the layer runs.
"""

from dataclasses import dataclass
from typing import Any

import comfy.lora
import comfy.model_patcher
import comfy.utils
from torch import Tensor

_NOT_WEIGHTS = (".weight_scale", ".weight_scale_2", ".comfy_quant")


@dataclass(frozen=True, eq=False)
class _Hooked:
    key: str
    patches: list[Any]
    originals: dict[str, Any]

    def __call__(self, weight: Tensor) -> Tensor:
        return comfy.lora.calculate_weight(self.patches, weight, self.key, original_weights=self.originals)


class ListsOnlyWeights(comfy.model_patcher.ModelPatcher):
    def model_state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        stored = super().model_state_dict(*args, **kwargs)
        return {key: tensor for key, tensor in stored.items() if not key.endswith(_NOT_WEIGHTS)}


class HooksQuantizedLayers(ListsOnlyWeights):
    def get_combined_hook_patches(self, hooks: Any) -> dict[str, list[Any]]:
        """Return only the patches that ComfyUI can apply. `patch_hooks` applies those for quantised layers."""
        return {
            key: each for key, each in super().get_combined_hook_patches(hooks).items() if not self._is_quantized(key)
        }

    def patch_hooks(self, hooks: Any) -> None:
        super().patch_hooks(hooks)
        ours = {key: each for key, each in super().get_combined_hook_patches(hooks).items() if self._is_quantized(key)}
        originals = self.get_key_patches() if ours else {}
        for key, patches in ours.items():
            layer = comfy.utils.get_attr(self.model, key.removesuffix(".weight"))
            layer.weight_function = [*layer.weight_function, _Hooked(key, patches, originals)]

    def unpatch_hooks(self, *args: Any, **kwargs: Any) -> None:
        super().unpatch_hooks(*args, **kwargs)
        for layer in self.model.modules():
            if functions := getattr(layer, "weight_function", None):
                layer.weight_function = [each for each in functions if not isinstance(each, _Hooked)]

    def _is_quantized(self, key: str) -> bool:
        """True for every linear layer of a quantised model: each has a weight setter, even if it is not quantised."""
        _, setter, _ = comfy.model_patcher.get_key_weight(self.model, key)
        return setter is not None
