"""Evens out the detail along an outline or a thin line.

Sharpening turns the model's pixels into beads on a line, and pieces that were borrowed from several places fray it.
"""

import numpy as np

from ..arrays import Array, from_planes, hypot, luma, planes_of
from ..filters import blurred, gradient

_STEPS = np.array([-2.5, -1.7, -0.8, 0, 0.8, 1.7, 2.5], np.float32)  # along the outline, in the model's pixels
_BELL = np.exp(-(_STEPS**2) / 6)
_FAINTEST = 2.0  # levels in one of the model's pixels; a gentler slope has no clear direction


def evened(added: Array, drawn: Array, outline: Array, roughness: Array, unit: float) -> Array:
    """Returns the levels `added` to the enlarged edit `drawn`, with about `roughness` of them left uneven.

    `outline` is as in `Matches` but for every pixel, and `unit` is the width of the model's pixels.
    """
    if not outline.any():
        return added
    grey = luma(drawn)
    down, across = gradient(grey, 0), gradient(grey, 1)
    yy, xy, xx = (blurred(each, 1.2 * unit, 2.5) for each in (down * down, down * across, across * across))
    direction = xx - yy, 2 * xy
    # Corners, crossings and ends stay as they are.
    weight = outline * (10 * hypot(*direction) / (xx + yy + (_FAINTEST / unit) ** 2) - 8.5).clip(0, 1)
    at = np.flatnonzero(weight > 0)
    angle = np.arctan2(direction[1].take(at), direction[0].take(at)) / 2
    (y, x), down, across = np.divmod(at, grey.shape[1]), unit * np.cos(angle), -unit * np.sin(angle)
    planes = planes_of(added).reshape(3, -1).copy()
    uneven = planes.take(at, axis=1)
    for step, share in zip(_STEPS, _BELL / _BELL.sum(), strict=True):
        rows, columns = y + np.rint(step * down).astype(np.intp), x + np.rint(step * across).astype(np.intp)
        uneven -= share * planes.take(np.ravel_multi_index((rows, columns), grey.shape, "clip"), axis=1)
    left = 1 / np.sqrt(1 + np.einsum("cn,cn->n", uneven, uneven) / (3 * roughness.take(at) ** 2 + 1e-3))
    planes[:, at] -= uneven * (weight.take(at) * (1 - left))
    return from_planes(planes.reshape(3, *grey.shape))
