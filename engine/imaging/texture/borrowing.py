"""Gives what the model drew the detail that is too fine for it, from untouched places of the photo that look alike."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Array, blurred, levels, size_of
from ..sizing import Box
from .matching import find_matches

_CELL = 4  # of the model's pixels; each cell borrows from one place
_CLEARANCE = 8  # of the model's pixels between a cell's centre and anything that changed: half a cell, and the filter
# An edit within both lacks so little detail that borrowing would add more stray specks than sharpness.
_LEAST_SCALE, _LEAST_SOFTNESS = 1.15, 1.4


@dataclass(frozen=True)
class Borrowed:
    source: Array
    cell: int
    """The side of a cell, in the source's pixels."""
    offsets: Array
    """For each cell, the rows and columns to the place that it borrows from."""
    gains: Array
    kernel: Array
    """The filter that leaves what the model can draw."""

    def within(self, box: Box) -> tuple[Array, Array]:
        """Returns the detail for this box of the source in levels, and how strongly each pixel has borrowed."""
        cell, overlap, reach = self.cell, max(1, self.cell // 6), 2 * self.cell
        # The cells around the box are made too, so that no step shows between two boxes.
        low = np.maximum(np.subtract((box[1], box[0]), reach) // cell, 0)
        high = np.minimum(np.add((box[3], box[2]), reach) // cell + 1, self.gains.shape)
        rows, columns = np.nonzero(gains := self.gains[low[0] : high[0], low[1] : high[1]])
        shape = (high - low) * cell + 2 * overlap
        total, energy, share = np.zeros((*shape, 3), np.float32), *np.zeros((2, *shape), np.float32)
        side = np.arange(cell + 2 * overlap)
        ramp = (np.minimum(side + 0.5, side[::-1] + 0.5) / (2 * overlap)).clip(max=1).astype(np.float32)
        window = np.outer(ramp, ramp)
        for parity in range(4):  # cells of one parity do not overlap
            chosen = rows % 2 * 2 + columns % 2 == parity
            at, gain = np.column_stack([rows[chosen], columns[chosen]]), gains[rows[chosen], columns[chosen]]
            corners = (at + low) * cell - overlap + self.offsets[tuple((at + low).T)]
            detail = self._detail(corners, len(side)) * gain[:, None, None, None]
            y, x = at[:, 0, None, None] * cell + side[:, None], at[:, 1, None, None] * cell + side
            total[y, x] += detail * window[..., None]
            energy[y, x] += np.einsum("...c,...c", detail, detail) * window
            share[y, x] += gain[:, None, None] * window
        # Unrelated details weaken each other where cells overlap, so their strength is given back.
        wanted, got = (blurred(each, overlap) for each in (energy, np.einsum("...c,...c", total, total)))
        total *= np.sqrt((wanted + 1e-3) / (got + 1e-3))[..., None]
        top, left = np.subtract((box[1], box[0]), low * cell - overlap)
        inside = np.s_[top : top + box[3] - box[1], left : left + box[2] - box[0]]
        return total[inside], share[inside]

    def _detail(self, corners: Array, side: int) -> Array:
        margin = len(self.kernel) // 2
        span = np.arange(-margin, side + margin)
        y, x = ((corners[:, axis, None] + span).clip(0, self.source.shape[axis] - 1) for axis in (0, 1))
        windows = np.moveaxis(levels(self.source[y[:, :, None], x[:, None]]), -1, 1).copy()
        smooth = np.stack([np.pad(self.kernel, (start, side - 1 - start)) for start in range(side)])
        return np.moveaxis(windows[..., margin:-margin, margin:-margin] - smooth @ windows @ smooth.T, 1, -1)


def borrow(source: Array, edit: Array, drawn: Array, untouched: Array, softness: float) -> Borrowed | None:
    """`edit` is aligned with the source, at the model's resolution, and so are the masks `drawn` and `untouched`.

    `softness` is how much the model blurs, in its own pixels. Returns None if there is nothing to borrow.
    """
    scale = np.divide(source.shape[:2], edit.shape[:2])
    donors = ndimage.minimum_filter(untouched, 2 * _CLEARANCE + 1, mode="constant")
    if (scale.max() < _LEAST_SCALE and softness < _LEAST_SOFTNESS) or not (donors.any() and drawn.any()):
        return None
    cell = round(_CELL * scale.max())
    centres = (np.moveaxis(np.indices([-(-side // cell) for side in size_of(source)[::-1]]), 0, -1) + 0.5) * cell
    grid = np.minimum((centres / scale).astype(int), np.subtract(edit.shape[:2], 1))
    wanted = ndimage.maximum_filter(drawn, 2 * _CELL + 1)[grid[..., 0], grid[..., 1]]
    matches = find_matches(edit, grid, wanted, donors)
    offsets = (matches.offsets * scale).round().astype(int)
    return Borrowed(source, cell, offsets, matches.gains, _kernel(float(scale.max()), softness))


def _kernel(scale: float, softness: float) -> Array:
    """What shrinking to the model's resolution, its softness and enlarging again do to a row of pixels."""
    reach = math.ceil(3 * scale)
    places = np.arange(-reach, reach + 1) / scale
    lanczos = np.sinc(places) * np.sinc(places / 2) * (np.abs(places) < 2)
    kernel = ndimage.gaussian_filter1d(lanczos, max(softness, 0.05) * scale, mode="constant")
    return (kernel / kernel.sum()).astype(np.float32)
