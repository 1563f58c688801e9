"""Gives what the model drew the detail that is too fine for it, from untouched places of the photo that look alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, bounds_of, from_planes, size_of, window_of
from ..filters import blurred, local_max, local_min
from ..resampling import CUBIC, part_of
from ..sizing import Box
from .enlarger import Enlarger
from .fine_detail import detail_at, kernel_for, measured
from .fitting import REACH, Fit, fit_for, fitted
from .marks import find_marks
from .matching import find_matches
from .mottle import mottle_in
from .softness import Softness

_CELL = 4  # of the model's pixels; each cell borrows from one place
_CLEARANCE = 8  # of the model's pixels between a cell's centre and anything that changed: half a cell, and the filter
# An edit within both lacks so little detail that borrowing would add more stray specks than sharpness.
_LEAST_SCALE, _LEAST_SOFTNESS = 1.15, 2.0
_FEW_WORDS = 20  # cells


@dataclass(frozen=True)
class Borrowed:
    source: Array
    mottle: Array | None
    """The editor's own noise, in levels, at its resolution."""
    enlarger: Enlarger
    bounds: Box
    """Around the cells that the model drew. Nothing beyond it counts."""
    cell: int
    """The side of a cell, in the source's pixels."""
    unit: float
    """The width of what the model can draw, in the source's pixels."""
    kernel: Array
    """The filter that leaves what the model can draw, once that is enlarged."""
    offsets: Array
    """For each cell, the rows and columns to the place that it borrows from."""
    gains: Array
    fit: Fit
    calm: Array
    has_small_print: bool

    def with_own_detail_in(self, mask: Array) -> "Borrowed":
        """`mask` covers the whole frame, at any size."""
        (height, width), (rows, columns) = self.source.shape[:2], (np.indices(self.gains.shape) + 0.5) * self.cell
        y, x = (rows * len(mask) / height).astype(int), (columns * mask.shape[1] / width).astype(int)
        own = mask[y.clip(max=len(mask) - 1), x.clip(max=mask.shape[1] - 1)]
        gains, limit = (
            np.where(own, np.float32(1), self.gains),
            np.where(own, np.float32(math.log(255)), self.fit.limit),
        )
        fit = replace(self.fit.each(lambda values: values * ~own), limit=limit, finest=self.fit.finest)
        return replace(self, offsets=self.offsets * ~own[..., None], gains=gains, fit=fit)

    def added(self, drawn: Callable[[Box], Array], box: Box) -> tuple[Array, Array]:
        """Returns this box of the edit with its detail, and how strongly each pixel has borrowed.

        `drawn` gives the levels of the enlarged edit in any box of the source.
        """
        size, margin = size_of(self.source), math.ceil(REACH * self.unit)
        left, top = (min(box[i], max(self.bounds[i], box[i] - margin)) for i in (0, 1))
        right, bottom = (max(box[i], min(self.bounds[i], size[i - 2], box[i] + margin)) for i in (2, 3))
        wide = left, top, right, bottom
        cells = self.gains.shape[1] * self.cell, len(self.gains) * self.cell
        fit, (detail, share) = self.fit.each(lambda values: part_of(values, wide, cells)), self._within(wide)
        crisp, calm = self.enlarger.added(wide, size), part_of(self.calm, wide, size)
        plain = drawn(wide) if self.mottle is None else drawn(wide) - part_of(self.mottle, wide, size, CUBIC)
        values, kept = fitted(plain, crisp, detail, fit, calm, self.unit, self.kernel)
        inside = window_of((box[0] - left, box[1] - top, box[2] - left, box[3] - top))
        return values[inside], (share * kept)[inside]

    def _within(self, box: Box) -> tuple[Array, Array]:
        cell, overlap = self.cell, max(1, self.cell // 6)
        reach = 5 * overlap
        # The cells around the box are made too, so that no step shows between two boxes.
        low = np.maximum(np.subtract((box[1], box[0]), reach) // cell, 0)
        high = np.minimum(np.add((box[3], box[2]), reach) // cell + 1, self.gains.shape)
        cells = np.s_[low[0] : high[0], low[1] : high[1]]
        rows, columns = np.nonzero(gains := self.gains[cells])
        # Colours, energy and share. Cells of one parity do not overlap, so they are added as blocks of two cells.
        pairs, side = (high - low + 1) // 2, cell + 2 * overlap
        sums = np.zeros((5, *(2 * pairs + 1) * cell), np.float32)
        ramp = (np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5) / (2 * overlap)
        window = np.outer(*[ramp.clip(max=1).astype(np.float32)] * 2)
        for down, across in np.ndindex(2, 2):
            y, x = (each[(rows % 2 == down) & (columns % 2 == across)] for each in (rows, columns))
            at, gain = np.column_stack([y, x]) + low, gains[y, x][:, None, None, None]
            detail = detail_at(self.source, self.kernel, at * cell - overlap + self.offsets[tuple(at.T)], side) * gain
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


def borrow(
    source: Array, small: Array, edit: Array, drawn: Array, untouched: Array, softness: Softness
) -> Borrowed | None:
    """`edit` is aligned with the source, at the model's resolution, and so are the masks `drawn` and `untouched`.

    `small` is the source at that resolution, and as soft as the edit. Returns None if there is nothing to borrow.
    """
    scales = np.divide(source.shape[:2], edit.shape[:2])
    donors, scale = local_min(np.pad(untouched, 1), _CLEARANCE)[1:-1, 1:-1], float(scales.max())
    if (scale < _LEAST_SCALE and softness.of_texture < _LEAST_SOFTNESS) or not (donors.any() and drawn.any()):
        return None
    cell, mottle = round(_CELL * scale), mottle_in(edit, small, drawn, untouched)
    enlarger = Enlarger.of(edit if mottle is None else edit - mottle, softness.within(edit, drawn))
    kernel = kernel_for(scale * len(edit) / len(enlarger.picture), enlarger.softness_left)
    centres = (np.moveaxis(np.indices([-(-side // cell) for side in size_of(source)[::-1]]), 0, -1) + 0.5) * cell
    grid = np.minimum((centres / scales).astype(int), np.subtract(edit.shape[:2], 1))
    wanted = local_max(drawn, _CELL)[grid[..., 0], grid[..., 1]]
    matches = find_matches(edit, grid, wanted, donors)
    offsets, needs, finest = (matches.offsets * scales).round().astype(int), matches.gains.copy(), matches.gains.copy()
    theirs = measured(source, kernel, np.argwhere(wanted) * cell + offsets[wanted], cell)
    needs[wanted] *= theirs.strength
    finest[wanted] *= theirs.finest
    marks = find_marks(matches, theirs, wanted)
    gains, fit = matches.gains * matches.trust * ~marks.is_print, fit_for(matches, marks, needs, finest, wanted)
    unit, has_small_print = scale * max(1, softness.of_texture), int(marks.is_print.sum()) >= _FEW_WORDS
    left, top, right, bottom = (cell * each for each in bounds_of(wanted))
    bounds = left, top, right, bottom
    return Borrowed(
        source, mottle, enlarger, bounds, cell, unit, kernel, offsets, gains, fit, matches.calm, has_small_print
    )
