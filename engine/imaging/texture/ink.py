"""Sharpens print that is too small for the model. The enlarger would turn each of its words into a dab of paint."""

import numpy as np

from ..arrays import Array, between
from ..filters import blurred, local_max, local_min

_AMOUNT = 8.0
_STEPS = 16  # of a level; small whole numbers are twice as quick as floats
_PAPER = 2.0  # of the model's pixels, from the middle of a line of small print to the paper


def inked(grey: Array, shapes: Array, ink: Array, unit: float) -> Array:
    """Returns the levels to add to `grey`. Print has more ink than any pixel of the model shows.

    `shapes` is what a slight blur removes from `grey`, `ink` is as in `Marks`, and `unit` is the model's pixel.
    """
    # Only what is narrow has a depth. The edge of a label has none, and so gets no halo.
    steps = (grey * _STEPS).astype(np.int16)
    light, dark = (each - local_max(local_min(each, _PAPER * unit), _PAPER * unit) for each in (steps, -steps))
    depth, sign = np.where(ink > 0, light, dark) / np.float32(_STEPS), np.sign(ink)
    more = between(_AMOUNT * shapes * sign, -depth, 2 * depth)
    # Strokes that get darker must also get thinner, or the print would look bold.
    return sign * (more - np.minimum(blurred(more, unit), depth + more).clip(min=0))
