"""Separates the intended edit from the small differences that redrawing an image leaves everywhere."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array, around, hypot, length, luma, planes_of, some, together, unit_of, window_of
from ..filters import blurred, gradient, grown, local_max
from ..labels import labelled

_SOFTENINGS = (0.0, 0.6, 1.0, 1.5, 2.2, 3.0)
CERTAIN, POSSIBLE = 4.0, 2.0  # in multiples of the usual difference
_REDRAWN = 2.0  # levels, in the better-matching part of the image


@dataclass(frozen=True)
class Scale:
    """One scale of detail at which to compare. The usual difference is measured, then clamped to the bounds below."""

    sigma: float
    flat: tuple[float, float]
    """The bounds for flat areas, in levels."""
    edges: tuple[float, float]
    """The bounds for edges, in pixels of displacement."""


_SCALES = (Scale(1.0, (1.5, 6.0), (0.15, 1.2)), Scale(4.0, (0.7, 3.5), (0.15, 2.0)))


@dataclass(frozen=True)
class Changes:
    region: Array
    unremarkable: Array
    """A mask of the pixels whose difference is no larger than usual."""
    redrawn: bool
    """Whether the editor redrew outlines and shading everywhere, rather than only losing detail."""


def find_changes(source: Array, edit: Array, visible: Array, calm: Array | None = None) -> Changes:
    """Compares the softened source with the corrected edit.

    The usual difference is measured inside the mask `calm`, or over the whole image if there is none.
    """
    usual = visible if calm is None else calm
    fine, coarse = together(*(partial(_scores, source, edit, usual, scale) for scale in _SCALES))
    scores = np.maximum(fine, coarse) * visible
    redrawn = bool(np.quantile(some(length(blurred(source - edit, 3)), usual), 0.3) > _REDRAWN)
    return Changes(_changed_region(scores, redrawn), visible & (scores < POSSIBLE), redrawn)


def softness_of(source: Array, edit: Array) -> float:
    """Returns the blur that gives the source the edit's sharpness, so that a loss of detail is not seen as a change."""
    before, after = luma(source), luma(edit)
    detail, own = after - blurred(after, 3), before - blurred(before, 3)

    def mismatch(sigma: float) -> float:
        return float(np.sqrt(np.abs(blurred(own, sigma) - detail) + 0.25).mean())

    return min(_SOFTENINGS, key=mismatch)


def softened_like(source: Array, edit: Array) -> Array:
    return blurred(source, softness_of(source, edit))


def _scores(source: Array, edit: Array, trusted: Array, scale: Scale) -> Array:
    difference = length(blurred(source - edit, scale.sigma))
    return scores_at(difference, shared_slope(source, edit, scale.sigma), trusted, scale)[0]


def shared_slope(source: Array, edit: Array, sigma: float) -> Array:
    """A slightly displaced outline is an edge in both images, and is tolerated. A new or removed one is in only one."""
    return np.minimum(*(local_max(_slope(blurred(picture, sigma)), round(sigma) + 1) for picture in (source, edit)))


def scores_at(difference: Array, slope: Array, trusted: Array, scale: Scale) -> tuple[Array, float]:
    """Returns the size of the difference at this scale in multiples of the usual one, and the usual displacement."""
    differences, slopes = some(difference, trusted), some(slope, trusted)
    low, high, highest = np.quantile(slopes, [0.5, 0.8, 0.97])
    # A low quantile, so that an edit of half the image does not count as usual.
    flat = np.clip(2.5 * np.quantile(differences[slopes <= low], 0.4), *scale.flat)
    edges = np.clip(2.5 * np.quantile((differences / (slopes + 0.1))[slopes >= high], 0.4), *scale.edges)
    steepest = slopes >= highest  # where noise counts least
    slip = np.median((differences[steepest] - flat / 2) / (slopes[steepest] + 0.1))
    return difference / hypot(float(flat), float(edges) * slope), float(slip)


def _slope(picture: Array) -> Array:
    total = np.zeros(picture.shape[:2], np.float32)
    for change in (gradient(plane, axis) for plane in planes_of(picture) for axis in (0, 1)):
        total += np.square(change, out=change)
    return np.sqrt(total / 3)


def _changed_region(scores: Array, redrawn: bool) -> Array:
    """Returns a mask of the certain changes, together with the possible changes that touch them."""
    unit = unit_of(scores)
    possible = scores > POSSIBLE
    labels, count = labelled(grown(possible, 0.4 * unit))
    evidence = evidence_in(labels, count, scores)
    # A speck with far less evidence than the main edit is treated as a redrawing error, unless it is very strong.
    slip = min(0.15 * evidence.max(), 3000) if redrawn else min(0.02 * evidence.max(), 300)
    kept = (evidence >= max(3, slip)) & (np.arange(count + 1) > 0)
    return without_gaps(kept.take(labels) & possible)


def evidence_in(labels: Array, count: int, scores: Array) -> Array:
    """Returns, for each label, how far its pixels go beyond a certain change."""
    certain = scores > CERTAIN
    return np.bincount(labels[certain], np.minimum(scores[certain] - CERTAIN, 8), count + 1)


def without_gaps(region: Array) -> Array:
    """Fills narrow gaps and small holes. They are places where the old and new content happen to look alike."""
    if not region.any():
        return region
    radius, closed = 1.5 * unit_of(region), region.copy()
    near = window_of(around(region, math.ceil(radius) + 2))
    closed[near] |= ~grown(~grown(region[near], radius), radius)
    labels, count = labelled(~closed)
    return closed | (np.bincount(labels.ravel(), minlength=count + 1) < 0.003 * region.size).take(labels)


def share_of_detail(source: Array, region: Array) -> float:
    """Returns the fraction of the source's edges and texture that lies in `region`."""
    detail = np.clip(_slope(blurred(source, 1)) - 1, 0, 6)
    return float(detail[region].sum() / (detail.sum() + 1e-6))
