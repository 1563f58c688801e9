"""Blends an edit into its source at full resolution, tile by tile. Pixels with zero weight are not touched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import ndimage

from ..arrays import Array, bounds_of, from_levels, is_deep, levels, part_of, size_of, thread_pool, tiles
from ..detail.transfer import Transfer
from ..sizing import Box
from ..texture.borrowing import Borrowed
from ..texture.grain import Grain
from .cast import Cast
from .margins import Margins

_TILE = 512
_MESH = 64  # pixels between the points at which the flow is followed exactly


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


def blend(source: Array, edit: Image.Image | Array, weight: Array, corrections: Corrections) -> Array:
    """`edit` and `weight` have the source's size."""
    result, pixels, size, deep = source.copy(), np.asarray(edit), size_of(source), is_deep(source)

    def drawn(box: Box) -> Array:
        patch = corrections.cast.undo(sampled(pixels, box, corrections.flow), box, size)
        borrowed = np.zeros(patch.shape[:2], np.float32)
        if (margins := corrections.margins) and (share := part_of(margins.filled, box, size)[..., None]).any():
            patch += share * (part_of(margins.pixels, box, size) - patch)
        if corrections.texture:
            detail, borrowed = corrections.texture.within(box)
            patch += detail
        if corrections.grain:  # borrowed detail brings its own grain
            patch += corrections.grain.within(box, size) * np.sqrt((1 - borrowed**2).clip(min=0))[..., None]
        return patch

    def edited(box: Box, before: Array) -> Array:
        transfer = corrections.transfer
        if transfer is None or not (kept := part_of(transfer.kept, box, size)[..., None]).any():
            return drawn(box)
        patch = transfer.applied(before, box, size)
        return patch if kept.min() > 0.999 else patch * kept + drawn(box) * (1 - kept)

    def blend_tile(tile: Box) -> None:
        if not (used := weight[tile[1] : tile[3], tile[0] : tile[2]] > 0).any():
            return
        left, top, right, bottom = bounds_of(used)
        box = tile[0] + left, tile[1] + top, tile[0] + right, tile[1] + bottom
        inside = np.s_[box[1] : box[3], box[0] : box[2]]
        share, before = weight[inside][..., None], levels(source[inside])
        patch = edited(box, before)
        if corrections.seam is not None:
            patch += part_of(corrections.seam, box, size)
        if share.min() < 1:
            patch = before * (1 - share) + patch.clip(0, 255) * share
        np.copyto(result[inside], from_levels(patch, source.dtype, deep), where=share > 0)

    with thread_pool() as pool:
        list(pool.map(blend_tile, tiles(size, _TILE)))
    return result


def sampled(edit: Array, box: Box, flow: Array | None) -> Array:
    """Returns this box of the aligned edit, in levels."""
    left, top, right, bottom = box
    if flow is None or not flow.any():
        return levels(edit[top:bottom, left:right])
    xs, ys = (np.append(np.arange(start, stop, _MESH), stop) for start, stop in ((left, right), (top, bottom)))
    points = np.stack(np.meshgrid(xs, ys), axis=-1).astype(float)
    scale = np.divide(size_of(flow), size_of(edit))
    at = np.moveaxis((points * scale - 0.5)[..., ::-1], -1, 0)
    points += np.stack([ndimage.map_coordinates(flow[..., i], at, order=1, mode="nearest") for i in (0, 1)], -1) / scale
    low, high = np.floor(points.min(axis=(0, 1))).astype(int) - 3, np.ceil(points.max(axis=(0, 1))).astype(int) + 3
    rows, columns = (np.arange(low[i], high[i]).clip(0, edit.shape[1 - i] - 1) for i in (1, 0))
    window = levels(edit[rows][:, columns])
    mesh = list(_quads(xs - left, ys - top, points - low))
    size, method = (right - left, bottom - top), Image.Transform.MESH
    planes = [Image.fromarray(window[..., c]).transform(size, method, mesh, Image.Resampling.BICUBIC) for c in range(3)]
    return np.stack([np.asarray(plane) for plane in planes], axis=-1)


def _quads(xs: Array, ys: Array, points: Array) -> Iterator[tuple[Box, list[float]]]:
    for j, (top, bottom) in enumerate(pairwise(ys.tolist())):
        for i, (left, right) in enumerate(pairwise(xs.tolist())):
            corners = points[[j, j + 1, j + 1, j], [i, i, i + 1, i + 1]]
            yield (left, top, right, bottom), corners.ravel().tolist()
