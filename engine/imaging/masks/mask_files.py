"""Reads mask files: white on black, strokes on transparency, or the image with the region erased (as in HumanEdit)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy
from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice
from ..arrays import Array, converted, length, planes_of, white_of
from ..photos.photo import Photo
from ..photos.reading import read_photo
from ..sizing import is_same_shape
from .selection import merged, without_floor


def read_mask(path: Path, source: Image.Image, photo: Photo | None = None) -> Image.Image:
    """Returns a greyscale mask at the file's own size, white where to edit.

    Pass `photo` if the file is already read.
    """
    photo = photo or read_photo(path)
    if not is_same_shape(source.size, photo.size):
        raise Step1XError(Notice("photos.mask_of_another_shape", file=path, mask=photo.size, image=source.size))
    if photo.alpha is not None and np.asarray(photo.alpha).min() < 128:
        alpha = np.asarray(photo.alpha)
        mask = 255 - alpha if _has_a_hole(photo.rgb, alpha, source) else alpha
    elif _shows(photo.rgb, source):
        mask = _erased(photo.rgb, source)
    else:
        mask = np.maximum(np.maximum(*planes_of(photo.pixels)[:2]), photo.pixels[..., 2])
    mask = without_floor(mask.astype(np.float32) / np.float32(white_of(mask.dtype)))
    if not mask.any():
        raise Step1XError(Notice("photos.empty_mask_file", file=path))
    return _as_picture(mask)


def merged_masks(masks: Sequence[Image.Image]) -> Image.Image:
    """Takes what `read_mask` returns."""
    return masks[0] if len(masks) == 1 else _as_picture(merged([np.asarray(each) / np.float32(255) for each in masks]))


def _as_picture(mask: Array) -> Image.Image:
    return Image.fromarray(converted(mask, np.uint8))


def _has_a_hole(picture: Image.Image, alpha: Array, source: Image.Image) -> bool:
    """Whether the transparent part marks the region to edit. If not, the opaque part is brush strokes that mark it."""
    opaque = alpha > 250
    visible = np.asarray(picture) * opaque[..., None]
    if _shows(Image.fromarray(visible), source):
        return True
    # It is also a hole if the opaque part is a black sheet, or looks like a differently framed photo.
    colours = visible[opaque][:: max(1, int(opaque.sum()) // 10_000)]
    return bool(opaque.mean() > 0.5 and (colours.max() < 16 or len(np.unique(colours, axis=0)) > 64))


def _shows(picture: Image.Image, source: Image.Image) -> bool:
    """Whether `picture` shows the source.

    Black and white pixels are ignored, because a painted mask consists of them.
    """
    small, original = (
        np.asarray(p.resize((128, 128), Image.Resampling.NEAREST), np.float32) for p in (picture, source)
    )
    telling = (small.max(axis=-1) > 32) & (small.min(axis=-1) < 224)
    return bool(telling.mean() > 0.002 and np.median(length(small - original)[telling]) < 10)


def _erased(picture: Image.Image, source: Image.Image) -> Array:
    """Returns the region that was erased to black.

    HumanEdit's authors take every black pixel, but this leaves out the pixels that are also black in the source.
    """
    black = np.asarray(picture.convert("L")) == 0
    changed = black & (np.asarray(source.convert("L").resize(picture.size, Image.Resampling.BILINEAR)) > 1)
    changed = scipy.ndimage.maximum_filter(scipy.ndimage.minimum_filter(changed, 3), 3)
    return (scipy.ndimage.binary_fill_holes(changed) & black) * np.uint8(255)
