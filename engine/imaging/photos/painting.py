"""Carries what was painted in ComfyUI's mask editor over to the photo, because the editor's own copy has 8 bits."""

import numpy as np
from PIL import Image

from ..arrays import Array, by_strips, from_levels, is_deep, length, levels, shrunk, size_of
from .photo import Photo
from .turning import turns_between, upright

_SAME = 12  # levels; the browser may have converted the copy's colours
_FEWEST_CLEAR = 100  # of the 96 x 96 pixels that are compared
_FEWEST_CHANGED = 4


def orientation_of(copy: Photo, photo: Photo) -> int | None:
    """Returns the EXIF orientation that makes the editor's copy show the photo, or None if it shows something else.

    On its own the editor ignores a JPEG's orientation, and the user can turn or mirror the copy. Only the unpainted
    part is compared, because some versions of the editor blacken the rest.
    """
    small, *originals = (shrunk(each, (96, 96)) for each in (copy.rgb, photo.rgb, photo.seen()))
    clear = shrunk(copy.alpha or Image.new("L", (1, 1), 255), (96, 96)) == 255
    clear |= clear.sum() < _FEWEST_CLEAR

    def error(turn: int, original: Array) -> float:
        return float(length(upright(small, turn) - original).clip(max=2 * _SAME)[upright(clear, turn)].mean())

    turns = turns_between(copy.size, photo.size)
    errors = {turn: min(error(turn, each) for each in originals) for turn in turns}
    best = min(errors, key=errors.__getitem__, default=None)
    return best if best and errors[best] < _SAME else None


def shows_only(copy: Photo, photo: Photo, orientation: int, paint: Photo | None) -> bool:
    """Whether the copy is this very photo, and not one with a small edit, which `orientation_of` would not notice."""
    cell = max(4, max(photo.size) // 512)

    def cells(picture: Image.Image, turn: int = 1) -> Array:
        return np.asarray(Image.fromarray(upright(np.asarray(picture), turn)).reduce(cell), np.float32)

    shown = cells(copy.rgb, orientation)
    errors = np.minimum(*(length(shown - cells(each)) for each in (photo.rgb, photo.seen())))
    if copy.alpha:
        errors[cells(copy.alpha, orientation) < 255] = 0
    if paint and paint.alpha and paint.size == copy.size:
        errors[cells(paint.alpha, orientation) > 0] = 0
    return bool((errors > _SAME).sum() < _FEWEST_CHANGED)


def painted_mask(copy: Photo, photo: Photo | None = None, orientation: int = 1) -> Array | None:
    """Returns the mask, as floats. The editor starts with the photo's transparent part masked, which is left out."""
    if copy.alpha is None:
        return None
    alpha = upright(np.asarray(copy.alpha), orientation)
    own = np.asarray(photo.alpha) if photo and photo.alpha else np.uint8(255)
    return (own - np.minimum(alpha, own)) / np.float32(255)


def with_paint(view: Array, paint: Photo, orientation: int) -> Array:
    """Lays the strokes of the editor's paint brush over the photo."""
    strokes, deep = upright(paint.pixels, orientation), is_deep(view)
    if paint.alpha is None or paint.alpha.getbbox() is None or size_of(strokes) != size_of(view):
        return view

    def over(below: Array, above: Array) -> Array:
        share = levels(above[..., 3:]) / 255
        opaque = np.dstack([levels(above[..., :3]), np.full_like(share, 255)])[..., : below.shape[-1]]
        return np.where(share > 0, from_levels(levels(below) * (1 - share) + opaque * share, view.dtype, deep), below)

    return by_strips(over, view, strokes)
