"""Put an ordinary torch module under ComfyUI's memory manager, which can then hold any part of it off the card."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.ops
import torch
from torch import Tensor, nn


def castable(weight: Tensor, bias: Tensor | None = None) -> nn.Module:
    """A linear layer that works wherever its weights are. It shares their memory."""
    layer: Any = comfy.ops.manual_cast.Linear(weight.shape[1], weight.shape[0], bias=bias is not None, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    layer.bias = None if bias is None else nn.Parameter(bias, requires_grad=False)
    return layer


def make_castable(model: nn.Module) -> None:
    staying = {id(layer.weight) for layer in model.modules() if isinstance(layer, nn.Embedding)}  # and any tied to them
    staying.add(id(next(model.parameters())))  # transformers takes its device for the model's
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and id(layer.weight) not in staying:
                setattr(parent, name, castable(layer.weight, layer.bias))


class Step1XJudgeWeights(nn.Module):
    """ComfyUI sets `device` on what it manages, which a transformers model does not allow. It logs this name."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner


class Managed:
    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self.patcher = comfy.model_patcher.ModelPatcher(Step1XJudgeWeights(module), device, torch.device("cpu"))
        # These cannot work from another device, and ComfyUI would leave behind any that it had no room for.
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
        """ComfyUI pins what it moves off the card, and that memory must not be freed while it is pinned."""
        for key, parameter in self.patcher.model.named_parameters(remove_duplicate=False):
            if id(parameter) in tensors:
                self.patcher.unpin_weight(key)
