"""Tell an edit from the small differences that redrawing a picture leaves everywhere."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .arrays import Array, blurred, distance_to, grown, length, luma, unit_of

_SOFTENINGS = (0.0, 0.6, 1.0, 1.5, 2.2, 3.0)
_CERTAIN, _POSSIBLE = 4.0, 2.0  # in multiples of the usual difference
_REDRAWN = 2.0  # levels, in the better-matching part of the picture


@dataclass(frozen=True)
class Scale:
    """One size of detail to compare at. The usual difference is measured, but only within these bounds."""

    sigma: float
    flat: tuple[float, float]
    """In levels, where the picture is flat."""
    edges: tuple[float, float]
    """In pixels of misplacement, where it is not."""


_SCALES = (Scale(1.0, (1.5, 6.0), (0.15, 1.2)), Scale(4.0, (0.7, 3.5), (0.15, 2.0)))


@dataclass(frozen=True)
class Changes:
    region: Array
    unremarkable: Array
    """Where the difference is no more than usual."""
    redrawn: bool
    """Whether the editor has redrawn outlines and shading all over, beyond losing detail."""


def find_changes(source: Array, edit: Array, visible: Array, calm: Array | None = None) -> Changes:
    """Takes the softened source and the corrected edit. The usual difference is measured in `calm`, or all over."""
    usual = visible if calm is None else calm
    fine, coarse = (_scores(source, edit, usual, scale) for scale in _SCALES)
    scores = np.maximum(fine, coarse) * visible
    redrawn = bool(np.quantile(length(blurred(source - edit, 3))[usual], 0.3) > _REDRAWN)
    return Changes(_changed_region(scores, redrawn), visible & (scores < _POSSIBLE), redrawn)


def softened_like(source: Array, edit: Array) -> Array:
    """An edit has lost fine detail everywhere, which is not a change."""
    before, after = luma(source), luma(edit)
    detail = after - blurred(after, 3)

    def mismatch(sigma: float) -> float:
        soft = blurred(before, sigma)
        return float(np.sqrt(np.abs(soft - blurred(soft, 3) - detail) + 0.25).mean())

    return blurred(source, min(_SOFTENINGS, key=mismatch))


def _scores(source: Array, edit: Array, trusted: Array, scale: Scale) -> Array:
    before, after = blurred(source, scale.sigma), blurred(edit, scale.sigma)
    difference = length(before - after)
    # An outline that is redrawn a little off is an edge in both pictures. A new or removed one is in only one.
    reach = 2 * round(scale.sigma) + 3
    slope = np.minimum(*(ndimage.maximum_filter(_slope(picture), reach) for picture in (before, after)))
    differences, slopes = difference[trusted][::3], slope[trusted][::3]
    low, high = np.quantile(slopes, [0.5, 0.8])
    # A low quantile, so that an edit of half the picture does not count as usual.
    flat = np.clip(2.5 * np.quantile(differences[slopes <= low], 0.4), *scale.flat)
    edges = np.clip(2.5 * np.quantile((differences / (slopes + 0.1))[slopes >= high], 0.4), *scale.edges)
    return difference / np.hypot(flat, edges * slope)


def _slope(picture: Array) -> Array:
    return np.hypot(*(length(np.gradient(picture, axis=axis)) for axis in (0, 1)))


def _changed_region(scores: Array, redrawn: bool) -> Array:
    """The certain changes, with the possible ones that touch them."""
    unit = unit_of(scores)
    possible = scores > _POSSIBLE
    labels, count = ndimage.label(grown(possible, 0.4 * unit))
    evidence = np.bincount(labels.ravel(), np.clip(scores - _CERTAIN, 0, 8).ravel(), count + 1)
    # Beside a clear edit, a speck with a sliver of its evidence is a slip of the redrawing, unless it is stark.
    slip = min(0.15 * evidence.max(), 3000) if redrawn else min(0.02 * evidence.max(), 300)
    kept = (evidence >= max(3, slip)) & (np.arange(count + 1) > 0)
    region = kept[labels] & possible
    return _without_holes(distance_to(~grown(region, 1.5 * unit)) > 1.5 * unit) | region


def _without_holes(region: Array) -> Array:
    """A small gap inside an edit is where old and new happen to look alike."""
    labels, count = ndimage.label(~region)
    small = np.bincount(labels.ravel(), minlength=count + 1) < 0.003 * region.size
    return region | small[labels]


def share_of_detail(source: Array, region: Array) -> float:
    """How much of the source's edges and texture lies in `region`."""
    detail = np.clip(_slope(blurred(source, 1)) - 1, 0, 6)
    return float(detail[region].sum() / (detail.sum() + 1e-6))
