"""Says what another program's reader has done to a photo."""

from PIL import Image

from ...common.notices import Notice
from ..arrays import Array, length, shrunk
from .photo import Photo
from .turning import turns_between, upright

_SMALL = 64, 64
_SLIGHT = 1.0  # levels, on average


def faults_of_copy(copy: Image.Image, photo: Photo) -> Notice | None:
    """Returns a clause such as "it is mirrored or turned". `copy` is RGB."""
    if sorted(copy.size) != sorted(photo.size):
        if copy.width * copy.height < 0.9 * photo.rgb.width * photo.rgb.height:
            return Notice("photos.copy_is_a_part", copy=copy.size, photo=photo.size)
        return Notice("photos.copy_has_another_size", copy=copy.size, photo=photo.size)
    opaque = Photo(photo.pixels[..., :3], photo.metadata)
    small, stored, seen = (shrunk(each, _SMALL) for each in (copy, opaque.rgb, opaque.seen()))
    turns = turns_between(copy.size, photo.size)
    turn = min(turns, key=lambda each: _error(upright(small, each), stored) - _SLIGHT * (each == 1))
    turned = Notice("photos.copy_is_turned") if turn != 1 else None
    if _error(stored, seen) > _SLIGHT / 4 and _error(upright(small, turn), stored) < _error(upright(small, turn), seen):
        colours = Notice("photos.copy_ignores_profile")
        return Notice("photos.both_faults", first=turned, second=colours) if turned else colours
    return turned


def _error(first: Array, second: Array) -> float:
    return float(length(first - second).mean())
