"""Measures the sensor's noise that an edit has lost from its source, and makes grain like it.

Noise is measured only where the model's picture is flat, because elsewhere what it lacks is texture. Noise changes
with brightness and across the frame, so each place takes its strength from flat places that are near and as bright.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from ..arrays import Array, blurred, levels, luma, part_of, resized, size_of
from ..sizing import Box, Size

_PATCH, _PATCHES = 32, 200
_STRONGEST, _FAINTEST = 14.0, 0.4  # levels
_FLAT = 1.2  # levels of contrast, at a size of a few of the model's pixels
_SIDE = 512
_MAP_SIDE = 96
# Brightness and two colour differences, in which a camera's noise is roughly independent.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


@dataclass(frozen=True)
class Grain:
    tile: Array
    """Seamless, with a standard deviation of 1."""
    strength: Array
    """In levels, across the whole frame, at a small size."""

    def within(self, box: Box, size: Size) -> Array:
        rows, columns = (np.arange(box[axis], box[axis + 2]) % _SIDE for axis in (1, 0))
        return self.tile[rows][:, columns] * part_of(self.strength, box, size)[..., None]


def missing_grain(source: Array, enlarged: Image.Image, edit: Array, untouched: Array) -> Grain | None:
    """`enlarged` is the edit at the source's size, and `edit` is aligned with the source at about the model's.

    Returns None if no grain is needed, or if no part of the mask `untouched` is flat enough to tell.
    """
    height, width = source.shape[:2]
    grey = luma(edit)
    rough = ndimage.uniform_filter((blurred(grey, 1) - blurred(grey, 3)) ** 2, 9) > _FLAT**2
    # Clipped highlights and shadows have no noise to measure.
    is_flat = ndimage.minimum_filter(~rough & (np.abs(grey - 127.5) < 123), round(_PATCH * len(edit) / height) | 1)
    places = np.argwhere(is_flat & untouched)
    if len(places) == 0 or min(height, width) < 2 * _PATCH:
        return None
    random = np.random.default_rng(0)
    places = places[random.choice(len(places), _PATCHES)]
    centres = (places + 0.5) / grey.shape
    corners = (centres * (height, width) - _PATCH / 2).clip(0, [height - _PATCH, width - _PATCH]).astype(int).tolist()
    before = _spectra([source[y : y + _PATCH, x : x + _PATCH] for y, x in corners])
    after = _spectra([np.asarray(enlarged.crop((x, y, x + _PATCH, y + _PATCH))) for y, x in corners])
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_PATCH)] * 2))
    lost = (before - after) * (frequency >= 0.06)[..., None]  # lower frequencies are shading
    strength = _strength_map(grey, centres, grey[tuple(places.T)], lost.mean(axis=(1, 2, 3)).clip(min=0))
    if strength.max() < _FAINTEST:
        return None
    # Noise has no direction. Averaging over rings keeps a weave or a JPEG's blocks out of the grain.
    rings, tile_rings = (frequency * _PATCH).round(), np.hypot(*np.meshgrid(*[np.fft.fftfreq(_SIDE)] * 2)) * _PATCH
    power = (lost / (before + after + 1e-3).mean(axis=(1, 2, 3), keepdims=True)).mean(axis=0)
    profiles = [ndimage.mean(plane, rings, np.unique(rings)).clip(min=1e-9) for plane in np.moveaxis(power, -1, 0)]
    gain = np.sqrt(np.stack([np.interp(tile_rings, np.unique(rings), each) for each in profiles], axis=-1))
    noise = np.fft.ifft2(np.fft.fft2(random.standard_normal((_SIDE, _SIDE, 3)), axes=(0, 1)) * gain, axes=(0, 1)).real
    return Grain((noise @ _OPPONENT / noise.std()).astype(np.float32), strength)


def _strength_map(grey: Array, centres: Array, brightness: Array, variances: Array) -> Array:
    small = resized(grey, (_MAP_SIDE, _MAP_SIDE))
    grid = (np.moveaxis(np.indices(size_of(small)), 0, -1) + 0.5) / _MAP_SIDE
    distance = ((grid[..., None, :] - centres) ** 2).sum(axis=-1)
    weight = 1 / (distance + 0.1**2) / (1 + ((small[..., None] - brightness) / 20) ** 2) ** 2
    # A harmonic mean follows the quietest places. Faint texture can only add to the noise.
    variance = weight.sum(axis=-1) / (weight @ (1 / (variances + 0.2))) - 0.2
    return np.sqrt(variance.clip(0, _STRONGEST**2)).astype(np.float32)


def _spectra(patches: list[Array]) -> Array:
    values, window = levels(np.stack(patches)), np.outer(*[np.hanning(_PATCH + 2)[1:-1]] * 2)[..., None]
    centred = (values - values.mean(axis=(1, 2), keepdims=True)) @ _OPPONENT.T
    return np.abs(np.fft.fft2(centred * window, axes=(1, 2))) ** 2 / (window**2).sum()
