"""A picture or a mask of which only some squares exist, so that an edit costs what it changed."""

import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..imaging.arrays import Array, thread_pool
from ..imaging.detail.gains import cells
from ..imaging.sizing import Box, Size

SIDE = 256
Place = tuple[int, int]
"""A tile's left and top in the photo."""
_PREVIEW_SIDE = 2048


def new_name() -> str:
    return uuid.uuid4().hex[:16]


def step_for(size: Size) -> int:
    """Returns how many of a photo's pixels lie along one of its preview's. It divides a tile's side."""
    return next(2**power for power in range(9) if max(size) <= _PREVIEW_SIDE * 2**power)


def boxes_in(box: Box, size: Size) -> Iterator[Box]:
    """Yields the box of each tile that `box` touches."""
    left, top, right, bottom = max(0, box[0]), max(0, box[1]), min(box[2], size[0]), min(box[3], size[1])
    for y in range(top // SIDE * SIDE, bottom, SIDE):
        for x in range(left // SIDE * SIDE, right, SIDE):
            yield x, y, min(x + SIDE, size[0]), min(y + SIDE, size[1])


def overlap(first: Box, second: Box) -> tuple[tuple[slice, slice], tuple[slice, slice]] | None:
    """Returns what two boxes share, as a window into each."""
    (left, top), (right, bottom) = map(max, first[:2], second[:2]), map(min, first[2:], second[2:])
    if left >= right or top >= bottom:
        return None
    one, other = ((slice(top - y, bottom - y), slice(left - x, right - x)) for x, y, *_ in (first, second))
    return one, other


def box_of(place: Place, tile: Array) -> Box:
    return *place, place[0] + tile.shape[1], place[1] + len(tile)


def reduced(pixels: Array, step: int) -> Array:
    """Averages squares of `step` pixels. A mask is rounded up, so that none of it is lost."""
    if step == 1:
        return pixels
    if len(pixels) > SIDE:
        with thread_pool() as pool:
            strips = pool.map(lambda top: reduced(pixels[top : top + SIDE], step), range(0, len(pixels), SIDE))
            return np.vstack(list(strips))
    means = cells(pixels, step)
    return (np.ceil(means) if pixels.ndim == 2 else means.round()).astype(pixels.dtype, order="C")


@dataclass(frozen=True, eq=False, repr=False)
class Tiles:
    """It is never changed, so its name stands for its contents."""

    by_place: Mapping[Place, Array] = field(default_factory=dict)
    name: str = field(default_factory=new_name)
    _small: dict[tuple[Place, int], Array] = field(default_factory=dict)

    def at(self, place: Place, step: int = 1) -> Array:
        if step > 1 and (place, step) not in self._small:
            self._small[place, step] = reduced(self.by_place[place], step)
        return self.by_place[place] if step == 1 else self._small[place, step]

    def changed(self, updates: Mapping[Place, Array | None]) -> "Tiles":
        """None removes a tile."""
        if not updates:
            return self
        tiles = {place: tile for place, tile in {**self.by_place, **updates}.items() if tile is not None}
        return Tiles(tiles, _small={key: tile for key, tile in dict(self._small).items() if key[0] not in updates})

    def drawn_on(self, canvas: Array, box: Box, step: int = 1) -> Array:
        """`canvas` shows `box`, which is in the pixels of a photo that is reduced by `step`."""
        for place in self.by_place:
            tile = self.at(place, step)
            if shared := overlap(box, box_of((place[0] // step, place[1] // step), tile)):
                canvas[shared[0]] = tile[shared[1]][..., : canvas.shape[-1]] if tile.ndim == 3 else tile[shared[1]]
        return canvas

    def bounds(self) -> Box | None:
        if not self.by_place:
            return None
        lefts, tops, rights, bottoms = zip(*(box_of(*each) for each in self.by_place.items()), strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)

    def includes(self, other: "Tiles") -> bool:
        mine, theirs = self.by_place, other.by_place
        return mine.keys() >= theirs.keys() and all(np.array_equal(mine[place], theirs[place]) for place in theirs)

    def equals(self, other: "Tiles") -> bool:
        return len(self.by_place) == len(other.by_place) and self.includes(other)


def mask_tiles(mask: Array) -> Tiles:
    """Takes a whole 8-bit mask."""
    size = mask.shape[1], len(mask)
    parts = {box[:2]: mask[box[1] : box[3], box[0] : box[2]] for box in boxes_in((0, 0, *size), size)}
    return Tiles({place: part.copy() for place, part in parts.items() if part.any()})
