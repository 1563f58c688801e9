"""From a mask to the crop that the model edits, and the weight with which it goes back."""

import math
from dataclasses import dataclass

import numpy as np

from ..settings import MaskSettings
from .arrays import Array, distance_to, fade, resized, size_of, tiles
from .sizing import Box, Size

_NOTHING = 0.5 / 255
_SMALLEST_CROP = 256  # pixels; a smaller one, enlarged to the working size, shows the model only blur
_NARROWEST = 4


@dataclass(frozen=True)
class Selection:
    box: Box
    weight: Array
    """Inside the box: 1 over the mask, falling to 0 across the feather."""


def select(mask: Array, size: Size, settings: MaskSettings, keep_shape: bool = False) -> Selection | None:
    """None for an empty mask. The mask is stretched to `size`. With `keep_shape`, the crop has the picture's shape."""
    if not mask.max() > _NOTHING:
        return None
    mask = mask if size_of(mask) == size else resized(mask, size)
    mask = np.where(mask > _NOTHING, mask / mask.max(), 0).astype(np.float32)  # a half-opaque brush counts in full
    if not mask.any():
        return None
    columns, rows = (np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1))
    box = _crop_around(
        (int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1), size, settings, keep_shape
    )
    return Selection(box, _feathered(mask[box[1] : box[3], box[0] : box[2]], settings))


def _crop_around(bounds: Box, size: Size, settings: MaskSettings, keep_shape: bool) -> Box:
    sides = [bounds[2] - bounds[0] + 2 * settings.grow, bounds[3] - bounds[1] + 2 * settings.grow]
    margin = max(settings.feather, settings.context * max(*sides, _SMALLEST_CROP / 2))
    wanted = [side + 2 * margin for side in sides]
    wanted = [max(side, _SMALLEST_CROP, max(wanted) / _NARROWEST) for side in wanted]
    if keep_shape:
        scale = max(side / whole for side, whole in zip(wanted, size, strict=True))
        wanted = [scale * whole for whole in size]
    width, height = (min(math.ceil(side), whole) for side, whole in zip(wanted, size, strict=True))
    left = min(max(0, (bounds[0] + bounds[2] - width) // 2), size[0] - width)
    top = min(max(0, (bounds[1] + bounds[3] - height) // 2), size[1] - height)
    return left, top, left + width, top + height


def _feathered(mask: Array, settings: MaskSettings) -> Array:
    weight, core, reach = mask.copy(), mask >= 0.5, settings.grow + settings.feather
    # In tiles, because a distance transform of a whole large picture takes gigabytes.
    for left, top, right, bottom in tiles(size_of(mask), 512 + 2 * reach) if reach else ():
        x, y = max(0, left - reach), max(0, top - reach)
        window, inner = core[y : bottom + reach, x : right + reach], np.s_[top - y : bottom - y, left - x : right - x]
        if window.any():
            distance = np.zeros_like(window[inner], float) if window[inner].all() else distance_to(window)[inner]
            spread = fade((distance - settings.grow).clip(min=0), settings.feather or 1e-6)
            np.maximum(weight[top:bottom, left:right], spread, out=weight[top:bottom, left:right])
    return weight
