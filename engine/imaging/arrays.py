"""Images as NumPy arrays: height x width x channels, in 8 or 16 bits, or as floats from 0 to 1.

In this package, "levels" are values on the 8-bit scale from 0 to 255, stored as floats.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from .sizing import Box, Size

Array = NDArray[Any]

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_STRIP_PIXELS = 250_000


def size_of(array: Array) -> Size:
    return array.shape[1], array.shape[0]


def levels(pixels: Array) -> Array:
    """Converts pixels to floats from 0 to 255."""
    return np.multiply(pixels, 255 / white_of(pixels.dtype), dtype=np.float32)


def white_of(dtype: Any) -> int:
    return 1 if np.issubdtype(dtype, np.floating) else int(np.iinfo(dtype).max)


def from_levels(values: Array, dtype: Any, is_deep: bool = False) -> Array:
    """Floats are rounded to whole levels too, because ComfyUI's Save Image truncates. `is_deep` turns that off."""
    white = white_of(dtype)
    if white > 1:
        return (values * np.float32(white / 255)).round().clip(0, white).astype(dtype)
    return ((values if is_deep else values.round()).clip(0, 255) / np.float32(255)).astype(dtype)


def is_deep(pixels: Array) -> bool:
    """Whether the image has values between the 8-bit levels."""
    sample = levels(pixels[:: len(pixels) // 64 + 1])
    return bool(np.abs(sample - sample.round()).max() > 2e-3)


def converted(pixels: Array, dtype: Any) -> Array:
    if pixels.dtype == dtype:
        return pixels
    return by_strips(lambda strip: from_levels(levels(strip), dtype, is_deep=True), pixels)


def by_strips(function: Callable[..., Array], *images: Array, out: Array | None = None) -> Array:
    """Applies a function of single pixels to a few rows at a time, so that a large image needs little extra RAM."""
    first = function(*(image[:1] for image in images))
    result = np.empty((len(images[0]), *first.shape[1:]), first.dtype) if out is None else out
    rows = _STRIP_PIXELS // first.shape[1] + 1

    def fill(top: int) -> None:
        result[top : top + rows] = function(*(image[top : top + rows] for image in images))

    with thread_pool() as pool:
        list(pool.map(fill, range(0, len(result), rows)))
    return result


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(8, os.cpu_count() or 1))


def as_picture(pixels: Array) -> Image.Image:
    return Image.fromarray(converted(pixels, np.uint8))


def resized(values: Array, size: Size, box: tuple[float, float, float, float] | None = None) -> Array:
    """Resizes an array, with or without channels, as floats. `box` selects a part of the input."""
    if values.ndim == 3:
        return np.stack([resized(values[..., c], size, box) for c in range(values.shape[2])], axis=-1)
    return np.array(Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BILINEAR, box))


def part_of(values: Array, box: Box, size: Size) -> Array:
    """Returns what `box` would hold if `values` were resized to `size`."""
    area = np.minimum(np.multiply(box, np.tile(np.divide(size_of(values), size), 2)), np.tile(size_of(values), 2))
    # Cut out a window first, so that the whole array is not copied for each part.
    left, top = (max(0, int(each) - 2) for each in area[:2])
    window = values[top : int(area[3]) + 3, left : int(area[2]) + 3]
    inner = area[0] - left, area[1] - top, area[2] - left, area[3] - top
    return resized(window, (box[2] - box[0], box[3] - box[1]), inner)


def shrunk(picture: Image.Image, size: Size) -> Array:
    """Averages the pixels in each cell of a grid of this size, as floats."""
    return np.asarray(picture.resize(size, Image.Resampling.BOX), np.float32)


def blurred(values: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(values.astype(np.float32), (sigma, sigma, 0)[: values.ndim], truncate=3)


def luma(values: Array) -> Array:
    return values @ _LUMA


def length(colours: Array) -> Array:
    """Returns the magnitude of each colour difference, scaled so that n levels in every channel gives n."""
    return np.sqrt(np.einsum("...c,...c", colours, colours) / 3)


def unit_of(values: Array) -> float:
    """Returns a hundredth of the geometric mean of the image's sides, in pixels.

    Distances are measured in this unit.
    """
    return float(np.sqrt(values.shape[0] * values.shape[1]) / 100)


def tiles(size: Size, side: int) -> Iterator[Box]:
    for top in range(0, size[1], side):
        for left in range(0, size[0], side):
            yield left, top, min(left + side, size[0]), min(top + side, size[1])


def bounds_of(region: Array) -> Box:
    """The region must not be empty."""
    columns, rows = (np.flatnonzero(region.any(axis=axis)) for axis in (0, 1))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def distance_to(region: Array) -> Array:
    return ndimage.distance_transform_edt(~region) if region.any() else np.full(region.shape, np.inf)


def grown(region: Array, radius: float) -> Array:
    return distance_to(region) <= radius


def fade(distance: Array, width: float) -> Array:
    """Returns a weight that falls smoothly from 1 at distance 0 to exactly 0 at `width`."""
    ramp = np.clip(1 - distance / width, 0, 1).astype(np.float32)
    return ramp * ramp * (3 - 2 * ramp)
