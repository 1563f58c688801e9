"""Tells two kinds of small marks apart, which the model draws alike, as a smudge on a plain ground.

Specks, such as distant rocks on snow, need the detail of their matches, or they look like dabs of paint. Print must not
get it, because it would then spell what is printed elsewhere. The matches show which of the two a smudge is: the
strokes of print lie on a plain ground and cross its lines, and one line of print looks much like another to the model.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, hypot, ramp
from ..filters import blurred
from .fine_detail import Measures
from .matching import Matches

_AROUND = 2  # places; the sigma within which they are judged together
_PRINT = 0.12  # the least score of print
_POINTS = 0.4  # the thinnest handwriting stays below this measure of points, and stars are above it
_FAINTEST = 4.0  # levels of loose detail; less is the paper or its grain


@dataclass(frozen=True)
class Marks:
    """For each place of a grid."""

    is_print: Array
    ink: Array
    """How likely the match is to have a letter, from 0 to 1. It is negative if that is darker than its ground."""
    specks: Array
    """From 0 up to 1 among specks."""
    border: Array
    """From 0 up to 1 where two surfaces meet, such as a forest and the sky."""
    roughness: Array
    """How many levels of the match's detail have no one direction. On a clean outline that is only the grain."""
    raggedness: Array
    """How many levels of detail a border may have. That is little, unless its matches are rough all along."""


def find_marks(matches: Matches, theirs: Measures, wanted: Array) -> Marks:
    def on_grid(values: Array) -> Array:
        result = np.zeros(wanted.shape, np.float32)
        result[wanted] = values
        return result

    (drawn, drawn_slopes), (borrowed, borrowed_slopes) = _direction(matches.slopes[wanted]), _direction(theirs.slopes)
    along = np.einsum("in,in->n", drawn, borrowed) / borrowed_slopes
    # Loose detail does not run along what the model drew. An outline or a wire has little, however sharp it is.
    loose = on_grid(theirs.strength * (1 - along / (hypot(*drawn) + 1e-3)).clip(0, 1))
    looseness, ink, energy = loose * matches.gains / matches.contrast, on_grid(theirs.ink), loose**2

    ground = _typical(ink, energy)
    # The factors are from a regression that told print from the other marks in about 100 photos.
    score = np.abs(ground) - _typical(2 * on_grid(along / drawn_slopes) + 0.6 * matches.apart, energy)
    score -= 3 * (_typical(on_grid(theirs.points), energy) - _POINTS).clip(min=0)
    shapes = matches.contrast**2 * wanted
    # On a faint step, mere grain would pass for a ragged border.
    border = ramp(_typical(matches.step / matches.contrast, shapes), 5, 8) * ramp(matches.step, 25, 50)
    score -= border  # print has the same ground on both sides
    # Print that is large enough for the model has little loose detail, and is treated like any outline.
    is_print = (score > _PRINT) & (_typical(looseness, energy) > 1.15) & (ink * np.sign(ground) > 0.2)
    is_print &= loose > _FAINTEST
    # A single word, such as that on a key, has too little around it to be sure.
    likely = ramp(score, _PRINT - 0.25, _PRINT - 0.1) * ramp(looseness, 0.4, 0.7) * (loose > _FAINTEST)

    all_over = ramp(np.exp(_typical(np.log(looseness * matches.likeness + 0.05), shapes)), 0.85, 1.25)
    on_a_ground = ramp(_typical(np.abs(ink), shapes), 0.15, 0.3)
    specks = all_over * on_a_ground * (1 - matches.outline) * (1 - border) * ramp(score, _PRINT, _PRINT - 0.1)
    roughness = on_grid(theirs.strength * np.sqrt((1 - hypot(*borrowed) / borrowed_slopes).clip(min=0))) * matches.gains
    is_ragged = ramp(_typical(roughness / (on_grid(theirs.strength) * matches.gains + 0.1), shapes), 0.48, 0.6)
    raggedness = np.exp(_typical(np.log(roughness + 0.3), shapes)) * (1.2 + 2.6 * is_ragged)
    return Marks(is_print, np.sign(ground) * np.maximum(likely, is_print), specks, border, roughness, raggedness)


def _direction(slopes: Array) -> tuple[Array, Array]:
    """Returns a vector that is alike for slopes that run alike, and the greatest length that it could have."""
    (yy, xy), (_, xx) = np.moveaxis(slopes, 0, -1)
    return np.stack([xx - yy, 2 * xy]), xx + yy + 1e-3


def _typical(values: Array, weight: Array) -> Array:
    return blurred(values * weight, _AROUND) / (blurred(weight, _AROUND) + 1e-6)
