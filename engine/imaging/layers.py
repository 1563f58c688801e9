"""Treats an edit as a layer in a photo editor: fades it, or separates it from its source."""

import numpy as np

from .arrays import Array, by_strips, from_levels, levels, white_of
from .transparency import filled, is_transparent


def layer_of(source: Array, result: Array, mask: Array, deep: bool = False, empty: Array | None = None) -> Array:
    """Returns an RGBA image that gives `result` when it is laid over `source` in the normal blend mode.

    Its alpha is `mask`, or more where a weaker layer could not reach the result's colour.
    `deep` is as for `from_levels`. If `empty` is given, the layer is drawn into that array of zeros.
    """
    is_clipped = is_transparent(result)

    def layer(old: Array, new: Array, share: Array) -> Array:
        before, change = levels(old[..., :3]), levels(new[..., :3]) - levels(old[..., :3])
        needed = np.abs(change) / np.maximum(np.where(change > 0, 255 - before, before), 1e-6)
        needed = np.maximum(np.maximum(needed[..., 0], needed[..., 1]), np.maximum(needed[..., 2], share))
        if old.shape[-1] == 4 and not is_clipped:  # a transparent part was filled, so nothing lies under the layer
            needed[levels(old[..., 3]) < 255] = 1
        alpha = np.ceil(255 * needed.clip(0, 1))[..., None] / np.float32(255)
        if is_clipped:
            alpha *= new[..., 3:] > 0
        colours = np.where(alpha > 0, before + change / np.maximum(alpha, 1e-6), 0)
        return from_levels(np.dstack([colours, 255 * alpha]), result.dtype, deep)

    whole = np.zeros((*mask.shape, 4), result.dtype) if empty is None else empty
    if len(rows := np.flatnonzero(mask.any(axis=1) | (source.shape[-1] == 4))):
        part = np.s_[rows[0] : rows[-1] + 1]
        by_strips(layer, source[part], result[part], mask[part], out=whole[part])
    return whole


def faded(source: Array, result: Array, strength: float, deep: bool) -> Array:
    """Returns the result at a lower strength. Transparency that was filled stays filled."""

    def fade(old: Array, new: Array) -> Array:
        if new.shape[-1] == 4:
            old = old if old.shape[-1] == 4 else np.dstack([old, np.full_like(new[..., 3], white_of(new.dtype))])
            # What an edit cuts away is blackened, but it has to fade out in its own colours.
            new = np.dstack([np.where(new[..., 3:] == 0, old[..., :3], new[..., :3]), new[..., 3]])
        mixed = from_levels(levels(old) + (levels(new) - levels(old)) * strength, result.dtype, deep)
        return np.where(old == new, old, mixed)

    return by_strips(fade, source if is_transparent(result) else filled(source), result)
