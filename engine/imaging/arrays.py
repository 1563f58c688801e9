"""Images as NumPy arrays: height x width x channels, in 8 or 16 bits, or as floats from 0 to 1.

In this package, "levels" are values on the 8-bit scale from 0 to 255, stored as floats.
Filters return arrays whose channels each lie together in memory. NumPy's arithmetic keeps that order, and is several
times as fast on it when a mask or a colour is applied to every channel.
"""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any, BinaryIO, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .sizing import Box, Size

Array = NDArray[Any]
_First = TypeVar("_First")
_Second = TypeVar("_Second")

MOST_WORK = 400_000
"""The most multiplications in a matrix product that BLAS leaves to one thread."""
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_STRIP_PIXELS, _SAMPLES = 100_000, 30_000


def size_of(array: Array) -> Size:
    return array.shape[1], array.shape[0]


def planes_of(values: Array) -> Array:
    """Returns a view with the channels first."""
    return values.transpose(*range(2, values.ndim), 0, 1)


def from_planes(planes: Array) -> Array:
    return planes.transpose(-2, -1, *range(planes.ndim - 2))


def levels(pixels: Array, dtype: Any = None) -> Array:
    """Converts pixels to floats from 0 to 255. `dtype` is the type whose scale they have, if that is not their own."""
    return np.multiply(pixels, 255 / white_of(dtype or pixels.dtype), dtype=np.float32)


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
    if np.issubdtype(dtype, np.floating) and pixels.dtype == np.uint8:
        return np.divide(pixels, 255, dtype=dtype)
    if (pixels.dtype, dtype) == (np.uint16, np.uint8):
        return by_strips(lambda strip: ((np.minimum(strip, 65535 - 128) + 128) // 257).astype(np.uint8), pixels)
    return by_strips(lambda strip: from_levels(levels(strip), dtype, is_deep=True), pixels)


def by_strips(function: Callable[..., Array], *images: Array, out: Array | None = None) -> Array:
    """Applies a function of single pixels to a few rows at a time, so that a large image needs little extra RAM."""
    rows = _STRIP_PIXELS // math.prod(images[0].shape[1:2]) + 1
    if len(images[0]) <= rows and out is None:
        return np.ascontiguousarray(function(*images))
    first = function(*(image[:1] for image in images))
    result = np.empty((len(images[0]), *first.shape[1:]), first.dtype) if out is None else out

    def fill(top: int) -> None:
        result[top : top + rows] = function(*(image[top : top + rows] for image in images))

    with thread_pool() as pool:
        list(pool.map(fill, range(0, len(result), rows)))
    return result


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(8, os.cpu_count() or 1))


def together(first: Callable[[], _First], second: Callable[[], _Second]) -> tuple[_First, _Second]:
    """Runs both at once. Neither may tell the user anything."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(second)
        return first(), running.result()


def as_picture(pixels: Array) -> Image.Image:
    return Image.fromarray(converted(pixels, np.uint8))


def array_of(picture: Image.Image) -> Array:
    """As `np.array` for an RGB image, which would take five times as long and hold it in RAM twice more."""
    data, end = np.empty((count := 3 * picture.width * picture.height) + 64, np.uint8), 0

    def write(part: bytes) -> None:
        nonlocal end
        data[end : end + len(part)] = np.frombuffer(part, np.uint8)
        end += len(part)

    picture.save(cast(BinaryIO, SimpleNamespace(write=write)), "PPM")  # a short header, and then the plain values
    return data[end - count : end].reshape(picture.height, picture.width, 3)


def shrunk(picture: Image.Image, size: Size) -> Array:
    """Averages the pixels in each cell of a grid of this size, as floats."""
    return np.asarray(picture.resize(size, Image.Resampling.BOX), np.float32)


def luma(values: Array) -> Array:
    if values.ndim > 1 and values.strides[-1] > values.strides[-2]:
        return np.einsum("...c,c", values, _LUMA)
    return values @ _LUMA


def mixed(values: Array, matrix: Array) -> Array:
    """Returns `values @ matrix` for an image."""
    result = np.empty((matrix.shape[1], *values.shape[:2]), np.float32)
    np.matmul(matrix.T.astype(np.float32), values.swapaxes(1, 2), out=result.swapaxes(0, 1))
    return from_planes(result)


def between(values: Array, low: Array, high: Array) -> Array:
    """The same as `clip`, which is slow when its limits are arrays."""
    return np.minimum(above := np.maximum(values, low), high, out=above)


def ramp(values: Array, zero: float, one: float) -> Array:
    """From 0 where the values are at `zero` to 1 where they are at `one`."""
    return ((values - zero) / (one - zero)).clip(0, 1)


def product(first: Array, second: Array) -> Array:
    """Returns `first @ second`, in parts that are too small for BLAS to start threads, which get in the way of ours."""
    if len(second) > second.shape[1]:
        parts = range(0, len(second), step := MOST_WORK // (len(first) * second.shape[1]) + 1)
        return np.sum([first[:, start : start + step] @ second[start : start + step] for start in parts], axis=0)
    parts = range(0, second.shape[1], step := MOST_WORK // max(1, first.size) + 1)
    return np.hstack([first @ second[:, start : start + step] for start in parts])


def length(colours: Array) -> Array:
    """Returns the magnitude of each colour difference, scaled so that n levels in every channel gives n."""
    return np.sqrt(np.einsum("...c,...c", colours, colours) / 3)


def hypot(first: Array | float, second: Array) -> Array:
    """NumPy's own guards against overflow, which takes ten times as long."""
    return np.sqrt(first * first + second * second)


def some(values: Array, where: Array) -> Array:
    """Returns enough of the values inside the mask `where` for a mean or a quantile. A small mask gives them all."""
    step = int(math.sqrt(np.count_nonzero(where) / _SAMPLES)) | 1  # odd, to fall on every part of a JPEG's blocks
    return values[::step, ::step][where[::step, ::step]]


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


def around(region: Array, margin: int) -> Box:
    """Returns the region's bounds with a margin, inside the image."""
    (left, top, right, bottom), (width, height) = bounds_of(region), size_of(region)
    return max(0, left - margin), max(0, top - margin), min(width, right + margin), min(height, bottom + margin)


def window_of(box: Box) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])
