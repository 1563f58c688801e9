"""Converts a photo's colours to sRGB for the model, and the result back into the photo's own profile."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageCms

from ...common.errors import Step1XError
from ...common.notices import Notice
from ..arrays import Array, as_picture, by_strips, converted, from_levels, length, levels
from .icc import SRGB, Space, space_of

_ROOTS = 2**18  # entries of a table that is looked up by the square root of a linear value
_KEPT, _GONE = 24.0, 80.0  # what sRGB could not hold fades out as a pixel's change grows from one to the other


@dataclass(frozen=True)
class Conversion:
    """Both functions take RGB pixels of any type, and return 16-bit ones."""

    to_srgb: Callable[[Array], Array]
    from_srgb: Callable[[Array], Array]

    def carried_back(self, stored: Array, edited: Array) -> Array:
        """Returns the `stored` pixels, changed as `edited` changed their sRGB view. The others keep every bit.

        Colours beyond sRGB stay beyond it, unless the edit changed them a lot or took their colour away.
        """
        view = self.to_srgb(stored)
        is_same = (view == edited).all(axis=-1, keepdims=True)
        if is_same.all():
            return stored
        before, after = levels(view), levels(edited)
        share = ((_GONE - length(after - before)) / (_GONE - _KEPT)).clip(0, 1) * _colour_left(before, after)
        beyond = (levels(stored) - levels(self.from_srgb(view))) * share[..., None]
        return np.where(is_same, stored, from_levels(levels(self.from_srgb(edited)) + beyond, stored.dtype))


def _colour_left(before: Array, after: Array) -> Array:
    """Returns how much of each pixel's colour is still there, from 0 (grey, or another hue) to 1."""
    old, new = (each - np.roll(each, 1, axis=-1) for each in (before, after))
    return ((np.einsum("...c,...c", old, new) + 0.1) / (np.einsum("...c,...c", old, old) + 0.1)).clip(0, 1)


@functools.lru_cache(maxsize=4)
def conversion_for(profile: bytes | None) -> Conversion | None:
    """Returns None for sRGB, or for no profile, which means sRGB."""
    if not profile:
        return None
    if space := space_of(profile):
        conversion = Conversion(_by_matrix(space, SRGB), _by_matrix(SRGB, space))
    else:
        conversion = Conversion(_by_tables(profile, srgb_profile()), _by_tables(srgb_profile(), profile))
    # The many sRGB profiles differ in their last digits. Those of the darkest channel of a pure colour matter most.
    probe = np.moveaxis(np.indices((6, 6, 6)) * 40 + 30, 0, -1).reshape(36, 6, 3).astype(np.uint8)
    return None if np.abs(levels(conversion.to_srgb(probe)) - probe).mean() < 0.3 else conversion


@functools.cache
def srgb_profile() -> bytes:
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + bytes(12) + profile[36:]  # without the time, so that the same photo gives the same file


def in_srgb(picture: Image.Image, profile: bytes) -> Image.Image:
    """Converts an 8-bit grey or CMYK image."""
    result = ImageCms.applyTransform(picture, _transform(profile, srgb_profile(), picture.mode))
    assert result is not None
    return result


def grey_in_srgb(grey: Array, profile: bytes) -> Array:
    """Converts 16-bit grey values."""
    ramp = np.asarray(in_srgb(Image.frombytes("L", (256, 1), bytes(range(256))), profile))[0, :, 1]
    return np.interp(np.arange(2**16) / 257, np.arange(256), ramp * 257.0).round().astype(np.uint16)[grey]


def _by_matrix(start: Space, end: Space) -> Callable[[Array], Array]:
    matrix = np.linalg.solve(end.matrix, start.matrix).astype(np.float32)
    matrix /= matrix.sum(axis=1, keepdims=True)  # white stays white, whatever the profile's rounding
    linear, steps = [curve.astype(np.float32) for curve in start.curves], np.arange(2**16)
    roots = np.linspace(0, 1, _ROOTS) ** 2
    encoded = [np.interp(roots, np.maximum.accumulate(curve), steps).round().astype(np.uint16) for curve in end.curves]

    def convert(pixels: Array) -> Array:
        pixels = pixels * np.uint16(257) if pixels.dtype == np.uint8 else converted(pixels, np.uint16)
        red, green, blue = (linear[channel].take(pixels[..., channel]) for channel in range(3))
        result = np.empty(pixels.shape, np.uint16)
        # Not a matrix product, whose last bit depends on the array's shape: a pixel must always give the same result.
        for channel, (r, g, b) in enumerate(matrix):
            root = np.sqrt((r * red + g * green + b * blue).clip(0, 1))
            result[..., channel] = encoded[channel].take((root * (_ROOTS - 1) + 0.5).astype(np.intp))
        return result

    return convert


def _by_tables(start: bytes, end: bytes) -> Callable[[Array], Array]:
    transform = _transform(start, end, "RGB")
    return lambda pixels: np.asarray(transform.apply(as_picture(pixels))) * np.uint16(257)


def _transform(start: bytes, end: bytes, mode: str) -> Any:
    try:
        return ImageCms.buildTransform(io.BytesIO(start), io.BytesIO(end), mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError as error:
        raise Step1XError(Notice("photos.damaged_profile", error=str(error))) from None


def with_alpha_of(pixels: Array, function: Callable[..., Array], *others: Array) -> Array:
    """Applies a function to the colours of `pixels` and `others`, and keeps the alpha of `pixels` if it has one."""

    def apply(strip: Array, *more: Array) -> Array:
        colours = function(strip[..., :3], *(each[..., :3] for each in more))
        return np.dstack([colours, converted(strip[..., 3], colours.dtype)]) if strip.shape[-1] == 4 else colours

    return by_strips(apply, pixels, *others)
