"""Blend an edit into its source at full resolution, tile by tile, touching only where its weight is above zero."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import ndimage

from .arrays import Array, from_levels, levels, resized, size_of, tiles
from .cast import Cast
from .sizing import Box

_TILE = 512
_MESH = 64  # pixels between the points at which the flow is followed exactly


@dataclass(frozen=True)
class Corrections:
    """What is done to the edit on its way in. The arrays are at any scale, but for the grain."""

    flow: Array | None = None
    cast: Cast = field(default_factory=Cast)
    seam: Array | None = None
    """Levels to add, so that the edit meets the source without a step."""
    grain: Array | None = None


def blend(source: Array, edit: Image.Image, weight: Array, corrections: Corrections) -> Array:
    """`edit` and `weight` have the source's size."""
    result, pixels = source.copy(), np.asarray(edit)

    def blend_tile(box: Box) -> None:
        left, top, right, bottom = box
        share = weight[top:bottom, left:right, None]
        if not share.any():
            return
        patch = corrections.cast.undo(_sampled(pixels, box, corrections.flow))
        if corrections.seam is not None:
            across, down = np.divide(size_of(corrections.seam), size_of(source))
            area = (
                left * across,
                top * down,
                min(right * across, corrections.seam.shape[1]),
                min(bottom * down, len(corrections.seam)),
            )
            patch += resized(corrections.seam, size_of(patch), area)
        if corrections.grain is not None:
            patch += corrections.grain[: bottom - top, : right - left]
        original = source[top:bottom, left:right]
        mixed = levels(original) * (1 - share) + patch * share
        result[top:bottom, left:right] = np.where(share > 0, from_levels(mixed, source.dtype), original)

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        list(pool.map(blend_tile, tiles(size_of(source), _TILE)))
    return result


def _sampled(edit: Array, box: Box, flow: Array | None) -> Array:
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
