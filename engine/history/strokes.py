"""A brush's strokes, as the panel sends them, and the masks that they paint."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..imaging.arrays import Array, hypot, thread_pool
from ..imaging.filters import fade
from ..imaging.resampling import resized
from ..imaging.sizing import Box, Size
from .tiles import SIDE, Tiles, boxes_in

MOST_POINTS = 20_000
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_MOST_WORK = 4e9  # distances, which take several seconds


class Stroke(BaseModel):
    """In the photo's pixels."""

    radius: float = Field(gt=0, le=10_000)
    points: list[tuple[_Coordinate, _Coordinate]] = Field(min_length=1, max_length=MOST_POINTS)


def painted_by(strokes: Sequence[Stroke], size: Size, softness: float) -> Tiles:
    """`softness` is the share of the radius over which the brush fades out."""
    rows = [(*a, *b, each.radius) for each in strokes for a, b in pairwise([each.points[0], *each.points])]
    lines = np.array(rows, np.float32).reshape(-1, 5)
    low = np.minimum(lines[:, :2], lines[:, 2:4]) - lines[:, 4:]
    high = np.maximum(lines[:, :2], lines[:, 2:4]) + lines[:, 4:]
    touched = (np.minimum(high, size) - low.clip(min=0) + SIDE).clip(min=0).prod(axis=1)
    if len(lines) > MOST_POINTS or (touched / (lines[:, 4].min(initial=128) / 16).clip(1, 8) ** 2).sum() > _MOST_WORK:
        raise Step1XError(Notice("retouch.too_many_strokes"))

    def tile_at(box: Box) -> Array | None:
        near = lines[(low < box[2:]).all(axis=1) & (high > box[:2]).all(axis=1)]
        if not len(near):
            return None
        width, height = box[2] - box[0], box[3] - box[1]
        step = int(np.clip(near[:, 4].min() / 16, 1, 8))  # a wide brush is smooth enough to be enlarged
        counts = -(-width // step), -(-height // step)
        x, y = (np.linspace(box[i], box[i + 2], 2 * counts[i] + 1, dtype=np.float32)[1::2] for i in (0, 1))
        beyond = np.full(counts[::-1], np.inf, np.float32)
        for x0, y0, x1, y1, radius in near:
            across, down, length = x - x0, y[:, None] - y0, (x1 - x0) ** 2 + (y1 - y0) ** 2
            along = ((across * (x1 - x0) + down * (y1 - y0)) / max(length, 1e-6)).clip(0, 1)
            np.minimum(beyond, hypot(across - along * (x1 - x0), down - along * (y1 - y0)) / radius, out=beyond)
        cover = (255 * fade(resized(beyond, (width, height)) - 1 + softness, softness)).round().astype(np.uint8)
        return cover if cover.any() else None

    with thread_pool() as pool:
        boxes = list(boxes_in((0, 0, *size), size))
        return Tiles().changed({box[:2]: tile for box, tile in zip(boxes, pool.map(tile_at, boxes), strict=True)})
