"""Chooses the crops in which the changed parts of a draft are drawn again."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import ndimage

from ..imaging.arrays import Array, size_of
from ..imaging.labels import labelled
from ..imaging.sizing import TOKEN_SIDE, Box, Size

_CONTEXT = 0.06  # what the model sees on each side of a change, as a share of the image's side
_NARROWEST = 2.0
_WORTH_CROPPING = 0.8  # crops with more of the image's area than this save too little
_MOST_PARTS = 24


@dataclass(frozen=True)
class Crop:
    box: Box
    area: Array
    """A mask of what is drawn, for the pixels in the box."""


def plan_crops(to_draw: Array, level: int) -> list[Crop]:
    """Each crop has whole tokens, and at least the area of `level` x `level`, which the model is known to edit.

    Parts share a crop where that is less work. If crops save little, the one crop is the whole image.
    """
    size = size_of(to_draw)
    everything = [Crop((0, 0, *size), to_draw)]
    labels, count = labelled(to_draw)
    if count > _MOST_PARTS:
        return everything
    found = enumerate(ndimage.find_objects(labels), 1)
    groups: dict[tuple[int, ...], Box] = {(label,): (x.start, y.start, x.stop, y.stop) for label, (y, x) in found}

    def cost(bounds: Box) -> int:
        left, top, right, bottom = _around(bounds, size, level)
        return (right - left) * (bottom - top)

    while len(groups) > 1:
        savings = {
            (a, b): cost(groups[a]) + cost(groups[b]) - cost(_union(groups[a], groups[b]))
            for a, b in combinations(groups, 2)
        }
        a, b = max(savings, key=savings.__getitem__)
        if savings[a, b] <= 0:
            break
        groups[a + b] = _union(groups.pop(a), groups.pop(b))
    if sum(map(cost, groups.values())) > _WORTH_CROPPING * to_draw.size:
        return everything
    boxes = {group: _around(bounds, size, level) for group, bounds in groups.items()}
    return [Crop(box, np.isin(labels[box[1] : box[3], box[0] : box[2]], group)) for group, box in boxes.items()]


def _union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _around(bounds: Box, size: Size, level: int) -> Box:
    whole, margin = np.array(size) // TOKEN_SIDE, _CONTEXT * math.sqrt(size[0] * size[1])
    low = np.floor((np.array(bounds[:2]) - margin) / TOKEN_SIDE).clip(min=0).astype(int)
    high = np.minimum(np.ceil((np.array(bounds[2:]) + margin) / TOKEN_SIDE).astype(int), whole)
    sides = high - low
    while (sides.prod() < (level // TOKEN_SIDE) ** 2 or sides.max() > _NARROWEST * sides.min()) and (
        sides < whole
    ).any():
        axis = sides.argmin()
        if sides[axis] == whole[axis] and sides.prod() >= (level // TOKEN_SIDE) ** 2:
            break  # the image itself is narrow
        sides[axis if sides[axis] < whole[axis] else 1 - axis] += 1
    left, top = (((low + high - sides) // 2).clip(0, whole - sides) * TOKEN_SIDE).tolist()
    return left, top, left + int(sides[0]) * TOKEN_SIDE, top + int(sides[1]) * TOKEN_SIDE
