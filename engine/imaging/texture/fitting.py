"""Fits borrowed detail to what the model drew, so that it adds no mark of its own.

In a texture any likely detail will do. But on lettering, an outline or a smooth surface, detail that does not follow
the shapes under it is a scratch or a false stroke. So detail that stands out from its surroundings is left out unless
it follows those shapes, and the shapes themselves are made sharper instead.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, length, luma
from ..filters import blurred, local_max, local_min
from .marks import Marks
from .matching import Matches
from .outlines import evened

REACH = 6
"""How far, in the model's pixels, each pixel's result depends on others."""
_STANDS_OUT = 1.85  # times the detail that is usual in the places around
_SHAPES = 0.6  # of the model's pixels; what a blur of this sigma removes is sharpened
_STEP = 0.12  # of the difference between an outline's sides; that blur removes no more from it
_SHARPEST = 0.5  # the sigma of the sharpest outlines in a photo, in its own pixels
_COLOUR_NOISE = 4.0  # levels; fainter fringes are the model's own, and are not sharpened
_SPECKS = 7.0  # times the shapes under them; the detail of specks stands out only above that
_MOST = 1.5  # times the sharpening that a sharp outline needs; a fine texture needs more than that does
_PEAKS = 12.0  # with more sharpening, the peak of a ripple would be a hard dash
_PRINT = 2.0  # of the model's pixels, from the middle of a line of small print to the paper


@dataclass(frozen=True)
class Fit:
    """Each array has a value for every place of a grid, or for every pixel."""

    limit: Array
    """The logarithm of the levels at which detail stands out."""
    trust: Array
    """How much of the detail that is needed was borrowed."""
    amount: Array
    """How much sharpening would do for all of it."""
    ink: Array
    specks: Array
    roughness: Array
    """These three are as in `Marks`."""
    outline: Array
    """As in `Matches`, but not on print."""

    def each(self, change: Callable[[Array], Array]) -> "Fit":
        return Fit(*map(change, vars(self).values()))


def fit_for(matches: Matches, marks: Marks, needs: Array, wanted: Array, scale: float, softness: float) -> Fit:
    """`needs` is how many levels each wanted place lacks."""
    usual = blurred(np.log(needs + 0.3) * wanted, 1.6) / (blurred(wanted, 1.6) + 1e-6)
    # A small word lines up as well as a wire does.
    limit = usual + (math.log(_STANDS_OUT) + 2.5 * matches.lined_up) * (1 - np.abs(marks.ink))
    amount = _amounts(matches, needs, np.abs(marks.ink), scale, softness)
    outline = matches.outline * ~marks.is_print
    roughness = marks.roughness * np.sqrt(matches.trust)  # a poor match does not show how rough the outline is
    return Fit(limit, matches.trust * ~marks.is_print, amount, marks.ink, marks.specks, roughness, outline)


def _amounts(matches: Matches, needs: Array, ink: Array, scale: float, softness: float) -> Array:
    width = math.hypot(softness, 0.45)  # of an outline, as a sigma in the model's pixels; enlarging adds the 0.45
    steeper_by_one = 1 - width / math.hypot(width, _SHAPES * max(1, softness))
    most = min(max(0, width * scale / _SHARPEST - 1) / steeper_by_one, 14)  # with more, an outline would be jagged
    share = 0.32 / width * (needs / matches.contrast) ** 2  # a match that is out of focus needs little
    # An outline is evened out afterwards, and so can take more.
    known = share.clip(max=_MOST) * (1 + 0.8 * matches.outline)
    # A match that looks unlike the place says little about it. A new thing would look harsh with as much.
    share = matches.likeness * known + (1 - matches.likeness) * (0.7 * share).clip(max=0.5)
    # Small print is finer than its smudge. With as sharp an outline, that would be a dab of paint.
    share += ink * (share.clip(max=0.65) - share)
    return most * share / (1 + 8 / matches.contrast**2)  # a low contrast is the model's noise


def fitted(drawn: Array, detail: Array, fit: Fit, calm: Array, unit: float) -> tuple[Array, Array]:
    """Returns the enlarged edit `drawn` with the detail, and how much of the detail each pixel has kept.

    `calm` is as in `Matches`, and `unit` is the width of the model's pixels.
    """

    def nearby(values: Array) -> Array:
        return blurred(values, 0.7 * unit, 2.5)

    def overlap(first: Array, second: Array) -> Array:
        return nearby(_dot(first, second))

    def following(guide: Array, energy: Array) -> Array:
        return overlap(detail, guide).clip(min=0) ** 2 / (energy + 0.03)

    shapes, low, high = drawn - blurred(drawn, _SHAPES * unit), local_min(drawn, unit), local_max(drawn, unit)
    colour = shapes - luma(shapes)[..., None]
    shapes -= colour / (1 + _dot(colour, colour) / _COLOUR_NOISE**2)[..., None]
    # What is more than an outline nearby explains is the peak of a point or of a thin line.
    span = _STEP * local_max(length(high - low), unit)[..., None]
    peaks, strength = shapes - _between(shapes, -span, span), _dot(shapes, shapes)
    energy = nearby(strength)
    # Detail that fits is finer than what it follows, and on a point or a line much finer. The factors allow for that.
    explained = np.maximum(1.4 * following(shapes, energy), 8 * following(peaks, overlap(peaks, peaks)))
    specks = fit.specks * np.exp(-2 * calm)  # there are none on the smooth ground beside them
    limit = np.maximum(np.exp(2 * (fit.limit - calm)), (_SPECKS * specks) ** 2 * energy)
    excess = ((overlap(detail, detail) - explained).clip(min=0) / limit) ** 2
    # Among specks, detail that stands out is only turned down to the limit.
    kept = np.maximum(1 / (1 + excess * excess), specks / np.sqrt(np.sqrt(1 + excess)))

    amount = (fit.amount * np.sqrt((1 - (fit.trust * kept) ** 2).clip(min=0)))[..., None]
    # An outline stays between the colours on its sides, so that it gets no halo. A peak may rise.
    sharper = _between(drawn + shapes * amount, low, high) - drawn + peaks * amount.clip(max=_PEAKS)
    # Each channel ends at another point, which would tint the outline. So all go as far as they do on average.
    share = _dot(sharper, shapes) / (strength + 1e-3)
    if fit.ink.any():
        grey = luma(shapes)
        share += _more_ink(luma(drawn), grey * share, grey * amount[..., 0], fit.ink, unit) * grey / (strength + 0.1)
    added = shapes * share[..., None] + detail * kept[..., None]
    return drawn + evened(added, drawn, fit.outline, fit.roughness, unit), kept


def _more_ink(grey: Array, sharper: Array, unbounded: Array, ink: Array, unit: float) -> Array:
    """Returns the levels that print needs on top of `sharper`. It has more ink than any pixel of the model shows."""
    # Only what is narrow has a depth. The edge of a label has none, and so gets no halo.
    grey = grey.clip(0, 255).astype(np.uint8)  # which is four times as quick
    light, dark = (each - local_max(local_min(each, _PRINT * unit), _PRINT * unit) for each in (grey, 255 - grey))
    depth, sign = np.where(ink > 0, light, dark).astype(np.float32), np.sign(ink)
    more = np.minimum(((unbounded - sharper) * sign).clip(min=0), 2 * depth)
    # Strokes that get darker must also get thinner, or the print would look bold.
    added = more + sharper * sign
    return ink * (more - np.minimum(blurred(added, unit), depth + added).clip(min=0))


def _between(values: Array, low: Array, high: Array) -> Array:
    return np.minimum(above := np.maximum(values, low), high, out=above)


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...c,...c", first, second) / 3
