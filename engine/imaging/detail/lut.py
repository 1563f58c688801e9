"""Fits a 3D lookup table (LUT) to an edit that only changes colours, and writes it in the .cube format."""

from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import scipy

from ...common.errors import Step1XError
from ...common.notices import Notice
from ...common.version import VERSION
from ..arrays import Array, levels

SIZE = 33
_KNOTS = 17  # the fitted grid; every other entry of the LUT lies between two of its points
_SIDE = 384
_SMOOTHNESS, _PULL = 2e-4, 1e-9
# In levels, as the largest of the three channels' differences.
_VISIBLE, _MISSED, _MOST_ERROR = 2.0, 10.0, 4.0
_LEAST_CHANGED, _MOST_MISSED, _MOST_UNEXPLAINED = 0.25, 0.005, 0.35


class NotAGradeError(Step1XError):
    def __init__(self, why: Notice) -> None:
        super().__init__(Notice("restore.not_a_grade", why=why))


@dataclass(frozen=True)
class Lut:
    table: Array
    """The new colour, from 0 to 1, at each red, green and blue of a `SIZE`-point grid."""
    error: float
    """The mean distance from the edit, in levels, on pixels that were not used for the fit."""
    change: float
    """The mean distance of the edit from the source, on the same pixels."""
    coverage: float
    """The share of all colours that are near one in the source. The others are estimated."""

    def __str__(self) -> str:
        return (
            f"The LUT matches the saved result to {self.error:.1f} levels out of 255 on average, where the edit "
            f"itself changes {self.change:.1f}. This photo has {self.coverage:.0%} of all colours, and the rest are "
            "estimated."
        )

    def as_cube(self) -> bytes:
        rows = self.table.transpose(2, 1, 0, 3).reshape(-1, 3)  # red changes fastest
        head = [f"# Made by Step1X-Edit for ComfyUI {VERSION}. It takes and gives sRGB.", f"LUT_3D_SIZE {SIZE}"]
        return "\n".join([*head, *(f"{r:.6f} {g:.6f} {b:.6f}" for r, g, b in rows), ""]).encode()


def fit_lut(source: Array, result: Array) -> Lut:
    """Takes two aligned sRGB images. Raises `NotAGradeError` if the new colours do not follow from the old ones."""
    if source.shape[:2] != result.shape[:2]:
        raise NotAGradeError(Notice("restore.lut_other_shape"))
    step = -(-max(source.shape[:2]) // _SIDE)
    before, after = (_sampled(pixels, step) for pixels in (source, result))
    is_seen = np.logical_and.reduce([(each[..., 3:] > 254).all(axis=-1) for each in (before, after)])
    before, after, is_fitted = before[..., :3], after[..., :3], np.indices(is_seen.shape).sum(axis=0) % 2 == 0
    change = np.abs(after - before).max(axis=-1)
    if (changed := np.count_nonzero(change[is_seen] > _VISIBLE) / max(is_seen.sum(), 64)) < _LEAST_CHANGED:
        raise NotAGradeError(Notice("restore.lut_changes_little", share=changed))
    weights = _weights(before[is_seen & is_fitted] / 255, _KNOTS)
    grid = _fitted(weights, before[is_seen & is_fitted] / 255, after[is_seen & is_fitted] / 255)
    table = (_weights(_colours(SIZE), _KNOTS) @ grid).clip(0, 1)
    miss = 255 * (_weights(before.reshape(-1, 3) / 255, SIZE) @ table).reshape(before.shape) - after
    error, moved = (float(each[is_seen & ~is_fitted].mean()) for each in (np.abs(miss).max(axis=-1), change))
    regional = np.abs(scipy.ndimage.uniform_filter(miss * is_seen[..., None], (3, 3, 1))).max(axis=-1)
    if (missed := float((regional[is_seen] > _MISSED).mean())) > _MOST_MISSED:
        raise NotAGradeError(Notice("restore.lut_wrong_in_places", share=missed))
    if error > min(_MOST_ERROR, _MOST_UNEXPLAINED * moved):
        raise NotAGradeError(Notice("restore.lut_far_off", error=error, change=moved))
    return Lut(table.reshape(SIZE, SIZE, SIZE, 3), error, moved, float((weights.sum(axis=0) > 0).mean()))


def _sampled(pixels: Array, step: int) -> Array:
    """Averages a few pixels at each place, against noise. Averaging them all would mix colours across edges."""
    offsets = list(product(range(min(step, 3)), repeat=2))
    height, width = (max(1, side // step) for side in pixels.shape[:2])
    parts = [levels(pixels[min(y, len(pixels) - 1) :: step, min(x, pixels.shape[1] - 1) :: step]) for y, x in offsets]
    return np.mean([part[:height, :width] for part in parts], axis=0)


def _colours(size: int) -> Array:
    return np.indices((size,) * 3).reshape(3, -1).T / (size - 1)


def _weights(colours: Array, size: int) -> "scipy.sparse.csr_array":
    """The matrix that interpolates a grid's values at these colours."""
    place = colours.astype(float) * (size - 1)
    low = place.astype(int).clip(0, size - 2)
    corners = np.array(list(product((0, 1), repeat=3)))
    shares = (1 - np.abs(place[:, None] - low[:, None] - corners)).prod(axis=-1)
    points = (low[:, None] + corners) @ (size * size, size, 1)
    return scipy.sparse.csr_array(
        (shares.ravel(), points.ravel(), 8 * np.arange(len(place) + 1)), (len(place), size**3)
    )


def _fitted(weights: "scipy.sparse.csr_array", before: Array, after: Array) -> Array:
    """A colour matrix, plus the smoothest correction that fits. Far from the photo's colours, the matrix remains."""
    inputs, colours = (
        np.pad(each.astype(float), ((0, 0), (0, 1)), constant_values=1) for each in (before, _colours(_KNOTS))
    )
    matrix = np.linalg.solve(inputs.T @ inputs + 1e-5 * len(inputs) * np.eye(4), inputs.T @ (after - before))
    plain = colours[:, :3] + colours @ matrix
    same, bend = scipy.sparse.identity(_KNOTS), scipy.sparse.csr_array(np.diff(np.eye(_KNOTS), 2, axis=0))
    bends = [
        reduce(scipy.sparse.kron, [bend.T @ bend if own == axis else same for own in range(3)]) for axis in range(3)
    ]
    system = weights.T @ weights / len(before) + _SMOOTHNESS * sum(bends) + _PULL * scipy.sparse.identity(_KNOTS**3)
    solver = scipy.sparse.linalg.splu(
        scipy.sparse.csc_array(system), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}
    )
    return plain + solver.solve(weights.T @ (after - weights @ plain) / len(before))
