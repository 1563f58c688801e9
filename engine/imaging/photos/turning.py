"""Applies EXIF orientations."""

import numpy as np

from ..arrays import Array
from ..sizing import Size


def upright(pixels: Array, orientation: int) -> Array:
    """ImageOps.exif_transpose does this too, but not for 16-bit colour, and it raises on any malformed tag."""
    if orientation not in range(2, 9):
        return pixels
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return np.ascontiguousarray(
        pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    )


def turns_between(size: Size, upright_size: Size) -> list[int]:
    """Returns the orientations that give an image of `size` the other size."""
    return [turn for turn in range(1, 9) if size[:: -1 if turn > 4 else 1] == upright_size]
