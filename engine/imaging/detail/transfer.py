"""Fits an edit as a colour map that varies across the image, which can then be applied at any resolution."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, length, luma
from ..filters import blurred
from ..resampling import part_of
from ..sizing import Box, Size
from . import gains as fitting
from .gains import band, cells, moments, smoothed, spread
from .matching import BLURRED, settled, softness
from .regions import Evidence, evidence_of, kept_share
from .tone import continued, overall_tone

_CALMING = 0.7  # pixels; the model redraws the finest texture, so that is blurred out of both images


@dataclass(frozen=True)
class Transfer:
    """At each place, the edit is `gains @ source + offsets` in levels, as far as `kept` (0 to 1) says."""

    gains: Array
    offsets: Array
    kept: Array

    def applied(self, before: Array, box: Box, size: Size) -> Array:
        """Edits `before`, which is the part `box` of a source of this size, in levels."""
        planes = [np.ascontiguousarray(before[..., channel]) for channel in range(3)]
        result = np.empty_like(before)
        for i in range(3):
            total = part_of(self.offsets[..., i], box, size)
            for j, plane in enumerate(planes):
                total += part_of(self.gains[..., i, j], box, size) * plane
            result[..., i] = total
        return result


def fit_transfer(source: Array, edit: Array, visible: Array, unblurs: bool = False) -> tuple[Transfer, Evidence]:
    """Takes the source and the aligned edit at one small size, in levels.

    With `unblurs`, a part that the edit only made softer counts as having kept its structure.
    """
    toned = overall_tone(blurred(source, 1.5), blurred(edit, 1.5), visible)(source)
    source, edit, toned = (blurred(each, _CALMING) for each in (source, continued(edit, toned, visible), toned))
    edit = settled(edit, toned)
    sigma = softness(toned, edit)
    if sigma > BLURRED and not unblurs:
        sigma = 0.0  # leave the difference in, so that it shows as lost detail
    source, toned = blurred(source, sigma), blurred(toned, sigma)
    broad, fine = (moments(band(source, each), band(edit, each)) for each in (3.0, 1.0))
    overall = fitting.overall_gains(source, toned)
    trusted = cells(visible) == 1
    gains = fitting.local_gains(broad, fitting.wide_gains(broad, overall, trusted))
    dimming = np.minimum(1, (cells(luma(edit)) + 4) / (cells(luma(toned)) + 4))
    expected = smoothed(cells(luma(band(toned)) ** 2), 1.2) * dimming**2
    evidence = evidence_of(broad, None if unblurs else fine, gains, expected, trusted)
    error = smoothed(cells(length(edit - toned)), 1)
    kept = kept_share(evidence, error < 2 + 2 * min(4, np.median(error)))
    wide = fitting.wide_gains(broad, overall, trusted & (kept > 0))
    gains = spread(smoothed(fitting.local_gains(broad, wide), 0.8), source.shape)
    offsets = edit - np.einsum("...ij,...j", gains, source)
    return Transfer(gains, offsets, spread(kept, source.shape)), evidence
