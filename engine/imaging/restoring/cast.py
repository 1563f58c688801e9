"""Estimates and removes the colour cast that an editor leaves on the parts that it was not asked to change."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array, length, mixed, product, size_of, some
from ..filters import blurred
from ..resampling import part_of
from ..sizing import Box, Size

_SAMPLES = 12_000


@dataclass(frozen=True)
class Cast:
    matrix: Array = field(default_factory=lambda: np.zeros((7, 3), dtype=np.float32))
    """Maps the `_terms` of a colour in the edit to the offset that corrects that colour."""
    limits: Array = field(default_factory=lambda: np.zeros((2, 3), dtype=np.float32))
    """The least and the most offset that the fitted colours needed.

    A new colour is corrected by no more than that, because the fit says nothing about it.
    """
    shading: Array | None = None
    """Further offsets that vary across the frame, at a small size."""

    def undo(self, values: Array, box: Box | None = None, size: Size | None = None) -> Array:
        """`values` is the whole frame, or else the part `box` of a frame of this size."""
        if self.matrix.any():
            offsets = _offsets(values, self.matrix)
            np.minimum(np.maximum(offsets, self.limits[0], out=offsets), self.limits[1], out=offsets)
            values = np.add(offsets, values, out=offsets)
        if self.shading is None:
            return values
        return values + part_of(self.shading, box or (0, 0, *size_of(values)), size or size_of(values))

    def limited_to(self, values: Array, where: Array) -> "Cast":
        """Returns the cast with the limits that the colours inside the mask `where` need."""
        offsets = _offsets(some(values, where)[None, ::3], self.matrix)[0]
        return replace(self, limits=_limits_of(offsets).clip(*self.limits))

    def size_on(self, values: Array, where: Array) -> float:
        """Returns the mean size of the correction inside the mask `where`, in levels."""
        return float(some(length(self.undo(values) - values), where).mean())


def unclipped(corrected: Array, edit: Array, source: Array) -> Array:
    """Where the cast has clipped the edit, nothing says how far it went. There it is made to agree with the source."""
    result = corrected.copy(order="K")
    np.maximum(result, source, out=result, where=edit > 252)
    return np.minimum(result, source, out=result, where=edit < 3)


def _terms(values: Array) -> Array:
    """Returns the terms of the colour model: a constant, each channel, and each channel squared."""
    centred = values / np.float32(128) - 1
    return np.concatenate([np.ones_like(centred[..., :1]), centred, centred * centred], axis=-1)


def _offsets(values: Array, matrix: Array) -> Array:
    """Returns `_terms(values) @ matrix`, without making all the terms."""
    constant, linear, squared = matrix[0], matrix[1:4], matrix[4:]
    offsets = mixed(values * values, squared / 128**2)
    offsets += mixed(values, (linear - 2 * squared) / 128)
    offsets += (constant - linear.sum(axis=0) + squared.sum(axis=0)).astype(np.float32)
    return offsets


def fit_cast(source: Array, edit: Array, trusted: Array, is_uneven: bool = False) -> Cast:
    """Fits the cast that most pixels agree on. Outliers, such as a recoloured shirt, are ignored.

    `trusted` is a mask, or else says how much each pixel counts.
    """
    if len(chosen := np.flatnonzero(trusted)) < 64:
        return Cast()
    at = np.unravel_index(np.random.default_rng(0).choice(chosen, min(len(chosen), _SAMPLES), False), trusted.shape)
    before, after = (blurred(picture, 1.5)[at] for picture in (source, edit))
    # On a grey source, a cast depends only on brightness. Otherwise undoing it would drain any added colour.
    is_grey = np.ptp(before, axis=-1).mean() < 2
    terms, wanted = _terms(after.mean(axis=-1, keepdims=True).repeat(3, axis=-1) if is_grey else after), before - after
    if is_uneven:
        terms = np.hstack([terms, _places(at, trusted.shape)])
    matrix = np.zeros((terms.shape[1], 3))
    matrix[0] = np.median(wanted, axis=0)
    # The damping limits the correction of colours that do not occur among the trusted pixels.
    damping = np.diag(np.array([1e-6, 1, 1, 1, 5, 5, 5, *[0.2] * 5])[: len(matrix)]) * 2e-3
    for _ in range(12):
        error = np.sqrt(3) * length(wanted - terms @ matrix)
        weight = np.clip(1 - (error / (4 * np.quantile(error, 0.4) + 2)) ** 2, 0, 1) ** 2
        counted = weight * trusted[at]
        weighted = terms * (counted / counted.sum())[:, None]
        last, matrix = matrix, np.linalg.solve(product(weighted.T, terms) + damping, product(weighted.T, wanted))
        if np.abs(matrix - last).max() < 0.02:
            break
    fitted = matrix.astype(np.float32)
    shading = _places(np.indices((64, 64)), (64, 64)) @ fitted[7:] if is_uneven else None
    return Cast(fitted[:7], _limits_of(terms[weight > 0.2, :7] @ fitted[:7]), shading)


def _limits_of(offsets: Array) -> Array:
    return (np.quantile(offsets, [0.002, 0.998], axis=0) + np.array([[-1], [1]])).astype(np.float32)


def _places(at: Any, shape: tuple[int, ...]) -> Array:
    """Returns the terms of a quadratic in the position, at these rows and columns."""
    y, x = (((each + 0.5) * 2 / side - 1).astype(np.float32) for each, side in zip(at, shape, strict=True))
    return np.stack([x, y, x * x, x * y, y * y], axis=-1)


def as_tone_change(source: Array, edit: Array, blur: float = 1.5) -> Array:
    """Returns the source with the global change of tone that brings it closest to the edit."""
    before, after = (
        blurred(picture, blur).reshape(-1, 3)[:: source.size // (3 * _SAMPLES) | 1] for picture in (source, edit)
    )
    channels = []
    for wanted in after.T:
        is_known = (wanted > 2) & (wanted < 253)
        usable = is_known if is_known.sum() > 64 else slice(None)
        terms = _terms(before[usable]).astype(float)
        channels.append(np.linalg.lstsq(product(terms.T, terms), product(terms.T, wanted[usable, None]), 1e-8)[0][:, 0])
    return _offsets(source, np.stack(channels, axis=1)).clip(0, 255)
