"""Turns a mask into the crop that the model edits, and the weights with which the result is blended back."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.notices import Notice, warn
from ...common.options import EditOptions
from ..arrays import Array, bounds_of, size_of, tiles, window_of
from ..filters import distance_to, fade
from ..resampling import resized
from ..sizing import Box, Size

_NOTHING, _MOST_LABELS = 3.5 / 255, 64.5 / 255
_LEAST_BACKGROUND = 0.1  # with less true black than this, a level of 1 or 2 is the background and not a label
_SMALLEST_CROP = 256  # pixels; a smaller one, enlarged to the working size, shows the model only blur
_NARROWEST = 4


@dataclass(frozen=True)
class Selection:
    box: Box
    weight: Array
    """The blend weight for each pixel in the box: 1 on the mask, falling to 0 across the feathered edge."""

    @property
    def window(self) -> tuple[slice, slice]:
        return window_of(self.box)


def without_floor(mask: Array) -> Array:
    """Drops faint values, because a black background is seldom exactly black and JPEG adds ringing around edges.

    The rest is scaled up to 1, so that a half-opaque brush counts in full. So does each label of a segmenter.
    """
    result = np.zeros(mask.shape, np.float32)
    if (strongest := float(mask.max())) > 0:
        part = (..., *window_of(bounds_of(mask.reshape(-1, *mask.shape[-2:]).max(axis=0) > 0)))
        if strongest <= _MOST_LABELS and _has_labels(mask):
            result[part] = mask[part] > 0
        else:
            np.divide(mask[part], strongest, out=result[part], where=mask[part] > max(_NOTHING, strongest / 8))
    return result


def _has_labels(mask: Array) -> bool:
    """A segmenter numbers its objects 1, 2, 3, which looks black. Unlike noise, each number fills an area."""
    if (mask == 0).mean() < _LEAST_BACKGROUND:
        return False
    marked = mask[:-1, :-1] > 0
    is_flat = (mask[:-1, :-1] == mask[1:, :-1]) & (mask[:-1, :-1] == mask[:-1, 1:])
    return bool(marked.any() and is_flat[marked].mean() > 0.6)


def merged(masks: Sequence[Array]) -> Array:
    """Returns one mask that covers all that `masks` do, at the size of the largest."""
    size = max(map(size_of, masks))
    return functools.reduce(np.maximum, (_at_size(mask, size) for mask in masks))


def _at_size(mask: Array, size: Size) -> Array:
    mask = without_floor(mask)
    return mask if size_of(mask) == size else without_floor(resized(mask, size))


def warn_if_stretched(mask_size: Size, image_size: Size) -> None:
    if abs(mask_size[0] / mask_size[1] * image_size[1] / image_size[0] - 1) > 0.03:
        warn(Notice("photos.mask_stretched", mask=mask_size, image=image_size))


def select(
    mask: Array, size: Size, options: EditOptions, keep_shape: bool = False, crops: bool = True
) -> Selection | None:
    """Stretches the mask to `size` and chooses a crop around it, or returns None for an empty mask.

    With `keep_shape`, the crop has the image's aspect ratio. Without `crops`, it is the whole image.
    """
    mask = _at_size(mask, size)
    if not mask.any():
        return None
    box = crop_around(bounds_of(mask), size, options, keep_shape) if crops else (0, 0, *size)
    return Selection(box, _feathered(mask[box[1] : box[3], box[0] : box[2]], options))


def crop_around(bounds: Box, size: Size, options: EditOptions, keep_shape: bool = False) -> Box:
    """For the mask inside this crop, it returns the whole crop."""
    sides = [bounds[2] - bounds[0] + 2 * options.mask_grow, bounds[3] - bounds[1] + 2 * options.mask_grow]
    margin = max(options.mask_feather, options.mask_context * max(*sides, _SMALLEST_CROP / 2))
    wanted = [side + 2 * margin for side in sides]
    wanted = [max(side, _SMALLEST_CROP, max(wanted) / _NARROWEST) for side in wanted]
    if keep_shape:
        scale = max(side / whole for side, whole in zip(wanted, size, strict=True))
        wanted = [scale * whole for whole in size]
    width, height = (min(math.ceil(side), whole) for side, whole in zip(wanted, size, strict=True))
    left = min(max(0, (bounds[0] + bounds[2] - width) // 2), size[0] - width)
    top = min(max(0, (bounds[1] + bounds[3] - height) // 2), size[1] - height)
    return left, top, left + width, top + height


def _feathered(mask: Array, options: EditOptions) -> Array:
    weight, core, reach = mask.copy(), mask >= 0.5, options.mask_grow + options.mask_feather
    # Work in tiles, because a distance transform of a whole large image takes gigabytes of RAM.
    for left, top, right, bottom in tiles(size_of(mask), 512 + 2 * reach) if reach else ():
        x, y = max(0, left - reach), max(0, top - reach)
        window, inner = core[y : bottom + reach, x : right + reach], np.s_[top - y : bottom - y, left - x : right - x]
        if window.any():
            distance = np.zeros_like(window[inner], float) if window[inner].all() else distance_to(window)[inner]
            spread = fade((distance - options.mask_grow).clip(min=0), options.mask_feather or 1e-6)
            np.maximum(weight[top:bottom, left:right], spread, out=weight[top:bottom, left:right])
    return weight
