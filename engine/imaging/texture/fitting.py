"""Fits borrowed detail to what the model drew, so that it adds no mark of its own.

In a texture any likely detail will do. But on lettering, an outline or a smooth surface, detail that does not follow
the shapes under it is a scratch or a false stroke. So detail that stands out from its surroundings is left out unless
it follows those shapes, and the shapes themselves are made sharper instead.
"""

import math

import numpy as np

from ..arrays import Array, length, luma
from ..filters import blurred, local_max, local_min
from .matching import Matches

REACH = 4
"""How far, in the model's pixels, each pixel's result depends on others."""
_STANDS_OUT = 2.0  # times the detail that is usual in the places around
_SHAPES = 0.6  # of the model's pixels; what a blur of this sigma removes is sharpened
_STEP = 0.14  # of the difference between an outline's sides; that blur removes no more from it
_SHARPEST = 0.55  # the sigma of the sharpest outlines in a photo, in its own pixels
_COLOUR_NOISE = 4.0  # levels; fainter fringes are the model's own, and are not sharpened


def limits_for(matches: Matches, needs: Array, wanted: Array) -> Array:
    """The logarithm of the levels at which detail stands out. `needs` is how many levels each wanted place lacks."""
    usual = blurred(np.log(needs + 0.3) * wanted, 1.6) / (blurred(wanted, 1.6) + 1e-6)
    return usual + math.log(_STANDS_OUT) + 2.5 * matches.lined_up


def amounts_for(matches: Matches, needs: Array, scale: float, softness: float) -> Array:
    """How much sharpening gives each place the levels that it `needs`."""
    width = math.hypot(softness, 0.45)  # of an outline, as a sigma in the model's pixels; enlarging adds the 0.45
    steeper_by_one = 1 - width / math.hypot(width, _SHAPES * max(1, softness))
    most = min(max(0, width * scale / _SHARPEST - 1) / steeper_by_one, 14)  # with more, an outline would be jagged
    # A match that is out of focus needs little. One that looks unlike the place says little about it.
    share = (0.4 / width * (needs / matches.contrast) ** 2).clip(max=1) * (0.25 + 0.75 * matches.likeness)
    return most * share / (1 + 8 / matches.contrast**2)  # a low contrast is the model's noise


def fitted(drawn: Array, detail: Array, limit: Array, trust: Array, amount: Array, unit: float) -> tuple[Array, Array]:
    """Returns the enlarged edit `drawn` with the detail, and how much of the detail each pixel has kept.

    `limit` is the strength in levels at which detail stands out. `trust` is how much of the detail that is needed was
    borrowed, and `amount` how much sharpening would do for all of it. `unit` is the width of the model's pixels.
    """

    def overlap(first: Array, second: Array) -> Array:
        return blurred(_dot(first, second), 0.7 * unit, 2.5)

    def following(guide: Array) -> Array:
        return overlap(detail, guide).clip(min=0) ** 2 / (overlap(guide, guide) + 0.03)

    shapes, low, high = drawn - blurred(drawn, _SHAPES * unit), local_min(drawn, unit), local_max(drawn, unit)
    colour = shapes - luma(shapes)[..., None]
    shapes -= colour / (1 + _dot(colour, colour) / _COLOUR_NOISE**2)[..., None]
    # What is more than an outline nearby explains is the peak of a point or of a thin line.
    span = _STEP * local_max(length(high - low), unit)[..., None]
    peaks = shapes - _between(shapes, -span, span)
    # Detail that fits is finer than what it follows, and on a point or a line much finer. The factors allow for that.
    unexplained = overlap(detail, detail) - np.maximum(1.4 * following(shapes), 8 * following(peaks))
    excess = (unexplained.clip(min=0) / limit**2) ** 2
    kept = 1 / (1 + excess * excess)

    amount = (amount * np.sqrt((1 - (trust * kept) ** 2).clip(min=0)))[..., None]
    # An outline stays between the colours on its sides, so that it gets no halo. A peak may rise.
    sharper = _between(drawn + shapes * amount, low, high) - drawn + peaks * amount
    # Each channel ends at another point, which would tint the outline. So all go as far as they do on average.
    shapes *= (_dot(sharper, shapes) / (_dot(shapes, shapes) + 1e-3))[..., None]
    return drawn + shapes + detail * kept[..., None], kept


def _between(values: Array, low: Array, high: Array) -> Array:
    return np.minimum(np.maximum(values, low), high)


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...c,...c", first, second) / 3
