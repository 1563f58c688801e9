"""Mask files: white on black, painted on transparency, or a picture with the region erased (as HumanEdit's are)."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from ..errors import Step1XError
from .arrays import Array
from .files import read_photo


def read_mask(path: Path, source: Image.Image) -> Image.Image:
    """Grey, white where to edit. It keeps its own size."""
    photo = read_photo(path)
    (width, height), pixels = photo.rgb.size, np.asarray(photo.rgb)
    if abs(width / height * source.height / source.width - 1) > 0.03:
        raise Step1XError(
            f"The mask {path} is {width} x {height} and the picture is {source.width} x {source.height}, "
            "which is another shape. Paint the mask on the picture as it is."
        )
    if photo.alpha is not None and np.asarray(photo.alpha).min() < 128:
        mask = _from_alpha(pixels, np.asarray(photo.alpha))
    elif _shows(photo.rgb, source):
        mask = _erased(photo.rgb, source)
    else:
        mask = pixels.max(axis=-1)
        # JPEG rings around a painted edge, and its black is seldom quite black.
        mask = np.where(mask > 32, mask, 0) if path.suffix.lower() in (".jpg", ".jpeg", ".jfif") else mask
    if not mask.any():
        raise Step1XError(f"The mask {path} is empty. Paint the region to edit white, or erase it to transparency.")
    return Image.fromarray(mask.astype(np.uint8))


def _from_alpha(pixels: Array, alpha: Array) -> Array:
    opaque = pixels[alpha >= 128]
    is_brushwork = 0 < len(opaque) < alpha.size / 2 and opaque.std(axis=0).max() < 8
    return alpha if is_brushwork else 255 - alpha


def _shows(picture: Image.Image, source: Image.Image) -> bool:
    """Whether, where it is not black, `picture` is the source."""
    small, original = (np.asarray(p.resize((96, 96), Image.Resampling.NEAREST), np.float32) for p in (picture, source))
    lit = small.max(axis=-1) > 0
    if lit.sum() < 16 or (small[lit].min(axis=-1) > 240).mean() > 0.9:
        return False
    return bool(np.median(np.abs(small - original)[lit]) < 12)


def _erased(picture: Image.Image, source: Image.Image) -> Array:
    """HumanEdit's authors take every black pixel. Those that are black in the source too are left out here."""
    black = np.asarray(picture.convert("L")) == 0
    changed = black & (np.asarray(source.convert("L").resize(picture.size, Image.Resampling.BILINEAR)) > 1)
    changed = ndimage.maximum_filter(ndimage.minimum_filter(changed, 3), 3)
    return (ndimage.binary_fill_holes(changed) & black) * np.uint8(255)
