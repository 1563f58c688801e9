"""Measures how an edit has drifted from its source, as one affine transform plus a small smooth correction.

The result is a flow: for each pixel of the source, the (x, y) offset at which the edit shows the same content.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from .arrays import Array, from_planes, luma, size_of, together
from .filters import blurred, gradient, local_mean
from .resampling import resized, warp
from .sizing import Size

_COARSEST = 40  # pixels along the shorter side
_MOST_DRIFT = 0.1  # of the longer side; a larger shift is intended, or is a false match
_MOST_LOCAL = 0.008  # the same limit for the smooth correction
_NO_DRIFT = 0.06  # pixels; warping by less would only blur
_CELL = 8
_SLIGHT_TILT = 0.002  # of the longer side, from one edge to the other
_UPRIGHT = np.array([[1, 1], [1, 0], [0, 1]], bool)  # the terms of a shift and a scale
_SMALL = 150_000  # pixels; a larger level only refines what the smaller ones have decided


def in_frame(flow: Array) -> Array:
    """Returns a mask of the source's pixels that the flow maps to a place inside the edit."""
    rows, columns = (np.arange(side, dtype=np.float32) + 0.5 for side in flow.shape[:2])
    x, y = columns + flow[..., 0], rows[:, None] + flow[..., 1]
    return (x > 0) & (y > 0) & (x < len(columns)) & (y < len(rows))


def resized_flow(flow: Array, size: Size) -> Array:
    return resized(flow * np.divide(size, size_of(flow)).astype(np.float32), size)


def structure(grey: Array) -> Array:
    """Returns the edges, normalised to about equal strength whatever the image's brightness and contrast."""
    band = blurred(grey, 1) - blurred(grey, 3)
    return band / np.sqrt(local_mean(band * band, 7) + 4)


def find_flow(source: Array, edit: Array, trusted: Array | None = None) -> Array:
    """Takes two images of the same size, with values from 0 to 255.

    Only `trusted` pixels are used, and those that match count most.
    """
    return flow_between(luma(source), luma(edit), trusted)


def flow_between(source: Array, edit: Array, trusted: Array | None = None) -> Array:
    """As `find_flow`, for grey images."""
    still = from_planes(np.zeros((2, *source.shape[:2]), np.float32))
    if min(source.shape[:2]) < 16:
        return still
    before, after = together(*(partial(_edges_of, grey) for grey in (source, edit)))
    weights = [1.0] * len(before) if trusted is None else _pyramid(trusted)
    levels = list(map(_Level, before, after, weights))
    small, finest = levels[:1] + [each for each in levels[1:] if each.source.size < _SMALL], levels[-1]

    affine, free = _affine_for(small)
    for level in levels[len(small) :]:
        affine += level.affine_step(affine, free)
    flow = finest.flow_of(affine)
    error, unmoved = finest.mismatch(flow), finest.mismatch(still)
    if np.abs(flow).max() > _MOST_DRIFT * max(source.shape) or error > unmoved:
        affine, flow, error = np.zeros((3, 2)), still, unmoved

    local = np.zeros((1, 1, 2), dtype=np.float32)
    for level in 2 * small[-2:-1] + small[-1:]:
        local = level.local_step(affine, local)
    # Keep the correction only if it clearly reduces the mismatch. Otherwise it has fitted noise or the edit itself.
    if small[-1].mismatch(small[-1].flow_of(affine, local)) < 0.95 * small[-1].mismatch(small[-1].flow_of(affine)):
        for level in levels[len(small) - 1 :]:
            local = level.local_step(affine, local)
        corrected = finest.flow_of(affine, local)
        if finest.mismatch(corrected) < 0.9 * error:
            flow = finest.flow_of(affine, small[-1].calmed(affine, local))
    return flow if np.abs(flow).max() > _NO_DRIFT else still


def _pyramid(plane: Array) -> list[Array]:
    """The coarsest comes first."""
    if min(plane.shape) < 2 * _COARSEST:
        return [plane]
    return [*_pyramid(resized(plane, (plane.shape[1] // 2, len(plane) // 2))), plane]


def _edges_of(grey: Array) -> list[Array]:
    return [structure(each) for each in _pyramid(grey)]


def _affine_for(levels: list["_Level"]) -> tuple[Array, Array]:
    """Returns the transform, and a mask of the terms that were fitted. The others are 0."""

    def fitted(free: Array) -> Array:
        affine = np.zeros((3, 2))
        for index, level in enumerate(levels):
            for _ in range(min(10, 2 * (len(levels) - index) + 1)):
                affine += (step := level.affine_step(affine, free))
                if np.abs(step).max() * max(level.source.shape) < 0.02:
                    break
        return affine

    tilted = fitted(everything := np.ones((3, 2), bool))
    tilt = max(abs(tilted[1, 1]), abs(tilted[2, 0]))
    upright = fitted(_UPRIGHT) if tilt > _SLIGHT_TILT else tilted * _UPRIGHT
    # Editors shift and scale, but seldom turn. A tilt that hardly helps has fitted the edit itself.
    with_tilt, without = (levels[-1].mismatch(levels[-1].flow_of(each)) for each in (tilted, upright))
    return (tilted, everything) if with_tilt < (0.9 if tilt > _SLIGHT_TILT else 0.98) * without else (upright, _UPRIGHT)


@dataclass(frozen=True)
class _Level:
    """The edges of both images at one size. Transforms are in fractions of the longer side, so they fit any level."""

    source: Array
    edit: Array
    trusted: Array | float

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        y, x = ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in self.source.shape)
        return y, x

    def flow_of(self, affine: Array, local: Array | None = None) -> Array:
        (y, x), side = self._places, max(self.source.shape)
        shift, across, down = (affine * side).astype(np.float32)[..., None, None]
        flow = from_planes((shift + across * x) + down * y[:, None])
        return flow if local is None else flow + resized(local * side, size_of(self.source))

    def mismatch(self, flow: Array) -> float:
        return float((self.trusted * np.minimum(np.abs(self.source - warp(self.edit, flow)), 0.5)).mean())

    def affine_step(self, affine: Array, free: Array) -> Array:
        gradients, difference, weight = self._compared(self.flow_of(affine))
        rows, columns = (np.stack([np.ones_like(each), each, each * each]) for each in self._places)
        in_y, in_x = np.array([0, 0, 1]), np.array([0, 1, 0])  # the powers in each term of the transform
        system, wanted = np.zeros((3, 2, 3, 2)), np.zeros((3, 2))
        for i, weighted in enumerate(weight * each for each in gradients):
            wanted[:, i] = _sums(weighted * difference, rows, columns)[in_y, in_x]
            for j in range(i + 1):
                sums = _sums(weighted * gradients[j], rows, columns)
                system[:, i, :, j] = system[:, j, :, i] = sums[in_y + in_y[:, None], in_x + in_x[:, None]]
        # The damping keeps the step at zero in directions that a flat image does not constrain.
        damped = system.reshape(6, 6) * np.outer(free, free) + 2e-5 * self.source.size * np.eye(6)
        return np.linalg.solve(damped, (wanted * free).ravel()).reshape(3, 2) / max(self.source.shape)

    def local_step(self, affine: Array, local: Array) -> Array:
        side, (width, height) = max(self.source.shape), size_of(self.source)
        grid, so_far = (max(1, width // _CELL), max(1, height // _CELL)), resized(local * side, (width, height))
        (x, y), difference, weight = self._compared(self.flow_of(affine) + so_far)
        # Solve for the whole correction, not the increment, so that it fades to zero where there is nothing to match.
        wanted = difference + x * so_far[..., 0] + y * so_far[..., 1]
        products = from_planes(np.stack([x * x, x * y, y * y, x * wanted, y * wanted]) * weight)
        xx, xy, yy, xt, yt = np.moveaxis(blurred(resized(products, grid), max(grid) / 40), -1, 0)
        xx, yy = xx + 5e-4, yy + 5e-4
        solution = np.stack([yy * xt - xy * yt, xx * yt - xy * xt]) / (xx * yy - xy * xy)
        return from_planes((solution / side).clip(-_MOST_LOCAL, _MOST_LOCAL))

    def calmed(self, affine: Array, local: Array) -> Array:
        """Where the edit shows something else, the correction has fitted chance and would bend straight lines.

        There it becomes a smooth continuation of the correction around it.
        """
        moved, side = warp(self.edit, self.flow_of(affine, local)), max(local.shape)
        products = 2 * self.source * moved * self.trusted, self.source**2 + moved**2
        shared, energy = (blurred(resized(each, size_of(local)), side / 40) for each in products)
        matches = blurred(((shared / (energy + 0.005) - 0.5) / 0.2).clip(0, 1), side / 60)[..., None]
        around = blurred(local * matches, side / 8) / (blurred(matches, side / 8) + 0.02)
        return around + matches * (local - around)

    def _compared(self, flow: Array) -> tuple[list[Array], Array, Array]:
        """Warps the edit, and returns the gradients in x and y, the difference from the source, and their weight."""
        moved = warp(self.edit, flow)
        difference, both = self.source - moved, (self.source + moved) / 2
        unlike = local_mean(difference**2, 4) / (local_mean(self.source**2 + moved**2, 4) + 0.02)
        weight = in_frame(flow) / (1 + (unlike / 0.15) ** 2) * self.trusted
        return [gradient(both, 1), gradient(both, 0)], difference, weight


def _sums(values: Array, rows: Array, columns: Array) -> Array:
    """Returns the sum of the values times each power of y and each power of x."""
    return np.einsum("iy,yx->ix", rows, values) @ columns.T
