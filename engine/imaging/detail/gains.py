"""Finds, for each place, the 3 x 3 matrix that turns a small change of colour in the source into that in the edit.

The matrices are fitted in cells of 2 x 2 pixels. A place with too little contrast takes its matrix from a wider area.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, from_planes, length, mixed, planes_of
from ..filters import blurred
from ..resampling import part_of

_EYE = np.eye(3, dtype=np.float32)
# Keeps brightness and a third of the colour, because the eye sees little detail in colour alone.
_AS_SEEN = (_EYE + 2 * np.array([[0.299, 0.587, 0.114]], dtype=np.float32)) / 3
_WINDOW = 1.2  # cells
_WIDE = 6  # cells along one cell of the wider fit
_DAMPING, _WIDE_DAMPING = 3.0, 0.02


@dataclass(frozen=True)
class Moments:
    """Local averages of the products of two images' detail, for each cell."""

    source: Array
    """The source's channels with each other, 3 x 3."""
    both: Array
    """The edit's channels with the source's, 3 x 3."""
    edit: Array
    """The edit's energy, in which brightness counts more than colour."""

    def predicted(self, gains: Array) -> Array:
        """Returns the energy of the source's detail after `gains`."""
        seen = _times(_AS_SEEN, gains)
        return np.einsum("...ij,...ij", _times(seen, self.source), seen) / 3

    def shared(self, gains: Array) -> Array:
        return np.einsum("...ij,...ij", self.both, _times(_AS_SEEN.T @ _AS_SEEN, gains)) / 3

    def unexplained(self, gains: Array) -> Array:
        return np.maximum(0, self.edit - 2 * self.shared(gains) + self.predicted(gains))


def cells(values: Array, side: int = 2) -> Array:
    """Averages blocks of `side` x `side`. The image's last row and column are repeated to fill the last blocks."""
    if side == 1:
        return values.astype(np.float32, copy=False)
    planes = planes_of(values).astype(np.float32, copy=False)
    if any(beyond := [-each % side for each in values.shape[:2]]):
        planes = np.pad(planes, [(0, 0)] * (values.ndim - 2) + [(0, each) for each in beyond], mode="edge")
    rows = sum((planes[..., start::side, :] for start in range(1, side)), planes[..., ::side, :])
    return from_planes(sum((rows[..., start::side] for start in range(1, side)), rows[..., ::side]) / side**2)


def spread(values: Array, shape: tuple[int, ...], side: int = 2) -> Array:
    """Undoes `cells`, by linear interpolation."""
    planes = values.reshape(*values.shape[:2], -1) if values.ndim > 3 else values
    larger = part_of(planes, (0, 0, shape[1], shape[0]), (values.shape[1] * side, len(values) * side))
    return larger.reshape(*shape[:2], *values.shape[2:])


def smoothed(values: Array, sigma: float) -> Array:
    return blurred(values, sigma, 2.5)


def moments(source: Array, edit: Array) -> Moments:
    """Takes one band of detail of each image."""
    before, after = (np.ascontiguousarray(np.moveaxis(each, -1, 0)) for each in (source, edit))

    def local(product: Array) -> Array:
        return smoothed(cells(product), _WINDOW)

    def matrix(planes: list[Array]) -> Array:
        return from_planes(np.stack(planes).reshape(3, 3, *planes[0].shape))

    own = {(i, j): local(before[i] * before[j]) for i in range(3) for j in range(i, 3)}
    return Moments(
        matrix([own[min(i, j), max(i, j)] for i in range(3) for j in range(3)]),
        matrix([local(row * column) for row in after for column in before]),
        local(length(mixed(edit, _AS_SEEN.T)) ** 2),
    )


def band(values: Array, sigma: float = 3.0) -> Array:
    return values - blurred(values, sigma)


def overall_gains(source: Array, toned: Array) -> Array:
    """Returns the one matrix that best describes the overall change of tone."""
    before, after = (each.reshape(-1, 3)[::11].astype(float) for each in (source, toned))
    products = np.cov(before, after, rowvar=False)
    return _solve(products[:3, :3], products[3:, :3], _EYE, 0.05).astype(np.float32)


def wide_gains(found: Moments, overall: Array, trusted: Array) -> Array:
    """Returns the matrices of texture rather than of outlines: every trusted cell counts the same, however strong."""
    weight = (trusted / (np.einsum("...ii", found.source) / 3 + found.edit + 4))[..., None, None].astype(np.float32)
    source, both = (cells(each * weight, _WIDE) for each in (found.source, found.both))
    gains = _solve(source.mean(axis=(0, 1)), both.mean(axis=(0, 1)), overall, _WIDE_DAMPING / 20)
    for sigma, damping in ((5, _WIDE_DAMPING / 8), (0.8, _WIDE_DAMPING)):
        gains = _solve(smoothed(source, sigma), smoothed(both, sigma), gains, damping)
    return spread(gains, trusted.shape, _WIDE)


def local_gains(found: Moments, wide: Array) -> Array:
    # The damping grows with the contrast, or an outline's small errors would be fitted with huge gains for colour.
    damping = _DAMPING + 0.01 * np.einsum("...ii", found.source)
    return _solve(found.source, found.both, wide, damping)


def _solve(source: Array, both: Array, prior: Array, damping: Array | float) -> Array:
    """Least squares, pulled towards `prior` in the directions in which the source varies less than `damping`."""
    damped = source.copy(order="K")
    np.einsum("...ii->...i", damped)[...] += np.asarray(damping, np.float32)[..., None]
    adjugate = np.empty_like(damped)
    for i, j in np.ndindex(3, 3):
        (a, b), (c, d) = ([damped[..., (i + y) % 3, (j + x) % 3] for x in (1, 2)] for y in (1, 2))
        adjugate[..., j, i] = a * d - b * c
    determinant = np.einsum("...i,...i", damped[..., 0, :], adjugate[..., 0])[..., None, None]
    return prior + _times(both - _times(prior, source), adjugate / determinant)


def _times(first: Array, second: Array) -> Array:
    """For many small matrices, this is much faster than `@`."""
    return np.einsum("...ij,...jk->...ik", first, second)
