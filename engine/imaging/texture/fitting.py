"""Fits borrowed detail to what the model drew, so that it adds no mark of its own.

In a texture any likely detail will do. But on lettering, an outline or a smooth surface, detail that does not follow
the shapes under it is a scratch or a false stroke. So detail that stands out from its surroundings is left out unless
it follows those shapes, and the enlarger's crisp shapes show instead.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, between, luma, ramp
from ..filters import blurred, convolved, local_max, local_min
from . import sharpness
from .ink import inked
from .marks import Marks
from .matching import Matches
from .outlines import evened

REACH = sharpness.REACH + 2
"""How far, in the model's pixels, each pixel's result depends on others."""
_STANDS_OUT = 1.85  # times the detail that is usual in the places around
_SHAPES = 0.6  # of the model's pixels; what a blur of this sigma removes are the shapes
_STEP = 0.12  # of the difference between an outline's sides; that blur removes no more from it
_PEAKS = 24.0  # a real peak is up to this many times as high as the model draws it
_COLOUR_NOISE = 5.0  # levels; fainter fringes are the model's own, and are not made crisp
_SPECKS = 7.0  # times the shapes under them; the detail of specks stands out only above that


@dataclass(frozen=True)
class Fit:
    """Each array has a value for every place of a grid, or for every pixel."""

    limit: Array
    """The logarithm of the levels at which detail stands out."""
    finest: Array
    """The mean square of the finest detail that the result should have."""
    freedom: Array
    """How far the result may be changed to reach that, from 0 to 1."""
    ink: Array
    specks: Array
    border: Array
    roughness: Array
    """These four are as in `Marks`."""
    outline: Array
    """As in `Matches`, but not on print."""

    def each(self, change: Callable[[Array], Array]) -> "Fit":
        return Fit(*map(change, vars(self).values()))


def fit_for(matches: Matches, marks: Marks, needs: Array, finest: Array, wanted: Array) -> Fit:
    """`needs` is how many levels each wanted place lacks, and `finest` how many its finest detail should have."""

    def around(values: Array, sigma: float) -> Array:
        return blurred(values * wanted, sigma) / (blurred(wanted, sigma) + 1e-6)

    no_ink, counts = 1 - np.abs(marks.ink), 1 - 0.97 * matches.foreign
    usual = around(np.log(needs + 0.3) * counts, 1.6) / (around(counts, 1.6) + 1e-6)
    limit = usual + math.log(_STANDS_OUT) * no_ink
    # The sky beside a line of trees says nothing about how ragged that line may be.
    limit += counts * marks.border * (np.log(marks.raggedness) - limit)
    limit += 2.5 * matches.lined_up * no_ink  # a small word lines up as well as a wire does
    limit -= 2 * (1 - around(matches.likeness, 1.6))  # or what lies around a new thing would speckle its rim
    freedom = (1 + 2 * matches.likeness) / 3 * wanted  # a match that looks unlike the place says little about it
    ink = marks.ink * (1 - marks.specks) * (1 - matches.lined_up)
    squares = around(finest**2, 1.4)
    roughness = marks.roughness * np.sqrt(matches.trust)  # a poor match does not show how rough the outline is
    specks = marks.specks * ramp(around(matches.foreign, 1), 0.5, 0)
    return Fit(limit, squares, freedom, ink, specks, marks.border, roughness, matches.outline * ~marks.is_print)


def fitted(
    drawn: Array, crisp: Array, detail: Array, fit: Fit, calm: Array, unit: float, kernel: Array
) -> tuple[Array, Array]:
    """Returns the enlarged edit `drawn` with its detail, and how much of the borrowed `detail` each pixel has kept.

    `crisp` is what the enlarger adds, `calm` is as in `Matches`, and `unit` and `kernel` are as in `Borrowed`.
    """
    grey, borrowed, energy = luma(drawn), luma(detail), _nearby(_dot(detail, detail), unit)
    shapes, low, high = grey - blurred(grey, _SHAPES * unit), local_min(grey, 2 * unit), local_max(grey, 2 * unit)
    shape_energy = _nearby(shapes * shapes, unit)
    # What is more than an outline nearby explains is the peak of a point or of a thin line.
    peaks = shapes - between(shapes, _STEP * (low - high), _STEP * (high - low))
    # An outline stays between the colours on its sides, so that it gets no halo. A peak may rise.
    brightness, rise = luma(crisp), _PEAKS * peaks
    bounded = between(grey + brightness, low + rise.clip(max=0), high + rise.clip(min=0)) - grey
    if (ink := np.abs(fit.ink)).any():
        bounded += ink * (inked(grey, shapes, fit.ink, unit) - bounded)
    colour = crisp - brightness[..., None]
    crisp = bounded[..., None] + colour - colour / (1 + _dot(colour, colour) / _COLOUR_NOISE**2)[..., None]

    # Detail that fits is much finer than the peak that it follows. The factor allows for that.
    explained = 12 * _nearby(borrowed * peaks, unit).clip(min=0) ** 2 / (_nearby(peaks * peaks, unit) + 0.03)
    specks = fit.specks * np.exp(-2 * calm)  # there are none on the smooth ground beside them
    limit = np.maximum(np.exp(2 * (fit.limit - calm)), (_SPECKS * specks) ** 2 * shape_energy)
    excess = ((energy - explained).clip(min=0) / limit) ** 2
    # Among specks, detail that stands out is only turned down to the limit.
    kept = np.maximum(1 / (1 + excess * excess), specks / np.sqrt(np.sqrt(1 + excess)))

    # What the enlarger guessed beyond the model's resolution gives way to real detail, or a texture would look painted.
    guessed = crisp - convolved(crisp, kernel)
    guess, energy = luma(guessed), energy * kept * kept
    way = energy / (energy + _nearby(guess * guess, unit) + 1e-3)
    sharp = grey + luma(crisp)
    sides = local_min(sharp, 1.5 * unit), local_max(sharp, 1.5 * unit)
    steeper = sharpness.steeper(sharp, shape_energy, sides, unit) * (1 - 0.7 * way) * (1 - ink**2)
    amount = sharpness.amounts(sharp - guess * way, steeper, borrowed * kept, fit.finest, fit.freedom, unit)
    kept *= 1 + sharpness.MORE_DETAIL * amount

    added = crisp - guessed * way[..., None] + (steeper * amount)[..., None] + detail * kept[..., None]
    added = evened(added, drawn, fit.outline, fit.roughness, unit)
    if fit.border.any():
        added *= _share_between(sides, grey, luma(added), fit.border)[..., None]
    return drawn + added, kept


def _share_between(sides: tuple[Array, Array], grey: Array, added: Array, border: Array) -> Array:
    """A ragged border mixes the surfaces on its two sides. What is lighter or darker than both is a stray speck."""
    low, high = sides
    room = 3 + 0.06 * (step := high - low)
    allowed = between(grey + added, low - room, high + room) - grey
    return 1 - border * step / (step + 20) * (1 - (allowed * added + 0.1) / (added * added + 0.1)).clip(0, 1)


def _nearby(values: Array, unit: float) -> Array:
    return blurred(values, 0.7 * unit, 2.5)


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...c,...c", first, second) / 3
