"""Flux's blocks, run on ComfyUI's own layers, for a sequence that holds only the rows worth computing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from comfy.ldm.flux.math import apply_rope1
from comfy.ldm.modules import attention as comfy_attention
from torch import Tensor

from .region import Store


@dataclass(eq=False)  # torch.compile hashes callables, which must not depend on the fields
class Attention:
    """Attention from the computed rows to the whole sequence.

    Rows that are not computed get a copy of another's key and value. That needs no mask, so the fused kernels apply.
    """

    query_rotation: Tensor
    key_rotation: Tensor
    key_sources: Tensor | None
    """For each position in the whole sequence, a computed row or, after those, a stored one."""
    options: dict[str, Any]
    pieces: int = 1
    """Heads and MLP rows are taken in this many parts, which needs less memory."""
    stores: Sequence[Store] = ()
    """One for each item of the batch."""
    rows_to_store: Tensor | None = None
    """If None, the stores are read."""

    def __call__(self, block: int, q: Tensor, k: Tensor, v: Tensor, queries: slice = slice(None)) -> Tensor:
        """Takes batch x rows x heads x head width."""
        if self.rows_to_store is not None:
            kept = torch.stack([k[:, self.rows_to_store], v[:, self.rows_to_store]], dim=2).to("cpu")
            for store, part in zip(self.stores, kept.split(1), strict=True):
                store.blocks.append(part)
        elif self.stores:
            stored = torch.cat([store.blocks[block].to(k.device) for store in self.stores])
            k, v = torch.cat([k, stored[:, :, 0]], dim=1), torch.cat([v, stored[:, :, 1]], dim=1)
        parts = zip(*(tensor.chunk(self.pieces, dim=2) for tensor in (q[:, queries], k, v)), strict=True)
        outputs = [self._heads(q, k, v, self.query_rotation[:, :, queries]) for q, k, v in parts]
        return outputs[0] if len(outputs) == 1 else torch.cat(outputs, dim=-1)

    def _heads(self, q: Tensor, k: Tensor, v: Tensor, rotation: Tensor) -> Tensor:
        if self.key_sources is not None:
            k, v = k.index_select(1, self.key_sources), v.index_select(1, self.key_sources)
        q, k = apply_rope1(q.transpose(1, 2), rotation), apply_rope1(k.transpose(1, 2), self.key_rotation)
        rows = q.shape[2]
        if comfy_attention.optimized_attention is comfy_attention.attention_split:
            q = torch.nn.functional.pad(q, (0, 0, 0, -rows % 64))  # it saves memory only if the rows divide evenly
        return comfy_attention.optimized_attention(
            q, k, v.transpose(1, 2), q.shape[1], skip_reshape=True, transformer_options=self.options
        )[:, :rows]


def run_blocks(dit: Any, text: Tensor, image: Tensor, modulation: Tensor, attend: Attention, targets: int) -> Tensor:
    """The output for the first `targets` rows of `image`. Changes `text` in place."""
    sizes = [6] * 2 * len(dit.double_blocks) + [3] * len(dit.single_blocks) + [2]
    vectors = iter(modulation.split(sizes, dim=1))
    image = dit.img_in(image)
    for index, block in enumerate(dit.double_blocks):
        _double_block(block, index, image, text, next(vectors), next(vectors), attend)
    wanted = slice(text.shape[1], text.shape[1] + targets)
    x = _limited(torch.cat([text, image], dim=1))
    del text, image
    for index, block in enumerate(dit.single_blocks, len(dit.double_blocks)):
        x = _single_block(
            block, index, x, next(vectors), attend, wanted if block is dit.single_blocks[-1] else slice(None)
        )
    return dit.final_layer.linear(_modulated(dit.final_layer.norm_final(x), next(vectors)))


def _double_block(
    block: Any, index: int, image: Tensor, text: Tensor, image_vectors: Tensor, text_vectors: Tensor, attend: Attention
) -> None:
    streams = (
        (text, text_vectors, block.txt_norm1, block.txt_attn, block.txt_norm2, block.txt_mlp),
        (image, image_vectors, block.img_norm1, block.img_attn, block.img_norm2, block.img_mlp),
    )
    heads = [
        _heads(layers.qkv(_modulated(norm(x), vectors)), layers.norm) for x, vectors, norm, layers, _, _ in streams
    ]
    joined = [torch.cat(pair, dim=1) for pair in zip(*heads, strict=True)]
    del heads
    attended = attend(index, *joined).split([text.shape[1], image.shape[1]], dim=1)  # type: ignore[arg-type]
    del joined
    for (x, vectors, _, layers, norm, mlp), result in zip(streams, attended, strict=True):
        x.addcmul_(layers.proj(result), vectors[:, 2:3])
        for rows in x.chunk(attend.pieces if x is image else 1, dim=1):
            rows.addcmul_(mlp(_modulated(norm(rows), vectors[:, 3:])), vectors[:, 5:])
    _limited(text)


def _single_block(block: Any, index: int, x: Tensor, vectors: Tensor, attend: Attention, wanted: slice) -> Tensor:
    qkv, hidden = block.linear1(_modulated(block.pre_norm(x), vectors)).tensor_split([3 * x.shape[-1]], dim=-1)
    attended = attend(index, *_heads(qkv, block.norm), queries=wanted)
    x = x[:, wanted]
    parts = (tensor.chunk(attend.pieces, dim=1) for tensor in (x, attended, hidden[:, wanted]))
    for rows, attended_rows, hidden_rows in zip(*parts, strict=True):
        rows.addcmul_(block.linear2(torch.cat([attended_rows, block.mlp_act(hidden_rows)], dim=-1)), vectors[:, 2:])
    return _limited(x)


def _modulated(x: Tensor, vectors: Tensor) -> Tensor:
    return torch.addcmul(vectors[:, :1], x, 1 + vectors[:, 1:2])


def _heads(qkv: Tensor, norm: Any) -> tuple[Tensor, Tensor, Tensor]:
    q, k, v = qkv.unflatten(-1, (3, -1, 128)).unbind(2)
    q, k = norm(q, k, v)
    return q, k, v


def _limited(x: Tensor) -> Tensor:
    # Flux overflows fp16 in a few channels, and survives this, as in ComfyUI's own blocks.
    return x.nan_to_num_(0.0, 65504, -65504) if x.dtype == torch.float16 else x
