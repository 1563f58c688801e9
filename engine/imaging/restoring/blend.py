"""Blends an edit into its source at full resolution, tile by tile. Pixels with zero weight are not touched."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..arrays import Array, bounds_of, from_levels, is_deep, levels, size_of, thread_pool, tiles, window_of
from ..detail.transfer import Transfer
from ..patch import Patch
from ..resampling import CUBIC, aligned_part, part_of, resampled
from ..sizing import Box, Size
from ..texture.borrowing import Borrowed
from ..texture.grain import Grain
from .cast import Cast
from .margins import Margins

_TILE = 512


@dataclass(frozen=True)
class Corrections:
    """The corrections applied to the edit before blending. Their arrays cover the whole frame, at any scale."""

    flow: Array | None = None
    cast: Cast = field(default_factory=Cast)
    seam: Array | None = None
    """Offsets in levels, added so that there is no visible step where the edit meets the source."""
    grain: Grain | None = None
    transfer: Transfer | None = None
    """Makes the parts that kept their structure from the source, instead of from the edit's pixels."""
    texture: Borrowed | None = None
    margins: Margins | None = None


def blend(source: Array, edit: Array, weight: Array, corrections: Corrections) -> Patch:
    """`weight` can have any size, and `edit` any up to the source's."""
    size, deep = size_of(source), is_deep(source)
    whole = _scaled(bounds_of(weight > 0), size_of(weight), size, 1) if weight.any() else (0, 0, 1, 1)
    pixels = source[window_of(whole)].copy()
    mask = np.zeros(pixels.shape[:2], np.float32)

    def blend_tile(tile: Box) -> None:
        left, top = whole[0] + tile[0], whole[1] + tile[1]
        share = part_of(weight, (left, top, whole[0] + tile[2], whole[1] + tile[3]), size)
        if not share.any():
            return
        used = bounds_of(share > 0)
        box, share = (left + used[0], top + used[1], left + used[2], top + used[3]), share[window_of(used)]
        before = levels(part_of(source, box, size), source.dtype)
        values = _edited(edit, before, box, size, corrections).clip(0, 255)
        if share.min() < 1:
            values = before + (values - before) * share[..., None]
        result, made = pixels[window_of(tile)][window_of(used)], from_levels(values, source.dtype, deep)
        for channel in range(3):
            np.copyto(result[..., channel], made[..., channel], where=share > 0)
        mask[window_of(tile)][window_of(used)] = share

    side = math.ceil(max(mask.shape) / math.ceil(max(mask.shape) / _TILE))  # tiles of one size keep all threads busy
    with thread_pool() as pool:
        list(pool.map(blend_tile, tiles(size_of(mask), side)))
    return Patch(whole, pixels, mask)


def _edited(edit: Array, before: Array, box: Box, size: Size, corrections: Corrections) -> Array:
    transfer = corrections.transfer
    if transfer is None or not (kept := part_of(transfer.kept, box, size)[..., None]).any():
        values = _drawn(edit, box, size, corrections)
    else:
        values = transfer.applied(before, box, size)
        if kept.min() <= 0.999:
            values += (_drawn(edit, box, size, corrections) - values) * (1 - kept)
    return values if corrections.seam is None else values + part_of(corrections.seam, box, size)


def _drawn(edit: Array, box: Box, size: Size, corrections: Corrections) -> Array:
    enlarged, texture = partial(_enlarged, edit, size, corrections), corrections.texture
    values, borrowed = texture.added(enlarged, box) if texture else (enlarged(box), np.zeros(1, np.float32))
    if corrections.grain:  # borrowed detail brings its own grain
        values += corrections.grain.within(box, size, np.sqrt((1 - borrowed**2).clip(min=0)))
    return values


def _enlarged(edit: Array, size: Size, corrections: Corrections, box: Box) -> Array:
    """The edit is corrected at its own resolution, and then enlarged."""
    own_size = size_of(edit)
    own = _scaled(box, size, own_size, CUBIC.reach + 1)
    values = corrections.cast.undo(aligned_part(edit, own, corrections.flow), own, own_size)
    if (margins := corrections.margins) and (share := part_of(margins.filled, own, own_size)[..., None]).any():
        values = values + share * (part_of(margins.pixels, own, own_size) - values)
    if own_size != size:
        columns, rows = ((np.arange(box[i], box[i + 2]) + 0.5) * own_size[i] / size[i] - 0.5 - own[i] for i in (0, 1))
        values = resampled(values, rows, columns, CUBIC)
    return values


def _scaled(box: Box, size: Size, other: Size, margin: int) -> Box:
    """Returns the box in an image of the other size. If that differs, it gets a margin of the coarser one's pixels."""
    if size == other:
        return box
    scale = np.divide(other, size)
    left, top = np.floor(box[:2] * scale - margin * scale.clip(min=1)).clip(min=0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(box[2:] * scale + margin * scale.clip(min=1)), other).astype(int).tolist()
    return left, top, right, bottom
