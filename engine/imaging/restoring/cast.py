"""Estimates and removes the colour cast that an editor leaves on the parts that it was not asked to change."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, blurred, length

_SAMPLES = 40_000


@dataclass(frozen=True)
class Cast:
    matrix: Array = field(default_factory=lambda: np.zeros((7, 3), dtype=np.float32))
    """Maps the `_terms` of a colour in the edit to the offset that corrects that colour."""

    def undo(self, values: Array) -> Array:
        return values + _terms(values) @ self.matrix if self.matrix.any() else values

    def size_on(self, values: Array) -> float:
        """Returns the mean size of the correction on these pixels, in levels."""
        return float(length(self.undo(values) - values).mean())


def _terms(values: Array) -> Array:
    """Returns the terms of the colour model: a constant, each channel, and each channel squared."""
    centred = values / np.float32(128) - 1
    return np.concatenate([np.ones_like(centred[..., :1]), centred, centred * centred], axis=-1)


def fit_cast(source: Array, edit: Array, trusted: Array) -> Cast:
    """Fits the cast that most `trusted` pixels agree on. Outliers, such as a recoloured shirt, are ignored."""
    chosen = np.flatnonzero(trusted)
    if len(chosen) < 64:
        return Cast()
    chosen = np.random.default_rng(0).choice(chosen, min(len(chosen), _SAMPLES), replace=False)
    before, after = (blurred(picture, 1.5).reshape(-1, 3)[chosen] for picture in (source, edit))
    # On a grey source, a cast depends only on brightness. Otherwise undoing it would drain any added colour.
    is_grey = np.ptp(before, axis=-1).mean() < 2
    terms, wanted = _terms(after.mean(axis=-1, keepdims=True).repeat(3, axis=-1) if is_grey else after), before - after
    matrix = np.zeros((7, 3))
    matrix[0] = np.median(wanted, axis=0)
    # The damping limits the correction of colours that do not occur among the trusted pixels.
    damping = np.diag([0, 1, 1, 1, 5, 5, 5]) * 2e-3 + 1e-9 * np.eye(7)
    for _ in range(12):
        error = np.linalg.norm(wanted - terms @ matrix, axis=1)
        weight = np.clip(1 - (error / (4 * np.quantile(error, 0.4) + 2)) ** 2, 0, 1) ** 2
        weighted = terms * (weight / weight.sum())[:, None]
        matrix = np.linalg.solve(weighted.T @ terms + damping, weighted.T @ wanted)
    return Cast(matrix.astype(np.float32))


def as_tone_change(source: Array, edit: Array) -> Array:
    """Returns the source with the global change of tone that brings it closest to the edit."""
    before, after = (blurred(picture, 1.5).reshape(-1, 3)[::7] for picture in (source, edit))
    channels = []
    for wanted in after.T:
        unclipped = (wanted > 2) & (wanted < 253)
        usable = unclipped if unclipped.sum() > 64 else slice(None)
        channels.append(np.linalg.lstsq(_terms(before[usable]), wanted[usable], rcond=1e-4)[0])
    return (_terms(source) @ np.stack(channels, axis=1)).clip(0, 255)
