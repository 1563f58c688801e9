"""Estimates and removes the colour cast that an editor leaves on the parts that it was not asked to change."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, blurred, length, part_of, size_of
from ..sizing import Box, Size

_SAMPLES = 40_000


@dataclass(frozen=True)
class Cast:
    matrix: Array = field(default_factory=lambda: np.zeros((7, 3), dtype=np.float32))
    """Maps the `_terms` of a colour in the edit to the offset that corrects that colour."""
    gamut: Array = field(default_factory=lambda: np.zeros((5, 3), dtype=np.float32))
    """The colours that the cast was fitted on: three axes, and the least and the most along each.

    A new colour is corrected as the nearest of these is, because the fit says nothing about it.
    """
    shading: Array | None = None
    """Further offsets that vary across the frame, at a small size."""

    def undo(self, values: Array, box: Box | None = None, size: Size | None = None) -> Array:
        """`values` is the whole frame, or else the part `box` of a frame of this size."""
        if self.matrix.any():
            axes, (least, most) = self.gamut[:3], self.gamut[3:]
            centred = (values @ axes).clip(least, most) @ (axes.T / 128) - 1
            values = values + self.matrix[0] + centred @ self.matrix[1:4] + centred**2 @ self.matrix[4:]
        if self.shading is None:
            return values
        return values + part_of(self.shading, box or (0, 0, *size_of(values)), size or size_of(values))

    def size_on(self, values: Array, where: Array) -> float:
        """Returns the mean size of the correction inside the mask `where`, in levels."""
        return float(length(self.undo(values) - values)[where].mean())


def _terms(values: Array) -> Array:
    """Returns the terms of the colour model: a constant, each channel, and each channel squared."""
    centred = values / np.float32(128) - 1
    return np.concatenate([np.ones_like(centred[..., :1]), centred, centred * centred], axis=-1)


def fit_cast(source: Array, edit: Array, trusted: Array, is_uneven: bool = False) -> Cast:
    """Fits the cast that most `trusted` pixels agree on. Outliers, such as a recoloured shirt, are ignored."""
    chosen = np.flatnonzero(trusted)
    if len(chosen) < 64:
        return Cast()
    chosen = np.random.default_rng(0).choice(chosen, min(len(chosen), _SAMPLES), replace=False)
    before, after = (blurred(picture, 1.5).reshape(-1, 3)[chosen] for picture in (source, edit))
    # On a grey source, a cast depends only on brightness. Otherwise undoing it would drain any added colour.
    is_grey = np.ptp(before, axis=-1).mean() < 2
    terms, wanted = _terms(after.mean(axis=-1, keepdims=True).repeat(3, axis=-1) if is_grey else after), before - after
    if is_uneven:
        terms = np.hstack([terms, _places(trusted.shape).reshape(trusted.size, -1)[chosen]])
    matrix = np.zeros((terms.shape[1], 3))
    matrix[0] = np.median(wanted, axis=0)
    # The damping limits the correction of colours that do not occur among the trusted pixels.
    damping = np.diag(np.array([1e-6, 1, 1, 1, 5, 5, 5, *[0.2] * 5])[: len(matrix)]) * 2e-3
    for _ in range(12):
        error = np.linalg.norm(wanted - terms @ matrix, axis=1)
        weight = np.clip(1 - (error / (4 * np.quantile(error, 0.4) + 2)) ** 2, 0, 1) ** 2
        weighted = terms * (weight / weight.sum())[:, None]
        matrix = np.linalg.solve(weighted.T @ terms + damping, weighted.T @ wanted)
    fitted, known = matrix.astype(np.float32), after[weight > 0.2]
    axes = np.linalg.eigh(np.cov(known.T))[1]
    gamut = np.vstack([axes, np.quantile(known @ axes, [0.001, 0.999], axis=0) + np.array([[-8], [8]])])
    return Cast(fitted[:7], gamut.astype(np.float32), _places((64, 64)) @ fitted[7:] if is_uneven else None)


def _places(shape: tuple[int, ...]) -> Array:
    """Returns the terms of a quadratic in the position."""
    y, x = np.meshgrid(*((np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1 for side in shape), indexing="ij")
    return np.stack([x, y, x * x, x * y, y * y], axis=-1)


def as_tone_change(source: Array, edit: Array) -> Array:
    """Returns the source with the global change of tone that brings it closest to the edit."""
    before, after = (blurred(picture, 1.5).reshape(-1, 3)[::7] for picture in (source, edit))
    channels = []
    for wanted in after.T:
        unclipped = (wanted > 2) & (wanted < 253)
        usable = unclipped if unclipped.sum() > 64 else slice(None)
        channels.append(np.linalg.lstsq(_terms(before[usable]), wanted[usable], rcond=1e-4)[0])
    return (_terms(source) @ np.stack(channels, axis=1)).clip(0, 255)
