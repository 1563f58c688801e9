"""Makes a fill exactly as sharp as the places that it borrows from, by measuring it and making up the difference.

Those places tell well how much of the finest detail is missing, even where their detail does not fit. All arrays are
brightness in levels, and `unit` is the width of the model's pixels.
"""

import math

import numpy as np

from ..arrays import Array, between, size_of
from ..filters import blurred
from ..resampling import resized
from .fine_detail import FINEST

REACH = 7
"""How far, in the model's pixels, sharpness is measured together."""
MORE_DETAIL = 0.4
"""By how much borrowed detail grows at an amount of 1."""
_STEEPER = 6.0  # with more, an outline would be jagged
_HALO = 0.1  # of the difference between an outline's sides
_NOISE = 3.0  # the mean square of shapes that may be only the model's noise


def steeper(grey: Array, shape_energy: Array, sides: tuple[Array, Array], unit: float) -> Array:
    """Returns the most that may be added to sharpen the shapes. `sides` are the least and greatest levels nearby."""
    low, high = sides
    more = (grey - blurred(grey, max(FINEST, unit / 4))) * (_STEEPER * shape_energy / (shape_energy + _NOISE))
    halo = _HALO * (high - low)
    return between(grey + more, low - halo, high + halo) - grey


def amounts(grey: Array, sharpening: Array, detail: Array, wanted: Array, freedom: Array, unit: float) -> Array:
    """Returns how much of `sharpening`, and of `MORE_DETAIL`, gives the finest detail a mean square of `wanted`.

    It is at most `freedom`, and is negative where `grey` with its `detail` is sharper than the photo. Pixels without
    freedom are not measured.
    """
    now, more = (each - blurred(each, FINEST) for each in (grey + detail, sharpening + MORE_DETAIL * detail))
    # The means are smooth, so they are found at about the model's resolution.
    small = math.ceil(grey.shape[1] / unit), math.ceil(len(grey) / unit)
    parts, counts = (more * more, more * now, wanted - now * now), resized(freedom, small)
    square, both, lack = (blurred(resized(each, small) * counts, REACH / 2, 2) for each in parts)
    amount = (np.sqrt((both * both + square * lack).clip(min=0)) - both) / (square + 1e-4)
    return between(resized(amount.clip(-0.3, 1), size_of(grey)), -freedom, freedom)
