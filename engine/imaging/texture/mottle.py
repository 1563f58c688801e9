"""Finds the noise that an editor added. Enlarged, it would be a coarse mottle on every smooth surface of a fill.

It is measured for each frequency of a small patch, where the editor only copied flat parts of the photo. A fill then
loses just that much power at each frequency, so a texture keeps its strength and streaks keep their direction.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, luma
from ..filters import local_max, local_min
from .grain import OPPONENT

_SIDE, _STEP = 8, 4  # of the model's pixels
_SAMPLES, _FLATTEST = 2400, 400
_FAINTEST, _STRONGEST = 0.4, 3.0  # levels
# The power of a few patches scatters, which would leave blotches. Those of colour show most, on a grey photo.
_MARGIN = np.array([[1.25], [2], [2]], np.float32)
_WAVES = np.cos(np.outer(np.arange(_SIDE), np.arange(_SIDE) + 0.5) * np.pi / _SIDE)
_WAVES /= np.linalg.norm(_WAVES, axis=1, keepdims=True)
_BASIS = np.kron(_WAVES, _WAVES)[1:].astype(np.float32)  # a cosine transform, without the mean
_HALF = np.sin((np.arange(_SIDE) + 0.5) * np.pi / _SIDE) ** 2
_WINDOW = np.outer(_HALF, _HALF).ravel().astype(np.float32)  # these add up to 1 where patches overlap


def mottle_in(edit: Array, source: Array, drawn: Array, untouched: Array) -> Array | None:
    """Returns the levels to take from `edit` in the mask `drawn`, or None if the editor adds no noise to speak of.

    All four have one size, and `source` is as soft as the edit.
    """
    if (noise := _noise_power(edit, source, untouched)) is None:
        return None
    padded = np.pad(edit, ((_STEP, _SIDE), (_STEP, _SIDE), (0, 0)), "reflect")
    rows, columns = np.nonzero(wanted := local_max(np.pad(drawn, (0, _STEP)), _SIDE)[::_STEP, ::_STEP])
    spectra = _spectra(padded, rows * _STEP, columns * _STEP)
    index = np.full(np.add(wanted.shape, 2), -1)
    index[rows + 1, columns + 1] = own = np.arange(len(rows))
    power = spectra * spectra
    for down, across in ((1, 0), (0, 1)):
        beside = (index[rows + 1 + way * down, columns + 1 + way * across] for way in (-1, 1))
        power = (power + sum(power[np.where(each < 0, own, each)] for each in beside)) / 3
    spectra *= 1 - np.sqrt((1 - _MARGIN * noise / (power + 1e-6)).clip(min=0))
    patches = (spectra @ (_BASIS * _WINDOW)).reshape(-1, 3, 2, _STEP, 2, _STEP)
    sums = np.zeros((len(wanted) + 1, _STEP, wanted.shape[1] + 1, _STEP, 3), np.float32)
    for down, across in np.ndindex(2, 2):
        sums[rows + down, :, columns + across] += np.moveaxis(patches[:, :, down, :, across], 1, -1) @ OPPONENT
    return sums.reshape(len(sums) * _STEP, -1, 3)[_STEP:, _STEP:][: len(edit), : edit.shape[1]]


def _noise_power(edit: Array, source: Array, untouched: Array) -> Array | None:
    # Clipped highlights and shadows have no noise to measure.
    usable = local_min(np.pad(untouched & (np.abs(luma(source) - 127.5) < 123), 1), _STEP)[1:-1, 1:-1]
    if len(places := np.flatnonzero(usable)) < _SAMPLES:
        return None
    corners = np.subtract(np.unravel_index(np.random.default_rng(0).choice(places, _SAMPLES), usable.shape), _STEP)
    before = _spectra(source, *corners) ** 2
    flattest = np.argsort(before.sum(axis=(1, 2)))[:_FLATTEST]
    # A median leaves out what the editor drew there. That of a normal variable's square is 0.455 of its mean.
    more = (np.median(_spectra(edit, *corners[:, flattest]) ** 2, 0) - np.median(before[flattest], 0)) / 0.455
    noise = more.clip(0, _STRONGEST**2)
    return noise if noise.mean() > _FAINTEST**2 else None


def _spectra(picture: Array, rows: Array, columns: Array) -> Array:
    """Returns the frequencies of each opponent colour, for the patches that have these corners."""
    patches = sliding_window_view(picture, (_SIDE, _SIDE), (0, 1))[rows, columns].reshape(len(rows), 3, -1)
    return OPPONENT @ patches @ _BASIS.T
