"""Filters of images and masks. They agree with SciPy's, and are several times as fast.

The linear ones are products with a small band matrix. Each product is too small for BLAS to start threads of its own,
whose waiting would cost more than the work.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
import scipy
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from .arrays import MOST_WORK, Array, around, from_planes, planes_of, window_of

_ROWS, _BLOCK = 8, 16  # how many rows, or columns, one product makes
_STRIP_PIXELS = 200_000
_NEAR = 64  # pixels; for longer distances SciPy is quicker


def blurred(values: Array, sigma: float, reach: float = 3) -> Array:
    """A Gaussian blur of the first two axes, as floats. It ends at `reach` times `sigma`."""
    return _filtered(values, _bell(sigma, int(reach * sigma + 0.5)))


def convolved(values: Array, kernel: Array) -> Array:
    """Filters the rows and the columns with one symmetrical kernel."""
    return _filtered(values, _band(kernel))


def local_mean(values: Array, radius: int) -> Array:
    """Over a square, as in `local_max` and `local_min`."""
    return _filtered(values, _bell(math.inf, radius))


def local_max(values: Array, radius: float) -> Array:
    return _extreme(values, round(radius), np.maximum)


def local_min(values: Array, radius: float) -> Array:
    return _extreme(values, round(radius), np.minimum)


def gradient(values: Array, axis: int) -> Array:
    own = np.moveaxis(values, axis, 0)
    if len(own) < 2:
        return np.zeros_like(values)
    result = np.empty_like(own)
    np.subtract(own[2:], own[:-2], out=result[1:-1])
    result[1:-1] *= 0.5
    result[0], result[-1] = own[1] - own[0], own[-1] - own[-2]
    return np.moveaxis(result, 0, axis)


def distance_to(region: Array, reach: float = math.inf) -> Array:
    """A distance above `reach` may be given as infinite, which saves most of the work."""
    distance = np.full(region.shape, np.inf, np.float32)
    if region.any():
        near = window_of(around(region, math.ceil(min(reach, max(region.shape)))))
        if min(reach, *region[near].shape) <= _NEAR:
            distance[near] = _short_distances(region[near], reach)
        else:
            distance[near] = scipy.ndimage.distance_transform_edt(~region[near])
    return distance


def _short_distances(region: Array, reach: float) -> Array:
    """Finds the distance along each row, and then the least over the rows within reach."""
    if len(region) > region.shape[1]:
        return _short_distances(region.T, reach).T
    columns = np.arange(region.shape[1], dtype=np.float32)
    left = np.maximum.accumulate(np.where(region, columns, -np.inf), axis=1)
    right = np.minimum.accumulate(np.where(region, columns, np.inf)[:, ::-1], axis=1)[:, ::-1]
    least = (along := np.minimum(columns - left, right - columns) ** 2).copy()
    for down in range(1, math.ceil(min(reach + 1, len(region)))):
        further = along + down**2
        np.minimum(least[down:], further[:-down], out=least[down:])
        np.minimum(least[:-down], further[down:], out=least[:-down])
    return np.where(least > reach**2, np.inf, np.sqrt(least))


def grown(region: Array, radius: float) -> Array:
    """Returns the mask of all within `radius` of the region."""
    result, wide, width = np.zeros(region.shape, bool), region.astype(bool), 0
    for down in range(min(int(radius), len(region) - 1), -1, -1):
        while (width + 1) ** 2 + down**2 <= radius**2:
            narrow, wide, width = wide, wide.copy(), width + 1
            wide[:, 1:] |= narrow[:, :-1]
            wide[:, :-1] |= narrow[:, 1:]
        result[down:] |= wide[: len(wide) - down]
        result[: len(wide) - down] |= wide[down:]
    return result


def fade(distance: Array, width: float) -> Array:
    """Returns a weight that falls smoothly from 1 at distance 0 to exactly 0 at `width`."""
    ramp = np.clip(1 - distance / width, 0, 1).astype(np.float32, copy=False)
    return ramp * ramp * (3 - 2 * ramp)


@functools.lru_cache(maxsize=256)
def _bell(sigma: float, radius: int) -> Array:
    return _band(np.exp(-((np.arange(-radius, radius + 1) / max(sigma, 1e-6)) ** 2) / 2))


def _band(kernel: Array) -> Array:
    rows = sliding_window_view(np.pad(kernel / kernel.sum(), _BLOCK - 1), _BLOCK + len(kernel) - 1)[::-1]
    return rows.astype(np.float32, order="C")


def _filtered(values: Array, band: Array) -> Array:
    planes, radius = planes_of(values), (band.shape[1] - _BLOCK) // 2
    height, width = values.shape[:2]
    result = np.empty(planes.shape, np.float32)
    if radius == 0 or not values.size:
        result[:] = planes
        return from_planes(result)
    rows, columns = _mirrored(height, radius), _mirrored(width, radius) + radius
    # A strip of one plane stays in the processor's cache. Many small planes are quicker together.
    strip = max(1, min(_STRIP_PIXELS // width, MOST_WORK // band.size) // _BLOCK) * _BLOCK
    for each in np.ndindex(planes.shape[:-2]) if height * width > 20_000 else [...]:
        padded = planes[each][..., rows, :].astype(np.float32, copy=False)
        for top in range(0, height, strip):
            out = result[each][..., top : top + strip, :]
            wide = np.empty((*out.shape[:-1], width + 2 * radius), np.float32)
            _down(band, padded[..., top : top + strip + 2 * radius, :], wide[..., radius:-radius])
            wide[..., :radius], wide[..., -radius:] = wide[..., columns[:radius]], wide[..., columns[-radius:]]
            _across(band, wide, out)
    return from_planes(result)


@functools.lru_cache(maxsize=256)
def _mirrored(count: int, radius: int) -> Array:
    return np.pad(np.arange(count), radius, "symmetric")


def _down(band: Array, padded: Array, out: Array) -> None:
    (*planes, height, width), (*apart, row, column) = out.shape, padded.strides
    band = band[:_ROWS, : band.shape[1] - _BLOCK + _ROWS]
    blocks, rest = divmod(height, _ROWS)
    windows = as_strided(padded, (*planes, blocks, band.shape[1], width), (*apart, _ROWS * row, row, column))
    np.matmul(band, windows, out=out[..., : height - rest, :].reshape(*planes, blocks, _ROWS, width))
    if rest:
        last = padded[..., height - rest :, :]
        np.matmul(band[:rest, : last.shape[-2]], last, out=out[..., height - rest :, :])


def _across(band: Array, padded: Array, out: Array) -> None:
    (*planes, height, width), (*apart, row, column) = out.shape, padded.strides
    blocks, rest = divmod(width, _BLOCK)
    windows = as_strided(padded, (*planes, blocks, height, band.shape[1]), (*apart, _BLOCK * column, row, column))
    made = out[..., : width - rest].reshape(*planes, height, blocks, _BLOCK).swapaxes(-2, -3)
    np.matmul(windows, band.T, out=made)
    if rest:
        last = padded[..., width - rest :]
        np.matmul(last, band.T[: last.shape[-1], :rest], out=out[..., width - rest :])


def _extreme(values: Array, radius: int, either: Callable[[Array, Array], Array]) -> Array:
    planes = planes_of(values)
    planes = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(radius, radius)] * 2, "edge")
    width = 1
    while step := min(width, 2 * radius + 1 - width):
        planes = either(planes[..., step:, :], planes[..., :-step, :])
        planes, width = either(planes[..., step:], planes[..., :-step]), width + step
    return from_planes(planes)
