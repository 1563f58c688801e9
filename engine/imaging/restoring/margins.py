"""Carries an edit on into the strips along the source's edges that its editor cropped away."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...common.notices import Notice
from ..arrays import Array, length, luma

_WIDEST = 0.2  # of the side; making up more than this would show more than the cut does
_RIM = 2  # pixels; an editor's outermost ones are often darker or smeared
_VISIBLE = 5.0  # levels
_STEEPEST = 2.0
_SPREAD = 1.5  # how much a change widens for each pixel beyond the edge, because it may leave the frame at a slant


@dataclass(frozen=True)
class Margins:
    pixels: Array
    """The whole aligned edit, with the strips filled."""
    filled: Array
    """A mask of the strips."""
    region: Array
    """The changes, carried on through the strips."""
    is_cut: bool
    """Whether a change meets a strip that is too wide to fill."""

    def notice(self, weight: Array) -> Notice | None:
        if self.is_cut:
            return Notice("restore.change_is_cut")
        return Notice("restore.carried_on") if (weight[self.filled] == 1).any() else None


def carried_on(source: Array, edit: Array, visible: Array, region: Array | None = None) -> Margins | None:
    """All have one size, and are aligned. Returns None if the edit shows all of the source."""
    if visible.all() or not visible.any():
        return None
    region = np.zeros_like(visible) if region is None else region.copy()
    pixels, filled, is_cut = edit.copy(), np.zeros_like(visible), False
    for turn in range(4):
        old, own, seen, changed, strip = (np.rot90(each, turn) for each in (source, pixels, visible, region, filled))
        # The strip's depth is taken where it is greatest, because drift can slant or bend the edit's edge.
        depth = int(np.quantile(seen.argmax(axis=0)[seen.any(axis=0)], 0.95))
        if depth == 0 or (depth := depth + _RIM) + 4 > len(own):
            continue
        differs = ndimage.uniform_filter1d(length(own[depth - _RIM] - old[depth - _RIM]), 3) > _VISIBLE
        meets = changed[depth : depth + 4 * _RIM].any(axis=0) & ndimage.maximum_filter1d(differs, 25)
        if depth > _WIDEST * len(own):
            is_cut |= bool(meets.any())
            continue
        own[:depth], strip[:depth] = _mirrored(own[depth:], depth), True
        if meets.any():
            changed[depth : depth + 4 * _RIM] |= meets
            changed[:depth] |= ndimage.distance_transform_edt(~meets) <= _SPREAD * np.arange(depth, 0, -1)[:, None]
    return Margins(pixels, filled, region, is_cut)


def _mirrored(below: Array, depth: int) -> Array:
    """Returns `depth` rows to go above an image. It is mirrored along its outlines, so that they run straight on."""
    down, across = np.gradient(ndimage.gaussian_filter(luma(below[: max(6, depth // 2)]), 1))
    both, along, against = (
        ndimage.gaussian_filter1d(each.mean(axis=0), max(4, depth)) for each in (down * across, across**2, down**2)
    )
    slant = (-both / (along + 0.05 * against + 0.3)).clip(-_STEEPEST, _STEEPEST)
    rows, columns, last = np.arange(depth)[::-1, None], np.arange(below.shape[1]), below.shape[1] - 1
    mirror, edge = ((columns + slant * steps).round().clip(0, last).astype(int) for steps in (2 * rows + 1, rows + 1))
    run_on = ndimage.uniform_filter1d(below[0], 3, axis=0)[edge]
    texture = below[rows.clip(max=len(below) - 1), mirror] - run_on
    # What stands out from the texture is an object near the edge, which must not show twice. Further out the
    # mirror takes over, because the edge's own row would turn into streaks there.
    usual = (np.median(length(texture), axis=1, keepdims=True) + 1) * (1 + (rows / 6) ** 2)
    return run_on + texture / (1 + (length(texture) / (4 * usual)) ** 4)[..., None]
