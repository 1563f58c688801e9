"""Put an ordinary torch module under ComfyUI's memory manager, so that ComfyUI can offload its layers to RAM."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.ops
import torch
from torch import Tensor, nn


def castable(weight: Tensor, bias: Tensor | None = None) -> nn.Module:
    """Wrap weights, without copying them, in a linear layer that casts them to its input's device and dtype."""
    layer: Any = comfy.ops.manual_cast.Linear(weight.shape[1], weight.shape[0], bias=bias is not None, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    layer.bias = None if bias is None else nn.Parameter(bias, requires_grad=False)
    return layer


def make_castable(model: nn.Module) -> None:
    """Replace the model's linear layers with ones that still work when their weights are offloaded."""
    # Embeddings must stay on the GPU, and so must any linear layer that shares their weights.
    staying = {id(layer.weight) for layer in model.modules() if isinstance(layer, nn.Embedding)}
    # So must the first parameter, because transformers reports its device as the model's device.
    staying.add(id(next(model.parameters())))
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and id(layer.weight) not in staying:
                setattr(parent, name, castable(layer.weight, layer.bias))


class Step1XJudgeWeights(nn.Module):
    """A wrapper for a judge's model. ComfyUI's log shows this class name when it loads the judge.

    It is needed because ComfyUI sets `device` on the modules that it manages, and a transformers model forbids that.
    """

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner


class Managed:
    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self.patcher = comfy.model_patcher.ModelPatcher(Step1XJudgeWeights(module), device, torch.device("cpu"))
        # These layers only work on the load device. ComfyUI leaves them in RAM if VRAM is short, so `load` moves them.
        self._fixed = [layer for layer in module.modules() if not hasattr(layer, "comfy_cast_weights")]

    def _strays(self) -> list[Tensor]:
        tensors = (t for layer in self._fixed for t in chain(layer.parameters(False), layer.buffers(False)))
        return list({id(t): t for t in tensors if t.device != self.patcher.load_device}.values())

    def load(self, working_bytes: int, beside: Sequence[comfy.model_patcher.ModelPatcher] = ()) -> torch.device:
        device, reserved = self.patcher.load_device, working_bytes + sum(t.nbytes for t in self._strays())
        comfy.model_management.load_models_gpu([self.patcher, *beside], memory_required=reserved)
        if strays := self._strays():
            self._unpin({id(tensor) for tensor in strays})
        for tensor in strays:
            tensor.data = tensor.data.to(device)
        return device

    def _unpin(self, tensors: set[int]) -> None:
        """Unpin these tensors before moving them. ComfyUI pins offloaded weights, and pinned RAM must not be freed."""
        for key, parameter in self.patcher.model.named_parameters(remove_duplicate=False):
            if id(parameter) in tensors:
                self.patcher.unpin_weight(key)
