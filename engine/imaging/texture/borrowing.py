"""Gives what the model drew the detail that is too fine for it, from untouched places of the photo that look alike."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, from_planes, levels, size_of
from ..filters import blurred, local_max, local_min
from ..sizing import Box
from .matching import find_matches

_CELL = 4  # of the model's pixels; each cell borrows from one place
_CLEARANCE = 8  # of the model's pixels between a cell's centre and anything that changed: half a cell, and the filter
# An edit within both lacks so little detail that borrowing would add more stray specks than sharpness.
_LEAST_SCALE, _LEAST_SOFTNESS = 1.15, 2.0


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

    def with_own_detail_in(self, mask: Array) -> "Borrowed":
        """`mask` covers the whole frame, at any size."""
        (height, width), (rows, columns) = self.source.shape[:2], (np.indices(self.gains.shape) + 0.5) * self.cell
        y, x = (rows * len(mask) / height).astype(int), (columns * mask.shape[1] / width).astype(int)
        own = mask[y.clip(max=len(mask) - 1), x.clip(max=mask.shape[1] - 1)]
        return replace(self, offsets=self.offsets * ~own[..., None], gains=np.where(own, np.float32(1), self.gains))

    def within(self, box: Box) -> tuple[Array, Array]:
        """Returns the detail for this box of the source in levels, and how strongly each pixel has borrowed."""
        cell, overlap = self.cell, max(1, self.cell // 6)
        reach = 5 * overlap
        # The cells around the box are made too, so that no step shows between two boxes.
        low = np.maximum(np.subtract((box[1], box[0]), reach) // cell, 0)
        high = np.minimum(np.add((box[3], box[2]), reach) // cell + 1, self.gains.shape)
        rows, columns = np.nonzero(gains := self.gains[low[0] : high[0], low[1] : high[1]])
        # Colours, energy and share. Cells of one parity do not overlap, so they are added as blocks of two cells.
        pairs, side = (high - low + 1) // 2, cell + 2 * overlap
        sums = np.zeros((5, *(2 * pairs + 1) * cell), np.float32)
        ramp = (np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5) / (2 * overlap)
        window = np.outer(*[ramp.clip(max=1).astype(np.float32)] * 2)
        for down, across in np.ndindex(2, 2):
            y, x = (each[(rows % 2 == down) & (columns % 2 == across)] for each in (rows, columns))
            at, gain = np.column_stack([y, x]) + low, gains[y, x][:, None, None, None]
            detail = self._detail(at * cell - overlap + self.offsets[tuple(at.T)], side) * gain
            parts = np.empty((len(at), 5, side, side), np.float32)
            parts[:, :3], parts[:, 3], parts[:, 4:] = detail, np.einsum("ncyx,ncyx->nyx", detail, detail), gain
            blocks = sums[:, down * cell :, across * cell :][:, : 2 * pairs[0] * cell, : 2 * pairs[1] * cell]
            blocks = blocks.reshape(5, pairs[0], 2 * cell, pairs[1], 2 * cell)
            blocks[:, y // 2, :side, x // 2, :side] += np.multiply(parts, window, out=parts)
        total, energy, share = from_planes(sums[:3]), sums[3], sums[4]
        # Unrelated details weaken each other where cells overlap, so their strength is given back.
        wanted, got = (blurred(each, overlap) for each in (energy, np.einsum("...c,...c", total, total)))
        total *= np.sqrt((wanted + 1e-3) / (got + 1e-3))[..., None]
        top, left = np.subtract((box[1], box[0]), low * cell - overlap)
        inside = np.s_[top : top + box[3] - box[1], left : left + box[2] - box[0]]
        return total[inside], share[inside]

    def _detail(self, corners: Array, side: int) -> Array:
        """Returns a square of detail at each corner, with the channels first."""
        margin = len(self.kernel) // 2
        span = side + 2 * margin
        y, x = (corners - margin).clip(0, np.subtract(self.source.shape[:2], span)).T
        windows = levels(
            sliding_window_view(self.source, (span, span), (0, 1))[y, x].astype(np.float32, order="C"),
            self.source.dtype,
        )
        smooth = sliding_window_view(np.pad(self.kernel, side - 1), span)[::-1].copy()
        return windows[..., margin:-margin, margin:-margin] - smooth @ windows @ smooth.T


def borrow(source: Array, edit: Array, drawn: Array, untouched: Array, softness: float) -> Borrowed | None:
    """`edit` is aligned with the source, at the model's resolution, and so are the masks `drawn` and `untouched`.

    `softness` is how much the model blurs, in its own pixels. Returns None if there is nothing to borrow.
    """
    scale = np.divide(source.shape[:2], edit.shape[:2])
    donors = local_min(np.pad(untouched, 1), _CLEARANCE)[1:-1, 1:-1]
    if (scale.max() < _LEAST_SCALE and softness < _LEAST_SOFTNESS) or not (donors.any() and drawn.any()):
        return None
    cell = round(_CELL * scale.max())
    centres = (np.moveaxis(np.indices([-(-side // cell) for side in size_of(source)[::-1]]), 0, -1) + 0.5) * cell
    grid = np.minimum((centres / scale).astype(int), np.subtract(edit.shape[:2], 1))
    wanted = local_max(drawn, _CELL)[grid[..., 0], grid[..., 1]]
    matches = find_matches(edit, grid, wanted, donors)
    offsets = (matches.offsets * scale).round().astype(int)
    return Borrowed(source, cell, offsets, matches.gains, _kernel(float(scale.max()), softness))


def _kernel(scale: float, softness: float) -> Array:
    """What shrinking to the model's resolution, its softness and enlarging again do to a row of pixels."""
    reach = math.ceil(3 * scale)
    places = np.arange(-reach, reach + 1) / scale
    lanczos = np.sinc(places) * np.sinc(places / 2) * (np.abs(places) < 2)
    kernel = np.exp(-(((places[:, None] - places) / max(softness, 0.05)) ** 2) / 2) @ lanczos
    return (kernel / kernel.sum()).astype(np.float32)
