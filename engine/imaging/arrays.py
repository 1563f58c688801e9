"""Pictures as NumPy arrays: height x width x channels, in 8 bits or as floats from 0 to 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from .sizing import Box, Size

Array = NDArray[Any]

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_STRIP = 256


def size_of(array: Array) -> Size:
    return array.shape[1], array.shape[0]


def levels(pixels: Array) -> Array:
    """As floats from 0 to 255."""
    return pixels.astype(np.float32) * np.float32(1 if pixels.dtype == np.uint8 else 255)


def from_levels(values: Array, dtype: Any) -> Array:
    # Whole levels even as floats, because ComfyUI's Save Image truncates.
    whole = values.round().clip(0, 255)
    return whole.astype(np.uint8) if dtype == np.uint8 else (whole / np.float32(255)).astype(dtype)


def as_picture(pixels: Array) -> Image.Image:
    if pixels.dtype != np.uint8:
        strips = (from_levels(levels(pixels[top : top + _STRIP]), np.uint8) for top in range(0, len(pixels), _STRIP))
        pixels = np.concatenate(list(strips))
    return Image.fromarray(pixels)


def resized(values: Array, size: Size, box: tuple[float, float, float, float] | None = None) -> Array:
    """Floats, with or without channels. `box` is the part to take."""
    if values.ndim == 3:
        return np.stack([resized(values[..., c], size, box) for c in range(values.shape[2])], axis=-1)
    return np.array(Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BILINEAR, box))


def blurred(values: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(values.astype(np.float32), (sigma, sigma, 0)[: values.ndim], truncate=3)


def luma(values: Array) -> Array:
    return values @ _LUMA


def length(colours: Array) -> Array:
    """Of colour differences, scaled so that a grey one of n levels is n."""
    return np.sqrt(np.einsum("...c,...c", colours, colours) / 3)


def unit_of(values: Array) -> float:
    """A hundredth of a picture's typical side, in pixels."""
    return float(np.sqrt(values.shape[0] * values.shape[1]) / 100)


def tiles(size: Size, side: int) -> Iterator[Box]:
    for top in range(0, size[1], side):
        for left in range(0, size[0], side):
            yield left, top, min(left + side, size[0]), min(top + side, size[1])


def distance_to(region: Array) -> Array:
    return ndimage.distance_transform_edt(~region) if region.any() else np.full(region.shape, np.inf)


def grown(region: Array, radius: float) -> Array:
    return distance_to(region) <= radius


def fade(distance: Array, width: float) -> Array:
    """Smoothly from 1 at distance 0 to exactly 0 at `width`."""
    ramp = np.clip(1 - distance / width, 0, 1).astype(np.float32)
    return ramp * ramp * (3 - 2 * ramp)
