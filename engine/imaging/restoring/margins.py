"""Carries an edit on into the strips along the source's edges that its editor cropped away."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...common.notices import Notice
from ..arrays import Array, length, luma
from ..filters import blurred, distance_to, fade, local_max, local_mean, local_min
from ..labels import connected

_WIDEST = 0.2  # of the side; making up more than this would show more than the cut does
_RIM = 2  # pixels; an editor's outermost ones are often darker or smeared
_VISIBLE, _OTHER, _PLAINLY_OTHER = 5.0, 16.0, 40.0  # levels
_SLIP, _TONE_WIDTH = 8, 61  # pixels; how far off a redrawn outline may be, and how wide a change of tone is at least
_BAND = 12  # the rows along the edit's edge in which the two images are compared
_FLAT = 20.0  # a variance in levels; shapes that are fainter say nothing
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
        toned, alike = _toned(old[: depth + _BAND], own[depth : depth + _BAND])
        # Among shapes that the edit kept, a new colour is only their change of tone, unless that does not explain it.
        is_other = _without_gaps(_shows_something_else(old[depth:], own[depth:]) & (alike < 0.5), 2 * depth)
        is_other = np.where(alike < 0.5, is_other, _shows_something_else(toned[depth:], own[depth:], _PLAINLY_OTHER))
        toned, tone = toned[: depth + 1], toned[depth] - old[depth]
        differs = local_max((is_other | (length(tone) > _VISIBLE))[None], 12)[0]
        meets = changed[depth : depth + 4 * _RIM].any(axis=0) & differs
        if depth > _WIDEST * len(own):
            is_cut |= bool(meets.any())
            continue
        own[:depth], is_made_up = _strip(toned, own[depth:], is_other, alike)
        strip[:depth] = True
        if meets.any():
            meets = _without_gaps(meets, 2 * depth)
            changed[depth : depth + 4 * _RIM] |= meets
            near = distance_to(meets[None]) <= _SPREAD * np.arange(depth, 0, -1)[:, None]
            changed[:depth] |= connected(near, is_made_up)
    return Margins(pixels, filled, region, is_cut)


def _toned(source: Array, edit: Array) -> tuple[Array, Array]:
    """`edit` is the rows below the strip, and `source` is the strip and those rows.

    Returns `source` with the edit's change of tone, and for each column how surely both images show
    the same shapes there, from 0 to 1. Where they do, each shape keeps its own change, as a roof and the sky do.
    """
    depth = len(source) - len(edit)
    before, after = blurred(source[depth:], 1), blurred(edit, 1)
    tone = _usual_along(edit[0] - source[depth], _TONE_WIDTH)

    def nearby(values: Array) -> Array:
        return blurred(local_mean(values.mean(axis=0, keepdims=True), _BAND), 3)[0]

    old, new = nearby(before), nearby(after)
    shared, own, other = nearby(before * after) - old * new, nearby(before**2) - old**2, nearby(after**2) - new**2
    likeness = shared.sum(axis=-1) / np.sqrt((own.sum(axis=-1) + _FLAT) * (other.sum(axis=-1) + _FLAT))
    alike = ((likeness - 0.75) / 0.15).clip(0, 1)
    evenly = source + tone
    # The darkest and lightest colours are compared, because an outline that is a little off changes any average.
    (low, high), (new_low, new_high) = _range_of(before), _range_of(after)
    share = ((source - low) / (high - low + 1e-3)).clip(0, 1)
    dark, light = (_usual_along(each, 2 * _BAND + 1) for each in (new_low - low, new_high - high))
    by_shape = source + dark + (light - dark) * share
    is_sure = blurred(local_min(alike[None], _BAND / 2), 2)[..., None]  # nearer to something else, that is in the range
    return evenly + is_sure * (by_shape - evenly), alike


def _range_of(rows: Array) -> tuple[Array, Array]:
    """Returns the least and the most of each channel around each column."""
    return local_min(rows.min(axis=0)[None], _BAND)[0], local_max(rows.max(axis=0)[None], _BAND)[0]


def _usual_along(colours: Array, width: int) -> Array:
    """A smoothed running median, which ignores whatever is narrower than half of the odd `width`."""
    padded = np.pad(colours, ((width // 2,) * 2, (0, 0)), "symmetric")
    return blurred(np.sort(sliding_window_view(padded, width, 0))[None, ..., width // 2], width / 8)[0]


def _strip(toned: Array, below: Array, is_other: Array, alike: Array) -> tuple[Array, Array]:
    """The toned source is the best guess for a strip, except beyond something that the edit added or removed.

    Returns the strip, and a mask of where it is not the source.
    """
    source, step = toned[:-1], below[0] - toned[-1]
    beyond, distance = np.arange(len(source), 0, -1)[:, None], distance_to(is_other[None])
    joined, mirrored = source + step * np.exp(-beyond / _RIM)[..., None], _mirrored(below, len(source))
    # Above shapes that the edit kept, only a colour that their continuation lacks can belong to the thing.
    is_free = (alike < 0.5) | (_foreignness(source, mirrored) > _OTHER)
    # A thing that leaves the frame at a flat angle is followed for as long as it stands out.
    stands_out = (length(source - mirrored) > _OTHER) & (distance <= _SLIP + 3 * _SPREAD * beyond) & is_free
    near = (distance <= _SLIP + _SPREAD * beyond) & is_free
    thing = connected(connected(np.broadcast_to(is_other, near.shape), near), stands_out)
    share = fade(distance_to(thing) - 3, _SLIP)
    return joined + share[..., None] * (mirrored - joined), share > 0.5


def _without_gaps(columns: Array, reach: int) -> Array:
    return local_min(local_max(columns[None], reach), reach)[0]


def _shows_something_else(source: Array, edit: Array, least: float = _OTHER) -> Array:
    """For each column, whether the top of one image has a colour that the other has nowhere near."""
    tops = source[:_SLIP], edit[:_SLIP]
    each_way = (_foreignness(one[:3].mean(axis=0), other)[0] for one, other in (tops, tops[::-1]))
    return np.maximum(*each_way) > least


def _foreignness(colours: Array, image: Array) -> Array:
    """How far each colour lies outside those that the image has near the same place, in levels."""
    return length(colours - colours.clip(local_min(image, _SLIP), local_max(image, _SLIP)))


def _mirrored(below: Array, depth: int) -> Array:
    """Returns `depth` rows to go above an image. It is mirrored along its outlines, so that they run straight on."""
    down, across = np.gradient(blurred(luma(below[: max(6, depth // 2)]), 1))
    both, along, against = (
        blurred(each.mean(axis=0)[None], max(4, depth))[0] for each in (down * across, across**2, down**2)
    )
    slant = (-both / (along + 0.05 * against + 0.3)).clip(-_STEEPEST, _STEEPEST)
    rows, columns = np.arange(depth)[::-1, None], np.arange(below.shape[1])
    run_on = _between(local_mean(below[:1], 1), 0 * rows, columns + slant * (rows + 1))
    mirror = _between(below, rows.clip(max=len(below) - 1), columns + slant * (2 * rows + 1))
    # What stands out from the texture, or has a colour that the edge lacks, is an object, which must not show twice.
    other = length(mirror - run_on)
    usual = (np.median(other, axis=1, keepdims=True) + 1) * (1 + (rows / 6) ** 2)
    is_object = blurred(local_max(_foreignness(blurred(mirror, 3), run_on) > _OTHER, 8), 2)
    # There the edge's own row runs on, and gets softer, because it would turn into streaks.
    far = blurred(run_on, 12)
    plain = far + (run_on - far) * np.exp(-rows / 6)[..., None]
    return plain + (mirror - plain) * ((1 - is_object) / (1 + (other / (4 * usual)) ** 4))[..., None]


def _between(image: Array, rows: Array, columns: Array) -> Array:
    """Interpolates between columns, because whole ones would make a slanting line jagged."""
    columns = columns.clip(0, image.shape[1] - 1)
    left, right = (image[rows, whole(columns).astype(int)] for whole in (np.floor, np.ceil))
    return left + (right - left) * (columns % 1)[..., None]
