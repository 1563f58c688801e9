"""Attention from the tokens that a pass computes to the whole sequence. Each token is one row of a tensor.

A token that is not computed gets a copy of another token's key and value. Leaving it out with an attention mask
instead would rule out the fast attention kernels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from comfy.cli_args import args
from comfy.ldm.flux.math import apply_rope1
from comfy.ldm.modules import attention as comfy_attention
from torch import Tensor

from .fused import normalised_and_rotated
from .region import Store


@dataclass(frozen=True)
class Projected:
    """Consecutive rows' queries, keys and values before their norms, each as batch x rows x heads x head width."""

    q: Tensor
    k: Tensor
    v: Tensor
    norms: Any
    rows: slice
    """Their place among the computed rows."""

    @classmethod
    def of(cls, qkv: Tensor, norms: Any, first_row: int = 0) -> "Projected":
        q, k, v = qkv.unflatten(-1, (3, -1, norms.key_norm.normalized_shape[0])).unbind(2)
        return cls(q, k, v, norms, slice(first_row, first_row + qkv.shape[1]))


@dataclass(eq=False)  # torch.compile hashes callables, which must not depend on the fields
class Attention:
    query_rotation: Tensor
    """The computed rows' rotary table, as 1 x rows x 1 x pairs x 2 x 2."""
    key_rotation: Tensor
    """The whole sequence's."""
    key_sources: Tensor | None
    """For each position in the whole sequence, a computed row or, after those, a stored one."""
    options: dict[str, Any]
    """ComfyUI's transformer options, through which an attention override takes over."""
    pieces: int = 1
    """Heads and MLP rows are taken in this many parts, which needs less memory."""
    stores: Sequence[Store] = ()
    """With a speed preset, the stored keys and values of each item of the batch."""
    rows_to_store: Tensor | None = None
    """The rows whose keys and values are stored for later passes. If None, the stores are read instead."""

    def __call__(self, block: int, parts: Sequence[Projected], queries: slice = slice(None)) -> Tensor:
        """`queries` chooses the rows of each part whose output is wanted."""
        with_stored = None
        if self.rows_to_store is not None:
            self._store(parts, self.rows_to_store)
        elif self.stores:
            with_stored = self._with_stored(block, parts)
        count = parts[0].q.shape[2]
        step, outputs = -(-count // self.pieces), []
        for start in range(0, count, step):
            heads = slice(start, start + step)
            if with_stored is None:
                k, v = self._keys_and_values(parts, heads)
            else:
                # A borrowed key stands at another position than its source, so it is rotated after it is copied.
                k, v = (self._for_every_position(each[:, :, heads]) for each in with_stored)
                k = apply_rope1(k, self.key_rotation)
            outputs.append(self._attend(self._queries(parts, heads, queries), k, v))
        return _joined(outputs, dim=-1)

    def _queries(self, parts: Sequence[Projected], heads: slice, wanted: slice) -> Tensor:
        rotations = [self.query_rotation[:, part.rows][:, wanted] for part in parts]
        return _joined(
            [
                normalised_and_rotated(part.norms.query_norm, part.q[:, wanted, heads], rotation)
                for part, rotation in zip(parts, rotations, strict=True)
            ]
        )

    def _keys_and_values(self, parts: Sequence[Projected], heads: slice) -> tuple[Tensor, Tensor]:
        """Only padding rows are copies here. They share one position, so a key can be rotated before it is copied."""
        keys = [
            normalised_and_rotated(part.norms.key_norm, part.k[:, :, heads], self.query_rotation[:, part.rows])
            for part in parts
        ]
        values = [part.v[:, :, heads] for part in parts]
        return self._for_every_position(_joined(keys)), self._for_every_position(_joined(values))

    def _for_every_position(self, rows: Tensor) -> Tensor:
        return rows if self.key_sources is None else rows.index_select(1, self.key_sources)

    def _store(self, parts: Sequence[Projected], rows: Tensor) -> None:
        kept = torch.stack([each[:, rows] for each in _before_rotation(parts)], dim=2).to("cpu")
        for store, item in zip(self.stores, kept.split(1), strict=True):
            store.blocks.append(item)

    def _with_stored(self, block: int, parts: Sequence[Projected]) -> tuple[Tensor, Tensor]:
        k, v = _before_rotation(parts)
        stored = torch.cat([store.blocks[block].to(k.device) for store in self.stores])
        return torch.cat([k, stored[:, :, 0]], dim=1), torch.cat([v, stored[:, :, 1]], dim=1)

    def _attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        q, k, v = q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2)
        rows, attention = q.shape[2], _attention_for(q.device)
        if attention is comfy_attention.attention_split:
            q = torch.nn.functional.pad(q, (0, 0, 0, -rows % 64))  # it saves memory only if the rows divide evenly
        return attention(q, k, v, q.shape[1], skip_reshape=True, transformer_options=self.options)[:, :rows]


def _attention_for(device: torch.device) -> Any:
    """The attention that ComfyUI has selected. On a CPU its default is slow, so PyTorch's kernel is used instead."""
    chosen = comfy_attention.optimized_attention
    is_default = chosen is comfy_attention.attention_sub_quad and not args.use_quad_cross_attention
    return comfy_attention.attention_pytorch if is_default and device.type == "cpu" else chosen


def _before_rotation(parts: Sequence[Projected]) -> tuple[Tensor, Tensor]:
    return _joined([part.norms.key_norm(part.k).to(part.v) for part in parts]), _joined([part.v for part in parts])


def _joined(tensors: list[Tensor], dim: int = 1) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors, dim=dim)
