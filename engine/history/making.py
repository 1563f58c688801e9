"""Turns a restored edit into a layer, which gives exactly the same pixels when it is laid over what it was drawn on."""

from dataclasses import replace

import numpy as np

from ..imaging.arrays import Array, converted, thread_pool, white_of, window_of
from ..imaging.patch import Patch
from ..imaging.photos.colour import conversion_for, with_alpha_of
from ..imaging.photos.photo import Photo
from ..imaging.sizing import Box
from .edits import Asked, Edit, Made
from .history import History
from .parts import number_parts
from .tiles import Tiles, boxes_in, overlap


def edit_of(history: History, below: Photo, patch: Patch, asked: Asked, has_mask: bool = True) -> Edit:
    """`below` is the history's result, and `patch` is of its view. Without `has_mask`, the mask is what changed."""
    after, drawn, size = below.stored_part(patch), patch.drawn, below.size
    if after.shape[-1] == 4 and below.pixels.shape[-1] == 4 and np.array_equal(after[..., 3], below.pixels[..., 3]):
        after = after[..., :3]
    picture = None if drawn is None else _as_stored(drawn.pixels, below)
    made = Made(asked, drawn.box if drawn else patch.box, picture, Tiles(), np.zeros(0), Tiles())

    def tile_at(box: Box) -> tuple[Array, Array] | None:
        if (shared := overlap(box, patch.box)) is None:
            return None
        old = np.full((box[3] - box[1], box[2] - box[0], after.shape[-1]), white_of(after.dtype), after.dtype)
        own = below.pixels[window_of(box)][..., : old.shape[-1]]
        old[..., : own.shape[-1]] = own
        new, share = old.copy(), np.zeros(old.shape[:2])
        new[shared[0]] = after[shared[1]]
        share[shared[0]] = patch.mask[shared[1]] if has_mask else (new != old).any(axis=-1)[shared[0]]
        if share.min() == 1:
            return new, np.full(share.shape, 255, np.uint8)
        return _solved(old, new, share, made.enlarged(box, new.copy())) if share.any() or (new != old).any() else None

    with thread_pool() as pool:
        boxes = list(boxes_in(patch.box, size))
        found = {box[:2]: each for box, each in zip(boxes, pool.map(tile_at, boxes), strict=True) if each}
    colours, mask = (Tiles({place: each[index] for place, each in found.items()}) for index in (0, 1))
    parts = number_parts(mask, drawn, size, history.step)
    return Edit(replace(made, first_mask=mask, parts=parts, below=history.under(mask)), colours, mask)


def history_of(photo: Photo, patch: Patch, asked: Asked, has_mask: bool = True) -> History:
    """For a photo that has had one edit."""
    history = History(photo)
    return history.having([edit_of(history, photo, patch, asked, has_mask)])


def _as_stored(pixels: Array, photo: Photo) -> Array:
    conversion = conversion_for(photo.metadata.profile)
    return converted(with_alpha_of(pixels, conversion.from_srgb) if conversion else pixels, photo.pixels.dtype)


def _solved(old: Array, new: Array, share: Array, guess: Array) -> tuple[Array, Array]:
    """Returns the colours and the mask that turn `old` into `new`.

    Under a faint mask many colours would do. The one nearest to `guess` is taken, because the user may paint there.
    """
    before = old.astype(float)
    change = new - before
    needed = np.abs(change) / np.maximum(np.where(change > 0, white_of(old.dtype) - before, before), 1)
    mask = np.ceil(255 * np.maximum(needed.max(axis=-1), share).clip(max=1) - 1e-6)
    weight = np.maximum(mask, 1e-6)[..., None] / 255
    exact, slack = before + change / weight, np.maximum(0, 0.49 / weight - 0.5)
    colours = guess.clip(exact - slack, exact + slack).round().clip(0, white_of(old.dtype))
    return colours.astype(old.dtype), mask.astype(np.uint8)
