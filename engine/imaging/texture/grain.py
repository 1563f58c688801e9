"""Measures the sensor's noise that an edit has lost from its source, and makes grain like it.

Noise is measured only where the model's picture is flat, because elsewhere what it lacks is texture. Noise changes
with brightness and across the frame, so each place takes its strength from flat places that are near and as bright.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..arrays import Array, from_planes, hypot, levels, luma, mixed, planes_of, size_of
from ..filters import blurred, local_mean, local_min
from ..resampling import part_of, resized
from ..sizing import Box, Size

_PATCH, _PATCHES = 32, 200
_STRONGEST, _FAINTEST = 14.0, 0.4  # levels
_FLAT = 1.2  # levels of contrast, at a size of a few of the model's pixels
_SIDE = 512
_MAP_SIDE = 96
# Brightness and two colour differences, in which a camera's noise is roughly independent.
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32) / np.sqrt([[3], [2], [6]], dtype=np.float32)


@dataclass(frozen=True)
class Grain:
    tile: Array
    """Seamless, with a standard deviation of 1."""
    strength: Array
    """In levels, across the whole frame, at a small size."""

    def within(self, box: Box, size: Size, share: Array | float = 1.0) -> Array:
        rows, columns = (np.arange(box[axis], box[axis + 2]) % _SIDE for axis in (1, 0))
        return from_planes(planes_of(self.tile)[:, rows].take(columns, 2) * (part_of(self.strength, box, size) * share))


def missing_grain(source: Array, drawn: Array, edit: Array, untouched: Array) -> Grain | None:
    """`drawn` is the 8-bit edit as it is blended, and `edit` is aligned with the source at about the model's size.

    Returns None if no grain is needed, or if no part of the mask `untouched` is flat enough to tell.
    """
    height, width = source.shape[:2]
    grey = luma(edit)
    rough = local_mean((blurred(grey, 1) - blurred(grey, 3)) ** 2, 4) > _FLAT**2
    # Clipped highlights and shadows have no noise to measure.
    is_flat = local_min(~rough & (np.abs(grey - 127.5) < 123), round(_PATCH * len(edit) / height) // 2)
    places = np.flatnonzero(is_flat & untouched)
    if len(places) == 0 or min(height, width) < 2 * _PATCH:
        return None
    random = np.random.default_rng(0)
    places = np.column_stack(np.unravel_index(places[random.choice(len(places), _PATCHES)], grey.shape))
    centres = (places + 0.5) / grey.shape
    corners = (centres * (height, width) - _PATCH / 2).clip(0, [height - _PATCH, width - _PATCH]).astype(int).tolist()
    before = _spectra([source[y : y + _PATCH, x : x + _PATCH] for y, x in corners])
    picture, scale = Image.fromarray(drawn), np.tile(np.divide(size_of(drawn), (width, height)), 2)
    boxes = (np.minimum((x, y, x + _PATCH, y + _PATCH) * scale, 2 * picture.size).tolist() for y, x in corners)
    after = _spectra([np.asarray(picture.resize((_PATCH, _PATCH), Image.Resampling.BICUBIC, box)) for box in boxes])
    frequency = hypot(np.fft.fftfreq(_PATCH)[:, None], np.fft.rfftfreq(_PATCH))
    # Lower frequencies are shading, or are so coarse for the model that what it left out of them was texture.
    lost = (before - after) * (frequency >= max(0.06, 0.16 * min(1, len(edit) / height)))
    strength = _strength_map(grey, centres, grey[tuple(places.T)], lost.mean(axis=(1, 2, 3)).clip(min=0))
    if strength.max() < _FAINTEST:
        return None
    # Noise has no direction. Averaging over rings keeps a weave or a JPEG's blocks out of the grain.
    radii, rings, counts = np.unique((frequency.ravel() * _PATCH).round(), return_inverse=True, return_counts=True)
    power = (lost / (before + after + 1e-3).mean(axis=(1, 2, 3), keepdims=True)).mean(axis=0)
    profiles = [(np.bincount(rings, plane.ravel()) / counts).clip(min=1e-9) for plane in power]
    return Grain(_tile(radii / _PATCH, profiles, random), strength)


def _tile(frequencies: Array, powers: list[Array], random: np.random.Generator) -> Array:
    own = hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
    gains = np.sqrt(np.stack([np.interp(own, frequencies, each) for each in powers]), dtype=np.float32)
    angles = random.random(gains.shape, np.float32) * (2 * np.pi)
    noise = np.fft.irfft2(gains * np.cos(angles) + 1j * gains * np.sin(angles)).astype(np.float32)
    return mixed(from_planes(noise), OPPONENT / noise.std())


def _strength_map(grey: Array, centres: Array, brightness: Array, variances: Array) -> Array:
    small = resized(grey, (_MAP_SIDE, _MAP_SIDE))
    grid = (np.arange(_MAP_SIDE)[:, None] + 0.5) / _MAP_SIDE
    down, across = (((grid - each) ** 2).astype(np.float32) for each in centres.T)
    weight = 1 / ((down[:, None] + across + 0.1**2) * (1 + ((small[..., None] - brightness) / 20) ** 2) ** 2)
    # A harmonic mean follows the quietest places. Faint texture can only add to the noise.
    variance = weight.sum(axis=-1) / np.einsum("yxn,n->yx", weight, (1 / (variances + 0.2)).astype(np.float32)) - 0.2
    return np.sqrt(variance.clip(0, _STRONGEST**2)).astype(np.float32)


def _spectra(patches: list[Array]) -> Array:
    """Returns the power of each patch and opponent channel, at each pair of frequencies."""
    window = np.outer(*[np.hanning(_PATCH + 2)[1:-1]] * 2).astype(np.float32)
    values = OPPONENT @ levels(np.stack(patches)).reshape(len(patches), -1, 3).swapaxes(1, 2)
    centred = (values - values.mean(axis=2, keepdims=True)).reshape(-1, 3, _PATCH, _PATCH)
    spectra = np.fft.rfft2(centred * window)
    return (spectra.real**2 + spectra.imag**2) / (window**2).sum()
