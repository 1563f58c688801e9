"""Checks whether two images are a before-and-after pair, and aligns them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..common.errors import Step1XError
from ..common.notices import Notice
from .align import find_flow, in_frame, structure
from .arrays import Array, luma
from .resampling import warp
from .restoring.analysis import reduced

_SHAPE_TOLERANCE = 0.03
_SMALLEST = 32


@dataclass(frozen=True)
class Match:
    affine: Array
    """Maps (1, x, y) in the source to the offset of that point in the target, all in fractions of the image's sides."""
    drift: float
    """The mean offset, as a fraction of the longer side."""
    likeness: float
    """How well their edges agree once the drift is undone, from 0 to 1. It ignores colour and brightness."""


def check_shapes(source: Image.Image, target: Image.Image) -> None:
    if min(*source.size, *target.size) < _SMALLEST:
        raise Step1XError(Notice("photos.pair_too_small", limit=_SMALLEST))
    if abs(source.width * target.height / (source.height * target.width) - 1) > _SHAPE_TOLERANCE:
        raise Step1XError(Notice("photos.pair_of_two_shapes", source=source.size, target=target.size))


def match(source: Image.Image, target: Image.Image) -> Match:
    before, after = reduced(np.asarray(source), target.resize(source.size))
    flow = find_flow(before, after)
    height, width = flow.shape[:2]
    rows, columns = np.indices((height, width))[:, ::4, ::4].reshape(2, -1) + 0.5
    basis = np.stack([np.ones_like(rows), columns / width, rows / height], axis=1)
    affine = np.linalg.lstsq(basis, flow[::4, ::4].reshape(-1, 2) / (width, height), rcond=None)[0]
    first, second = (structure(luma(picture))[in_frame(flow)] for picture in (before, warp(after, flow)))
    # If either image has no edges, there is no evidence against the pair, so it is accepted.
    is_flat = min(first.std(), second.std()) < 0.02
    likeness = 1.0 if is_flat else abs(float(np.corrcoef(first, second)[0, 1]))
    drift = float(np.linalg.norm(flow, axis=-1).mean()) / max(width, height)
    return Match(affine, drift, likeness)


def registered(source: Image.Image, target: Image.Image, found: Match) -> tuple[Image.Image, Image.Image]:
    """Aligns the target to the source, and crops both to the area that they share.

    Only affine drift is undone, because local warping may be the retoucher's work.
    """
    target = target.resize(source.size, Image.Resampling.LANCZOS)
    width, height = source.size
    corners = np.array([[1, x, y] for y in (0, 1) for x in (0, 1)]) @ found.affine * (width, height)
    if np.abs(corners).max() < 0.3:
        return source, target
    (x0, y0), (xx, yx), (xy, yy) = found.affine * (width, height)
    matrix = (1 + xx / width, xy / height, x0, yx / width, 1 + yy / height, y0)
    moved = target.transform(source.size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    outside = (-corners[::2, 0].min(), -corners[:2, 1].min(), corners[1::2, 0].max(), corners[2:, 1].max())
    left, top, right, bottom = (int(np.ceil(1.15 * max(0, each))) + 1 for each in outside)
    box = left, top, width - right, height - bottom
    return source.crop(box), moved.crop(box)
