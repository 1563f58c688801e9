"""The colour cast that an editor leaves on what it was not asked to change."""

from dataclasses import dataclass, field

import numpy as np

from .arrays import Array, blurred, length

_SAMPLES = 40_000


@dataclass(frozen=True)
class Cast:
    matrix: Array = field(default_factory=lambda: np.zeros((7, 3), dtype=np.float32))
    """From an edit's colour, as `_terms`, to what has to be added to it."""

    def undo(self, values: Array) -> Array:
        return values + _terms(values) @ self.matrix if self.matrix.any() else values

    def size_on(self, values: Array) -> float:
        """In levels, on average."""
        return float(length(self.undo(values) - values).mean())


def _terms(values: Array) -> Array:
    """A colour matrix and an offset, with a bend in each channel."""
    centred = values / np.float32(128) - 1
    return np.concatenate([np.ones_like(centred[..., :1]), centred, centred * centred], axis=-1)


def fit_cast(source: Array, edit: Array, trusted: Array) -> Cast:
    """What most `trusted` pixels agree on. The rest, such as a recoloured shirt, has no say."""
    chosen = np.flatnonzero(trusted)
    if len(chosen) < 64:
        return Cast()
    chosen = np.random.default_rng(0).choice(chosen, min(len(chosen), _SAMPLES), replace=False)
    before, after = (blurred(picture, 1.5).reshape(-1, 3)[chosen] for picture in (source, edit))
    terms, wanted = _terms(after), before - after
    matrix = np.zeros((7, 3))
    matrix[0] = np.median(wanted, axis=0)
    # Colours that the trusted pixels do not have are left nearly alone, whatever happened to the others.
    damping = np.diag([0, 1, 1, 1, 5, 5, 5]) * 2e-3 + 1e-9 * np.eye(7)
    for _ in range(12):
        error = np.linalg.norm(wanted - terms @ matrix, axis=1)
        weight = np.clip(1 - (error / (4 * np.quantile(error, 0.4) + 2)) ** 2, 0, 1) ** 2
        weighted = terms * (weight / weight.sum())[:, None]
        matrix = np.linalg.solve(weighted.T @ terms + damping, weighted.T @ wanted)
    return Cast(matrix.astype(np.float32))


def as_tone_change(source: Array, edit: Array) -> Array:
    """The source, under the one change of tone that brings all of it nearest to the edit."""
    before, after = (blurred(picture, 1.5).reshape(-1, 3)[::7] for picture in (source, edit))
    channels = []
    for wanted in after.T:
        unclipped = (wanted > 2) & (wanted < 253)
        usable = unclipped if unclipped.sum() > 64 else slice(None)
        channels.append(np.linalg.lstsq(_terms(before[usable]), wanted[usable], rcond=1e-4)[0])
    return (_terms(source) @ np.stack(channels, axis=1)).clip(0, 255)
