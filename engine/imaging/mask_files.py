"""Mask files: white on black, painted on transparency, or a picture with the region erased (as HumanEdit's are)."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from ..errors import Step1XError
from .arrays import Array, length
from .files import Photo, read_photo


def read_mask(path: Path, source: Image.Image, photo: Photo | None = None) -> Image.Image:
    """Grey, white where to edit. It keeps its own size. `photo` is the file, if it has been read."""
    photo = photo or read_photo(path)
    (width, height), pixels = photo.rgb.size, np.asarray(photo.rgb)
    if abs(width / height * source.height / source.width - 1) > 0.03:
        raise Step1XError(
            f"The mask {path} is {width} x {height} and the picture is {source.width} x {source.height}, "
            "which is another shape. Paint the mask on the picture as it is."
        )
    if photo.alpha is not None and np.asarray(photo.alpha).min() < 128:
        alpha = np.asarray(photo.alpha)
        mask = 255 - alpha if _has_a_hole(photo.rgb, alpha, source) else alpha
    elif _shows(photo.rgb, source):
        mask = _erased(photo.rgb, source)
    else:
        mask = pixels.max(axis=-1)
    # Black is seldom quite black, and JPEG rings around a painted edge.
    mask = np.where(mask > max(3, int(mask.max()) // 8), mask, 0)
    if not mask.any():
        raise Step1XError(
            f"The mask {path} is empty. Paint the region white on a black background, or erase it to transparency."
        )
    return Image.fromarray(mask.astype(np.uint8))


def _has_a_hole(picture: Image.Image, alpha: Array, source: Image.Image) -> bool:
    """Whether the transparent part is the region. Otherwise the rest is brush strokes."""
    opaque = alpha > 250
    visible = np.asarray(picture) * opaque[..., None]
    if _shows(Image.fromarray(visible), source):
        return True
    # A black sheet, or another framing of the photo.
    colours = visible[opaque][:: max(1, int(opaque.sum()) // 10_000)]
    return bool(opaque.mean() > 0.5 and (colours.max() < 16 or len(np.unique(colours, axis=0)) > 64))


def _shows(picture: Image.Image, source: Image.Image) -> bool:
    """Whether `picture` is the source, judged where it is neither black nor white, as a painted mask's pixels are."""
    small, original = (
        np.asarray(p.resize((128, 128), Image.Resampling.NEAREST), np.float32) for p in (picture, source)
    )
    telling = (small.max(axis=-1) > 32) & (small.min(axis=-1) < 224)
    return bool(telling.mean() > 0.002 and np.median(length(small - original)[telling]) < 10)


def _erased(picture: Image.Image, source: Image.Image) -> Array:
    """HumanEdit's authors take every black pixel. Those that are black in the source too are left out here."""
    black = np.asarray(picture.convert("L")) == 0
    changed = black & (np.asarray(source.convert("L").resize(picture.size, Image.Resampling.BILINEAR)) > 1)
    changed = ndimage.maximum_filter(ndimage.minimum_filter(changed, 3), 3)
    return (ndimage.binary_fill_holes(changed) & black) * np.uint8(255)
