"""Fits one smooth change of colour and light to the whole image, ignoring the parts that do not follow it."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
import scipy

from ..arrays import Array, by_strips, length, luma, product
from ..filters import blurred

_SAMPLES = 8000


def overall_tone(source: Array, edit: Array, visible: Array) -> Callable[[Array], Array]:
    """Returns the change that brings most of the source's `visible` pixels closest to the edit.

    It can be applied to any image of the source's size.
    """
    places = _places(visible)
    chosen = np.random.default_rng(0).choice(np.flatnonzero(visible), _SAMPLES)
    before, after = (each[np.unravel_index(chosen, visible.shape)] for each in (source, edit))
    inputs, wanted = _terms(before, places[:, chosen]).T.astype(float), after - before
    # A clipped pixel does not say how far the change would have taken it.
    unclipped = np.where((np.abs(after - 127.5) < 125).all(axis=-1), 1, 0.05)
    weight, damping = unclipped, np.diag([1e-8] * 4 + [2e-5] * (inputs.shape[1] - 4))
    for _ in range(8):
        weighted = inputs.T * (weight / weight.sum())
        matrix = np.linalg.solve(product(weighted, inputs) + damping, product(weighted, wanted))
        error = length(wanted - inputs @ matrix)
        weight = unclipped / (1 + (error / (1.5 * np.median(error) + 0.5)) ** 2) ** 2

    def change(image: Array) -> Array:
        def changed(strip: Array, at: Array) -> Array:
            offsets = np.einsum(
                "tn,tc->cn", _terms(strip.reshape(-1, 3), at.reshape(-1, 2).T), matrix.astype(np.float32)
            )
            return (strip + offsets.T.reshape(strip.shape)).clip(0, 255)

        return by_strips(changed, image, places.T.reshape(*visible.shape, 2), out=np.empty_like(image, np.float32))

    return change


def continued(edit: Array, toned: Array, visible: Array) -> Array:
    """Fills the part of the edit that is not `visible` from the toned source, with no step where the two meet."""
    if visible.all():
        return edit
    inside = visible[..., None]
    nearby = blurred((edit - toned) * inside, 3) / (blurred(inside, 3) + 1e-6)
    distance, (rows, columns) = scipy.ndimage.distance_transform_edt(~visible, return_indices=True)
    reach = np.exp(-distance / (0.03 * max(visible.shape))).astype(np.float32)[..., None]
    return np.where(inside, edit, toned + blurred(nearby[rows, columns], 2) * reach)


def _places(visible: Array) -> Array:
    """Returns each pixel's y and x from -0.5 to 0.5. They stop at the edge of what is visible, to avoid guessing."""
    ranges = [np.flatnonzero(visible.any(axis=axis)) for axis in (1, 0)]
    y, x = (np.arange(side).clip(seen[0], seen[-1]) / side for side, seen in zip(visible.shape, ranges, strict=True))
    return (np.stack(np.meshgrid(y, x, indexing="ij")).reshape(2, -1) - 0.5).astype(np.float32)


def _terms(pixels: Array, places: Array) -> Array:
    """Returns a cubic in the colour, and a quadratic in the position that can add to the colour or multiply it."""
    colours, (y, x) = np.ascontiguousarray(pixels.T) / np.float32(128) - 1, places
    slopes, grey = (x, y, x * x, x * y, y * y), luma(colours.T)
    squares = [first * second for first, second in combinations_with_replacement(colours, 2)]
    cubes = [colour * colour * colour for colour in colours]
    return np.stack([np.ones_like(x), *colours, *squares, *cubes, *slopes, *(slope * grey for slope in slopes)])
