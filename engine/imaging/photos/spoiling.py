"""Says what another program's reader has done to a photo."""

import numpy as np
from PIL import Image

from ..arrays import Array, length
from .photo import Photo
from .turning import upright

_SMALL = 64, 64
_SLIGHT = 1.0  # levels, on average


def faults_of_copy(copy: Image.Image, photo: Photo) -> list[str]:
    """Returns clauses such as "it is mirrored or turned". `copy` is RGB."""
    if sorted(copy.size) != sorted(photo.rgb.size):
        is_part = copy.width * copy.height < 0.9 * photo.rgb.width * photo.rgb.height
        sizes = f"{copy.width} x {copy.height} pixels of {photo.rgb.width} x {photo.rgb.height}"
        return [f"it gave only a tile or a preview, with {sizes}" if is_part else f"it gave {sizes}"]
    opaque = Photo.of(photo.stored()[..., :3], photo.metadata)
    small, stored, seen = (_small(each) for each in (copy, opaque.rgb, opaque.seen()))
    turns = [turn for turn in range(1, 9) if copy.size[:: -1 if turn > 4 else 1] == photo.rgb.size]
    turn = min(turns, key=lambda each: _error(upright(small, each), stored) - _SLIGHT * (each == 1))
    faults = ["it is mirrored or turned"] * (turn != 1)
    if _error(stored, seen) > _SLIGHT / 4 and _error(upright(small, turn), stored) < _error(upright(small, turn), seen):
        faults.append("its colour profile was ignored, so its colours are off")
    return faults


def _small(picture: Image.Image) -> Array:
    return np.asarray(picture.resize(_SMALL, Image.Resampling.BOX), np.float32)


def _error(first: Array, second: Array) -> float:
    return float(length(first - second).mean())
