"""Edits whose full-size result is known, and the damage that a model would do to them. Pixels run from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import skimage.data
from PIL import Image
from scipy import ndimage

from step1x_edit.engine.imaging.arrays import Array, luma, size_of
from step1x_edit.engine.imaging.filters import blurred
from step1x_edit.engine.imaging.resampling import resized
from step1x_edit.engine.imaging.sizing import working_size

SHIFT = (0.7, -0.4)  # pixels, at the working size
SOFTNESS = 0.6  # a Gaussian's sigma, at the working size
NOISE = 1.5  # levels of 255


@dataclass(frozen=True)
class KnownEdit:
    make: Callable[[Array], Array]
    keeps_structure: bool = True
    from_grey: bool = False

    def pair(self, photo: Array) -> tuple[Array, Array]:
        """Returns the source and the true result of an 8-bit photo, both in 8 bits."""
        pixels = photo / np.float32(255)
        return _bytes(_grey(pixels)) if self.from_grey else photo, _bytes(self.make(pixels))


def as_a_model_would(truth: Array, size: int, shift: tuple[float, float] = SHIFT) -> Image.Image:
    """Shrinks the true result to the working size, softens and shifts it, and adds noise."""
    small = Image.fromarray(truth).resize(working_size(size_of(truth), size), Image.Resampling.LANCZOS)
    moved = ndimage.shift(blurred(np.asarray(small), SOFTNESS), (shift[1], shift[0], 0), order=3, mode="nearest")
    return Image.fromarray(_bytes((moved + np.random.default_rng(0).normal(0, NOISE, moved.shape)) / 255))


def _bytes(pixels: Array) -> Array:
    return (pixels.clip(0, 1) * 255).round().astype(np.uint8)


def _grey(pixels: Array) -> Array:
    return np.repeat(luma(pixels)[..., None], 3, axis=-1)


def _colour(red: float, green: float, blue: float) -> Array:
    return np.array([red, green, blue], dtype=np.float32)


def _distance(pixels: Array, x: float, y: float) -> Array:
    """The distance from a point, in multiples of the shorter side."""
    height, width = pixels.shape[:2]
    rows, columns = np.ogrid[:height, :width]
    return (np.hypot(columns - x * width, rows - y * height) / min(height, width)).astype(np.float32)[..., None]


def _smooth(pixels: Array, cells: int) -> Array:
    """Blurs to about 1/cells of the side."""
    return resized(blurred(resized(pixels, (4 * cells, 4 * cells)), 2), size_of(pixels))


def _grade(pixels: Array) -> Array:
    curved = 0.3 * pixels + 0.7 * pixels * pixels * (3 - 2 * pixels)
    return curved + (_grey(curved) - 0.45) * _colour(0.22, 0.02, -0.2)


def _relight(pixels: Array) -> Array:
    lamp = np.exp(-((_distance(pixels, 0.25, 0.3) / 0.55) ** 2))
    return pixels * (_colour(0.2, 0.24, 0.36) + lamp * _colour(1.5, 1.15, 0.7)) ** (1 / 2.2)


def _open_shadows(pixels: Array) -> Array:
    return pixels ** (0.5 + 0.7 * _smooth(luma(pixels), 16)[..., None])


def _turn_warm_colours(pixels: Array) -> Array:
    warmth = ((pixels[..., :1] - pixels[..., 2:]) / 0.15 - 0.3).clip(0, 1)
    return pixels + warmth * (pixels[..., ::-1] - pixels)


def _dye_one_part(pixels: Array) -> Array:
    return np.where(_distance(pixels, 0.55, 0.55) < 0.3, _grey(pixels) * _colour(0.5, 0.7, 1.1) + 0.05, pixels)


def _night_with_a_moon(pixels: Array) -> Array:
    night = (0.5 * pixels + 0.5 * _grey(pixels)) ** 1.3 * _colour(0.4, 0.5, 0.75)
    moon = resized(skimage.data.moon() / 255, size_of(pixels))[..., None] * 0.8 + _colour(0.45, 0.45, 0.35)
    return np.where(_distance(pixels, 0.72, 0.25) < 0.1, moon, night)


def _haze(pixels: Array) -> Array:
    clear = np.linspace(0.3, 0.85, len(pixels), dtype=np.float32)[:, None, None]
    return pixels * clear + (1 - clear) * _colour(0.8, 0.82, 0.85)


def _blur_the_background(pixels: Array) -> Array:
    outside = (_distance(pixels, 0.5, 0.5) / 0.02 - 15).clip(0, 1)
    return (pixels + outside * (_smooth(pixels, 70) - pixels)) * _colour(1.1, 1, 0.85)


def _replace_half(pixels: Array) -> Array:
    other = resized(skimage.data.immunohistochemistry() / 255, size_of(pixels))
    return np.where(_distance(pixels, 0.1, 0.1) < 0.8, other, pixels * _colour(0.8, 0.9, 1.1))


EDITS = {
    "warm": KnownEdit(lambda pixels: pixels * _colour(1.1, 1.01, 0.85)),
    "grade": KnownEdit(_grade),
    "relight": KnownEdit(_relight),
    "open the shadows": KnownEdit(_open_shadows),
    "black and white": KnownEdit(lambda pixels: np.repeat(pixels @ _colour(0.6, 0.3, 0.1)[:, None], 3, axis=-1)),
    "colourise": KnownEdit(lambda pixels: pixels, from_grey=True),
    "turn the warm colours": KnownEdit(_turn_warm_colours),
    "dye one part": KnownEdit(_dye_one_part),
    "night with a moon": KnownEdit(_night_with_a_moon),
    "haze": KnownEdit(_haze),
    "blur the background": KnownEdit(_blur_the_background, keeps_structure=False),
    "replace half": KnownEdit(_replace_half, keeps_structure=False),
}
