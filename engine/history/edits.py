"""One edit as a layer: its colours in the photo's own profile and depth, under a mask that the user can correct."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..common.hashes import short_hash
from ..imaging.arrays import Array, thread_pool, white_of
from ..imaging.resampling import CUBIC, part_of
from ..imaging.sizing import Box, Size
from .tiles import SIDE, Place, Tiles, box_of, boxes_in, new_name, overlap

MOST_EDITS = 200


@dataclass(frozen=True, repr=False)
class Asked:
    """What the model was asked to do, which is enough to do it again."""

    instruction: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    area: Tiles = field(default_factory=Tiles)
    """The mask. It has no tiles if the whole photo was edited."""
    replaces: str | None = None
    """The edit whose place this one takes, if it was run again."""

    @property
    def key(self) -> str:
        tiles = (repr(place).encode() + self.area.by_place[place].tobytes() for place in sorted(self.area.by_place))
        return short_hash(self.instruction, json.dumps(self.options, sort_keys=True), *tiles)


@dataclass(frozen=True, eq=False, repr=False)
class Made:
    """All about an edit that never changes."""

    asked: Asked
    box: Box
    """The part of the photo that the model saw."""
    picture: Array | None
    """The model's aligned picture of that part, at its own resolution. None if the layer's colours have all of it."""
    first_mask: Tiles
    parts: Array
    """Numbers each change that restoring kept or left out, at the preview's size."""
    below: Tiles
    """What it was drawn over, at the preview's size and in 8 bits. The places are those in the photo."""
    id: str = field(default_factory=new_name)

    def enlarged(self, box: Box, onto: Array) -> Array:
        """Draws the picture onto the pixels of `box`."""
        if self.picture is not None and (shared := overlap(box, self.box)):
            rows, columns = shared[1]
            size = self.box[2] - self.box[0], self.box[3] - self.box[1]
            values = part_of(self.picture, (columns.start, rows.start, columns.stop, rows.stop), size, CUBIC)
            onto[shared[0]][..., :3] = values.round().clip(0, white_of(onto.dtype))
        return onto


@dataclass(frozen=True, eq=False, repr=False)
class Edit:
    made: Made
    colours: Tiles
    """RGB, or RGBA if the edit changed the transparency. There is a tile wherever the mask has one."""
    mask: Tiles
    strength: float = 1.0
    is_hidden: bool = False

    @property
    def id(self) -> str:
        return self.made.id

    @property
    def instruction(self) -> str:
        return self.made.asked.instruction

    @property
    def channels(self) -> int:
        return next((int(tile.shape[-1]) for tile in self.colours.by_place.values()), 3)

    def faded(self, strength: float) -> "Edit":
        """In the steps that a .psd file has, so that it gives the same picture."""
        return replace(self, strength=round(255 * strength) / 255)

    def lay_over(self, canvas: Array, box: Box, step: int = 1) -> None:
        """`canvas` shows `box`, which is in the pixels of a photo that is reduced by `step`."""

        def lay(place: Place) -> None:
            left, top = place[0] // step, place[1] // step
            if not overlap(box, (left, top, left + SIDE // step, top + SIDE // step)):
                return
            mask = self.mask.at(place, step)
            if shared := overlap(box, box_of((left, top), mask)):
                colours = self.colours.at(place, step)[shared[1]]
                below, share = canvas[shared[0]][..., : colours.shape[-1]], mask[shared[1]]
                if self.strength == 1 and share.min() == 255:
                    below[:] = colours
                elif self.strength < 1 and colours.shape[-1] == 4:
                    below[:] = _faded_with_alpha(below, _mixed(below, colours, share / 255), self.strength)
                else:
                    below[:] = _mixed(below, colours, share * (self.strength / 255))

        if not self.is_hidden and self.strength > 0:
            with thread_pool() as pool:
                list(pool.map(lay, self.mask.by_place))

    def with_mask(self, box: Box, photo: Array, change: Callable[[Array, Box], Array]) -> "Edit":
        """`change` takes the mask of each tile in `box`, with that tile's box, and returns the new one."""
        size: Size = photo.shape[1], len(photo)
        masks, colours = dict[Place, Array | None](), dict[Place, Array | None]()

        def update(own: Box) -> None:
            place, shape = own[:2], (own[3] - own[1], own[2] - own[0])
            can_grow = place in self.colours.by_place or self.made.picture is not None
            if not (can_grow and (seen := overlap(own, self.made.box))):
                return
            old = self.mask.by_place.get(place, np.zeros(shape, np.uint8))
            new = old.copy()
            new[seen[0]] = change(old, own)[seen[0]]
            if np.array_equal(old, new):
                return
            masks[place] = new if new.any() else None
            if place not in self.colours.by_place:
                canvas = np.full((*shape, self.channels), white_of(photo.dtype), photo.dtype)
                canvas[..., :3] = photo[own[1] : own[3], own[0] : own[2], :3]
                colours[place] = self.made.enlarged(own, canvas)

        with thread_pool() as pool:
            list(pool.map(update, boxes_in(box, size)))
        return replace(self, mask=self.mask.changed(masks), colours=self.colours.changed(colours))

    def painted(self, stroke: Tiles, photo: Array, takes: bool) -> "Edit":
        """Where the 8-bit `stroke` covers, it takes the model's picture, or else gives back what lies below."""

        def change(old: Array, box: Box) -> Array:
            if (cover := stroke.by_place.get(box[:2])) is None:
                return old
            return np.maximum(old, cover) if takes else np.minimum(old, 255 - cover)

        return self.with_mask(stroke.bounds() or (0, 0, 0, 0), photo, change)


def _mixed(below: Array, colours: Array, share: Array) -> Array:
    """In double precision, because the last of 16 bits must come out as `making.py` expects."""
    return below + np.rint((colours - below.astype(float)) * share[..., None])


def _faded_with_alpha(below: Array, whole: Array, strength: float) -> Array:
    """Each side's colour counts as much as it shows, so that a colour hidden by transparency stays hidden."""
    old, new = below[..., 3] * (1 - strength), whole[..., 3] * strength
    colours = _mixed(below[..., :3], whole[..., :3], new / np.maximum(old + new, 1e-6))
    return np.dstack([colours, np.rint(old + new)])
