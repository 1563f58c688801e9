"""Measures the spectrum of the grain that an edit has lost from its source, and generates matching grain."""

import numpy as np
from PIL import Image

from ..arrays import Array, levels, resized

_PATCH = 32
_MOST_PATCHES = 400
_STRONGEST = 14.0  # levels; more than this is texture, not grain
_FAINTEST = 0.4
_FLAT = 8.0  # the standard deviation of a patch, in levels
_SIDE = 512
# Brightness and two colour differences, in which a camera's noise is roughly independent.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def missing_grain(source: Array, edit: Image.Image, near: Array, only_if_flat: bool = False) -> Array | None:
    """Returns a seamless tile of grain, or None if none is needed.

    `near` is a mask, at any scale, of unedited places at which to measure. If none of them is flat, fine texture is
    taken for grain. That suits a patch among those places, and `only_if_flat` turns it off.
    """
    places = np.argwhere(near)
    height, width = source.shape[:2]
    if len(places) == 0 or min(height, width) < 2 * _PATCH:
        return None
    random = np.random.default_rng(0)
    centres = (places[random.choice(len(places), _MOST_PATCHES)] + 0.5) * [height / len(near), width / near.shape[1]]
    corners = (centres - _PATCH / 2).clip(0, [height - _PATCH, width - _PATCH]).astype(int).tolist()
    before = np.stack([levels(source[y : y + _PATCH, x : x + _PATCH]) for y, x in corners])
    after = np.stack([levels(np.asarray(edit.crop((x, y, x + _PATCH, y + _PATCH)))) for y, x in corners])
    # Flat patches are chosen in the edit, which has no grain. Clipped highlights and shadows have none to measure.
    roughness = after.std(axis=(1, 2)).mean(-1) + 255 * (np.abs(before.mean(axis=(1, 2, 3)) - 127.5) > 123)
    flattest = np.argsort(roughness, kind="stable")[: _MOST_PATCHES // 4]
    if only_if_flat and np.median(roughness[flattest]) > _FLAT:
        return None
    power = np.clip(_spectrum(before[flattest]) - _spectrum(after[flattest]), 0, None)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftshift(np.fft.fftfreq(_PATCH))] * 2))
    power[frequency < 0.06] = 0  # such low frequencies are shading, not grain
    strength = np.sqrt(power.mean())
    if strength < _FAINTEST:
        return None
    gain = np.fft.ifftshift(resized(np.sqrt(power), (_SIDE, _SIDE)), axes=(0, 1))
    noise = np.fft.ifft2(np.fft.fft2(random.standard_normal((_SIDE, _SIDE, 3)), axes=(0, 1)) * gain, axes=(0, 1)).real
    return (noise @ _OPPONENT * min(strength, _STRONGEST) / noise.std()).astype(np.float32)


def _spectrum(patches: Array) -> Array:
    window = np.outer(*[np.hanning(_PATCH + 2)[1:-1]] * 2)[..., None]
    centred = (patches - patches.mean(axis=(1, 2), keepdims=True)) @ _OPPONENT.T
    power = np.abs(np.fft.fft2(centred * window, axes=(1, 2))) ** 2 / (window**2).sum()
    # The median ignores patches with an edge in them. For noise it is ln 2 times the mean.
    return np.fft.fftshift(np.median(power, axis=0) / np.log(2), axes=(0, 1))
