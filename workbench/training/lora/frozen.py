"""Computes gradients through a frozen model whose weights may be quantised or offloaded from the GPU.

ComfyUI's layers do not support backpropagation as they are, for three reasons. Autograd would save each cast weight in
a buffer that the next layer reuses. Weights created by a loader node are inference tensors, which autograd refuses to
save. And Flux's blocks add in place to tensors that their norms have saved. So this module installs replacement forward
functions, as object patches, that save none of the model's weights.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import comfy.model_patcher
import comfy.ops
import torch
from comfy.ldm.modules.attention import attention_pytorch
from comfy.quant_ops import QuantizedTensor
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ....engine.common.errors import Step1XError
from ....engine.common.notices import Notice


@contextmanager
def _borrowed(layer: nn.Module, like: Tensor) -> Iterator[tuple[Tensor, Tensor | None]]:
    with torch.inference_mode():  # ComfyUI's cast buffers were created in inference mode
        weight, bias, stream = comfy.ops.cast_bias_weight(layer, like, offloadable=True)
        plain = weight.dequantize().to(like.dtype) if isinstance(weight, QuantizedTensor) else weight
    try:
        yield plain, bias
    finally:
        comfy.ops.uncast_bias_weight(layer, weight, bias, stream)


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: nn.Module) -> Tensor:
        context.layer = layer
        with _borrowed(layer, x) as (weight, bias):
            return functional.linear(x, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        with _borrowed(context.layer, gradients[0]) as (weight, _):
            return gradients[0] @ weight, None


def _linear(layer: nn.Module, adapter: Any, x: Tensor) -> Tensor:
    comfy.ops.run_every_op()
    result = _FrozenLinear.apply(x, layer)
    if adapter is None:
        return result
    with nullcontext() if x.dtype == torch.float32 else torch.autocast(x.device.type, x.dtype, cache_enabled=False):
        return result + adapter.h(x, result)


def _norm(layer: Any, x: Tensor) -> Tensor:
    weight = bias = None
    if layer.weight is not None:
        with _borrowed(layer, x) as borrowed:
            weight, bias = (None if each is None else each.detach().clone() for each in borrowed)
    if isinstance(layer, nn.LayerNorm):
        return functional.layer_norm(x.clone(), layer.normalized_shape, weight, bias, layer.eps)
    return functional.rms_norm(x, layer.normalized_shape, weight, layer.eps)


def _recomputed(block: nn.Module, inputs: dict[str, Any], _: dict[str, Any]) -> dict[str, Tensor]:
    """Runs a block with gradient checkpointing: only its inputs are saved, and the backward pass recomputes the rest.

    ComfyUI's `original_block` cannot be used for this, because by the backward pass it refers to the last block.
    """
    streams = {name: inputs[name] for name in ("img", "txt") if name in inputs}
    others = {name: value for name, value in inputs.items() if name not in streams}

    def run(*tensors: Tensor) -> Any:
        return block(*(tensor.clone() for tensor in tensors), **others)

    result = (
        checkpoint(run, *streams.values(), use_reentrant=False) if torch.is_grad_enabled() else run(*streams.values())
    )
    return dict(zip(streams, result if isinstance(result, tuple) else (result,), strict=True))


def _attention_with_gradients(_: Callable[..., Tensor], *arguments: Any, **options: Any) -> Tensor:
    """Always uses PyTorch's attention, because some others, such as SageAttention, have no backward pass."""
    return attention_pytorch(*arguments, **options)


def trainable(model: comfy.model_patcher.ModelPatcher, adapters: dict[str, Any]) -> comfy.model_patcher.ModelPatcher:
    """Returns a clone that applies `adapters` to the layers that they name.

    The weights are shared and never changed.
    """
    clone, dit = model.clone(), model.model.diffusion_model
    for name, layer in dit.named_modules():
        if hasattr(getattr(layer, "weight", None), "tensor_type"):
            raise Step1XError(Notice("training.gguf"))
        if hasattr(layer, "in_features"):
            clone.add_object_patch(f"diffusion_model.{name}.forward", partial(_linear, layer, adapters.get(name)))
        elif isinstance(layer, nn.LayerNorm | nn.RMSNorm):
            clone.add_object_patch(f"diffusion_model.{name}.forward", partial(_norm, layer))
    for kind, blocks in (("double_block", dit.double_blocks), ("single_block", dit.single_blocks)):
        for index, block in enumerate(blocks):
            clone.set_model_patch_replace(partial(_recomputed, block), "dit", kind, index)
    clone.model_options["transformer_options"]["optimized_attention_override"] = _attention_with_gradients
    return clone
