"""Finds faint round changes, such as removed sensor dust, which show only against the differences right around them."""

import numpy as np

from ..arrays import Array, hypot
from ..detail.gains import cells
from ..filters import blurred, grown, local_max

RADIUS = 8  # pixels; a larger spot shows at a coarse scale
_FAINTEST, _DARKEST_DUST = 1.5, 14.0  # levels
_ANGLES = np.arange(24) * np.pi / 12
_RINGS = np.multiply.outer([5, 7, 9.5, 12], np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], -1)).round().astype(int)
"""The surroundings of a spot, as offsets at half the size."""


def spot_scores(difference: Array, misplaced: Array) -> Array:
    """Returns, at the middle of each spot, how many times it exceeds what varies around it. All else is 0.

    `difference` is in brightness. `misplaced` is the part of it that the editor's usual slip can explain.
    """
    small = blurred(cells(difference, 2), 0.9)
    small -= blurred(small, 8)
    size = np.abs(small)
    y, x = np.nonzero((size > _FAINTEST) & (size == local_max(size, 3)))
    rows, columns = (at[:, None, None] + _RINGS[..., axis] for axis, at in enumerate((y, x)))
    rings = small[rows.clip(0, len(small) - 1), columns.clip(0, small.shape[1] - 1)] * np.sign(small[y, x, None, None])
    ground = rings.mean(axis=(1, 2))
    height = size[y, x] - ground
    stands_alone = rings[:, 0].max(axis=1) - ground < height / 2  # and is no part of a line
    scores = np.zeros_like(difference)
    scores[2 * y, 2 * x] = stands_alone * height / hypot(rings.std(axis=(1, 2)) + 0.1, 2 * misplaced[2 * y, 2 * x])
    return scores


def dust_among(spots: Array, difference: Array) -> Array:
    """`spots` is a mask of their middles. Returns a mask of those that only shade what is under them."""
    if not spots.any():
        return spots
    peak, spread = local_max(np.abs(blurred(difference, 0.8)), RADIUS), np.abs(blurred(difference, 2))
    return grown(spots & (peak < np.minimum(2.2 * spread, _DARKEST_DUST)), RADIUS + 4)
