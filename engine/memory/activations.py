"""How much memory a pass of the DiT needs besides its weights, and how to fit a pass into less."""

from dataclasses import dataclass

# Peak activations in units of one tokens x width tensor. tests/test_memory.py holds them to a trace at full size.
_WHOLE, _IN_PIECES = 17, 14
_PIECES = 4
_ROTATION_BYTES = 3 * 64 * 4 * 4  # for each token: the table for keys, the one for queries, and a spare
_LARGEST_LAYER = 7  # times width squared


@dataclass(frozen=True)
class Split:
    items: int
    """How many items of the batch go through the blocks together."""
    pieces: int = 1


def activation_bytes(items: int, tokens: int, width: int, itemsize: int, pieces: int = 1) -> int:
    """`tokens` counts text, target and reference."""
    per_token = (_WHOLE if pieces == 1 else _IN_PIECES) * width * itemsize + _ROTATION_BYTES
    # A layer that is offloaded or quantised exists twice while it is in use: as stored, and as computed with.
    return items * tokens * per_token + 2 * _LARGEST_LAYER * width * width * itemsize


def split_to_fit(free: float, items: int, tokens: int, width: int, itemsize: int) -> Split:
    for together in range(items, 0, -1):
        if activation_bytes(together, tokens, width, itemsize) <= free:
            return Split(together)
    return Split(1, _PIECES)
