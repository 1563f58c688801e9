"""Run two operations as one comfy-kitchen kernel. On a device without that kernel, comfy-kitchen uses PyTorch.

A fused kernel does not call the layer's `forward`. So a layer that another pack has wrapped is run as it is.
"""

from typing import Any

import comfy.ops
import torch
from comfy.ldm.flux.math import apply_rope1
from comfy.quant_ops import ck
from torch import Tensor, nn


def is_wrapped(layer: nn.Module) -> bool:
    # When ComfyUI removes an object patch, it leaves the class's own method behind as an attribute of the layer.
    is_replaced = "forward" in vars(layer) and getattr(layer.forward, "__func__", None) is not type(layer).forward
    return is_replaced or bool(layer._forward_hooks or layer._forward_pre_hooks)


def modulated(norm: Any, x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    """norm(x) * (1 + scale) + shift."""
    if is_wrapped(norm):
        return torch.addcmul(shift, norm(x), 1 + scale)
    return ck.adaln(x, scale, shift, norm.eps)


def normalised_and_rotated(norm: Any, x: Tensor, rotation: Tensor) -> Tensor:
    """Queries or keys, as batch x rows x heads x head width, after their RMS norm and rotary positions."""
    if is_wrapped(norm):
        return apply_rope1(norm(x), rotation)
    weight, bias, stream = comfy.ops.cast_bias_weight(norm, x, offloadable=True)
    # ComfyUI's Flux leaves eps to PyTorch, which takes float32's.
    result = ck.rms_rope1(x, rotation, weight, norm.eps or torch.finfo(torch.float32).eps)
    comfy.ops.uncast_bias_weight(norm, weight, bias, stream)
    return result


def mlp(layers: Any, x: Tensor) -> Tensor:
    """In int8, the GELU happens inside the second layer's quantiser, and its result is never written out."""
    is_flux_mlp = isinstance(layers, nn.Sequential) and len(layers) == 3
    # torch.compile fuses by itself, and cannot trace the way in which that kernel is chosen.
    if not is_flux_mlp or any(map(is_wrapped, (layers, layers[1], layers[2]))) or torch.compiler.is_compiling():
        return layers(x)
    return comfy.ops.linear_input_act(layers[2], layers[0](x), "gelu_tanh")


def joined_with_gelu(activation: Any, attended: Tensor, hidden: Tensor) -> Tensor:
    """A single block's attention output and GELU(hidden), side by side. The GELU is written straight to its place."""
    if is_wrapped(activation) or torch.compiler.is_compiling():
        return torch.cat([attended, activation(hidden)], dim=-1)
    width = attended.shape[-1]
    joined = hidden.new_empty(*hidden.shape[:-1], width + hidden.shape[-1])
    joined[..., :width] = attended
    torch.ops.aten.gelu.out(hidden, approximate=activation.approximate, out=joined[..., width:])
    return joined
