"""Flux's blocks, run on ComfyUI's own layers, for a sequence that holds only the tokens that have to be computed."""

from typing import Any

import torch
from torch import Tensor

from . import fused
from .attention import Attention, Projected
from .modulation import Modulation, Modulations


def run_blocks(dit: Any, text: Tensor, image: Tensor, modulation: Tensor, attend: Attention, targets: int) -> Tensor:
    """Returns the output for the first `targets` tokens of `image`. `text` is changed in place."""
    steering, text_rows = Modulations.of(dit, modulation), text.shape[1]
    image = dit.img_in(image)
    for index, block in enumerate(dit.double_blocks):
        _announce(attend.options, "double", index, len(dit.double_blocks))
        _double_block(block, index, image, text, steering, attend)
    x = _clamp_fp16(torch.cat([text, image], dim=1))
    del text, image
    for index, block in enumerate(dit.single_blocks):
        _announce(attend.options, "single", index, len(dit.single_blocks))
        # Nothing reads the last block's output for the text or the reference, so only the target's is computed.
        rows = slice(text_rows, text_rows + targets) if block is dit.single_blocks[-1] else slice(None)
        x = _single_block(block, len(dit.double_blocks) + index, x, steering.single[index], attend, rows)
    final = dit.final_layer
    return final.linear(fused.modulated(final.norm_final, x, steering.final_shift, steering.final_scale))


def _announce(options: dict[str, Any], kind: str, index: int, count: int) -> None:
    """Tell an attention override which block is running, as Flux's own forward pass does."""
    if "optimized_attention_override" in options:  # otherwise, writing here would only make torch.compile recompile
        options["block_type"], options["block_index"], options["total_blocks"] = kind, index, count


def _double_block(
    block: Any, index: int, image: Tensor, text: Tensor, steering: Modulations, attend: Attention
) -> None:
    """Updates `image` and `text` in place."""
    streams = (
        (text, steering.text[index], block.txt_norm1, block.txt_attn, block.txt_norm2, block.txt_mlp),
        (image, steering.image[index], block.img_norm1, block.img_attn, block.img_norm2, block.img_mlp),
    )
    projected = [
        Projected.of(layers.qkv(_modulated(norm, x, own.attention)), layers.norm, 0 if x is text else text.shape[1])
        for x, own, norm, layers, _, _ in streams
    ]
    attended = attend(index, projected).split([text.shape[1], image.shape[1]], dim=1)
    del projected
    for (x, own, _, layers, norm, mlp), result in zip(streams, attended, strict=True):
        x.addcmul_(layers.proj(result), own.attention.gate)
        for rows in x.chunk(attend.pieces if x is image else 1, dim=1):
            rows.addcmul_(fused.mlp(mlp, _modulated(norm, rows, own.mlp)), own.mlp.gate)
    _clamp_fp16(text)


def _single_block(block: Any, index: int, x: Tensor, own: Modulation, attend: Attention, wanted: slice) -> Tensor:
    """Returns the `wanted` tokens of `x`, updated in place."""
    qkv, hidden = block.linear1(_modulated(block.pre_norm, x, own)).tensor_split([3 * x.shape[-1]], dim=-1)
    attended = attend(index, [Projected.of(qkv, block.norm)], queries=wanted)
    x = x[:, wanted]
    parts = (tensor.chunk(attend.pieces, dim=1) for tensor in (x, attended, hidden[:, wanted]))
    for rows, attended_rows, hidden_rows in zip(*parts, strict=True):
        rows.addcmul_(block.linear2(fused.joined_with_gelu(block.mlp_act, attended_rows, hidden_rows)), own.gate)
    return _clamp_fp16(x)


def _modulated(norm: Any, x: Tensor, modulation: Modulation) -> Tensor:
    return fused.modulated(norm, x, modulation.shift, modulation.scale)


def _clamp_fp16(x: Tensor) -> Tensor:
    # In fp16, a few of Flux's channels overflow. ComfyUI's own blocks clamp them in the same way.
    return x.nan_to_num_(0.0, 65504, -65504) if x.dtype == torch.float16 else x
