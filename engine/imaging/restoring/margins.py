"""Carries an edit on into the strips along the source's edges that its editor cropped away."""

from dataclasses import dataclass

import numpy as np
import scipy

from ...common.notices import Notice
from ..arrays import Array, length, luma
from ..filters import blurred, connected, distance_to, fade, local_max, local_min

_WIDEST = 0.2  # of the side; making up more than this would show more than the cut does
_RIM = 2  # pixels; an editor's outermost ones are often darker or smeared
_VISIBLE, _OTHER = 5.0, 16.0  # levels
_SLIP, _TONE_WIDTH = 8, 61  # pixels; how far off a redrawn outline may be, and how wide a change of tone is at least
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
    pixels, filled, is_cut = edit.copy(order="K"), np.zeros_like(visible), False
    for turn in range(4):
        old, own, seen, changed, strip = (np.rot90(each, turn) for each in (source, pixels, visible, region, filled))
        # The strip's depth is taken where it is greatest, because drift can slant or bend the edit's edge.
        depth = int(np.quantile(seen.argmax(axis=0)[seen.any(axis=0)], 0.95))
        if depth == 0 or (depth := depth + _RIM) + 4 > len(own):
            continue
        is_other = _without_gaps(_shows_something_else(old[depth:], own[depth:]), 2 * depth)
        step = own[depth] - old[depth]
        tone = blurred(scipy.ndimage.median_filter(step, (_TONE_WIDTH, 1), mode="reflect")[None], _TONE_WIDTH / 8)[0]
        differs = scipy.ndimage.maximum_filter1d(is_other | (length(tone) > _VISIBLE), 25)
        meets = changed[depth : depth + 4 * _RIM].any(axis=0) & differs
        if depth > _WIDEST * len(own):
            is_cut |= bool(meets.any())
            continue
        own[:depth], is_made_up = _strip(old[:depth] + tone, own[depth:], step - tone, is_other)
        strip[:depth] = True
        if meets.any():
            meets = _without_gaps(meets, 2 * depth)
            changed[depth : depth + 4 * _RIM] |= meets
            near = distance_to(meets[None]) <= _SPREAD * np.arange(depth, 0, -1)[:, None]
            changed[:depth] |= connected(near, is_made_up)
    return Margins(pixels, filled, region, is_cut)


def _strip(source: Array, below: Array, step: Array, is_other: Array) -> tuple[Array, Array]:
    """The source is the best guess for a strip, except beyond something that the edit added or removed.

    Returns the strip, and a mask of where it is not the source. `step` is what the edit's edge differs from it by.
    """
    beyond, distance = np.arange(len(source), 0, -1)[:, None], distance_to(is_other[None])
    joined, mirrored = source + step * np.exp(-beyond / _RIM)[..., None], _mirrored(below, len(source))
    # A thing that leaves the frame at a flat angle is followed for as long as it stands out.
    stands_out = (length(source - mirrored) > _OTHER) & (distance <= _SLIP + 3 * _SPREAD * beyond)
    thing = connected(distance <= _SLIP + _SPREAD * beyond, stands_out)
    share = fade(distance_to(thing) - 3, _SLIP)
    return joined + share[..., None] * (mirrored - joined), share > 0.5


def _without_gaps(columns: Array, reach: int) -> Array:
    return local_min(local_max(columns[None], reach), reach)[0]


def _shows_something_else(source: Array, edit: Array) -> Array:
    """For each column, whether the top of one image has a colour that the other has nowhere near."""
    tops = [each[:_SLIP] for each in (source, edit)]
    beyond = []
    for one, other in (tops, tops[::-1]):
        least, most = local_min(other.min(axis=0)[None], _SLIP)[0], local_max(other.max(axis=0)[None], _SLIP)[0]
        colours = one[:3].mean(axis=0)
        beyond.append(length(colours - colours.clip(least, most)))
    return np.maximum(*beyond) > _OTHER


def _mirrored(below: Array, depth: int) -> Array:
    """Returns `depth` rows to go above an image. It is mirrored along its outlines, so that they run straight on."""
    down, across = np.gradient(scipy.ndimage.gaussian_filter(luma(below[: max(6, depth // 2)]), 1))
    both, along, against = (
        scipy.ndimage.gaussian_filter1d(each.mean(axis=0), max(4, depth))
        for each in (down * across, across**2, down**2)
    )
    slant = (-both / (along + 0.05 * against + 0.3)).clip(-_STEEPEST, _STEEPEST)
    rows, columns, last = np.arange(depth)[::-1, None], np.arange(below.shape[1]), below.shape[1] - 1
    mirror, edge = ((columns + slant * steps).round().clip(0, last).astype(int) for steps in (2 * rows + 1, rows + 1))
    run_on = scipy.ndimage.uniform_filter1d(below[0], 3, axis=0)[edge]
    texture = below[rows.clip(max=len(below) - 1), mirror] - run_on
    # What stands out from the texture is an object near the edge, which must not show twice. Further out the
    # mirror takes over, because the edge's own row would turn into streaks there.
    usual = (np.median(length(texture), axis=1, keepdims=True) + 1) * (1 + (rows / 6) ** 2)
    return run_on + texture / (1 + (length(texture) / (4 * usual)) ** 4)[..., None]
