"""Estimate the memory that a DiT pass needs besides its weights, and split a pass that would not fit."""

from dataclasses import dataclass
from functools import cache

import torch

# Peak activation memory, in multiples of one tensor of shape tokens x width. tests/engine/test_memory.py checks these
# numbers against a trace of the full-size model.
_WHOLE, _IN_PIECES = 17, 14
_PIECES = 4
# On RTX 20 and GTX 16, comfy-kitchen's int8 layer also holds its product in 32 bits, and a rotated copy of its input.
_ON_TURING, _TURING = 24, (7, 5)
# Bytes for each token in the rotary embedding tables: one table for keys, one for queries, and a spare.
_ROTATION_BYTES = 3 * 64 * 4 * 4
_LARGEST_LAYER = 7  # the largest layer has this many times width x width weights


@dataclass(frozen=True)
class Split:
    items: int
    """How many items of the batch go through the blocks together."""
    pieces: int = 1
    """How many chunks of tokens the attention and MLP layers work through, one after another."""


@cache
def is_turing(device: torch.device) -> bool:
    return device.type == "cuda" and bool(torch.version.cuda) and torch.cuda.get_device_capability(device) == _TURING


def activation_bytes(
    items: int, tokens: int, width: int, itemsize: int, pieces: int = 1, on_turing: bool = False
) -> int:
    """Estimate the peak memory of a pass. `tokens` is the total of text, target and reference tokens."""
    tensors = _ON_TURING if on_turing else _WHOLE if pieces == 1 else _IN_PIECES
    per_token = tensors * width * itemsize + _ROTATION_BYTES
    # An offloaded or quantised layer is in memory twice while it runs: as stored, and cast for the computation.
    return items * tokens * per_token + 2 * _LARGEST_LAYER * width * width * itemsize


def split_to_fit(free: float, items: int, tokens: int, width: int, itemsize: int, on_turing: bool = False) -> Split:
    for together in range(items, 0, -1):
        if activation_bytes(together, tokens, width, itemsize, on_turing=on_turing) <= free:
            return Split(together)
    return Split(1, _PIECES)
