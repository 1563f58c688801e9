"""Numbers the connected parts of a mask, as SciPy does.

Importing SciPy's function would take a tenth of `step1x restore`'s time. Working on runs of pixels is also quicker.
"""

import numpy as np

from .arrays import Array


def labelled(mask: Array) -> tuple[Array, int]:
    """Returns each pixel's number, or 0 outside the mask, and how many parts there are. Corners do not connect."""
    pitch = mask.shape[1] + 1  # with a gap after each row, so that no run goes on in the next
    padded = np.zeros(len(mask) * pitch + 1, bool)
    padded[1:].reshape(-1, pitch)[:, :-1] = mask
    bounds = np.flatnonzero(padded[1:] != padded[:-1])
    starts, ends = bounds[::2], bounds[1::2]
    # Each run touches some consecutive ones in the row above.
    first = np.searchsorted(ends, starts - pitch, "right")
    counts = np.searchsorted(starts, ends - pitch) - first
    runs = np.arange(len(starts))
    above = np.arange(counts.sum()) + (first + counts - counts.cumsum()).repeat(counts)
    roots = _roots(runs.copy(), runs.repeat(counts), above)
    numbers = np.zeros(len(bounds) + 1, np.intp)
    numbers[1::2] = np.cumsum(roots == runs)[roots]
    lengths = np.diff(bounds - bounds // pitch, prepend=0, append=mask.size)
    return numbers.repeat(lengths).reshape(mask.shape), int(numbers.max())


def _roots(roots: Array, ones: Array, others: Array) -> Array:
    """Returns, for each run, the first run that these pairs connect it with."""
    while len(ones):
        np.minimum.at(roots, np.maximum(ones, others), np.minimum(ones, others))
        while not np.array_equal(further := roots[roots], roots):
            roots = further
        apart = roots[ones] != roots[others]
        ones, others = roots[ones[apart]], roots[others[apart]]
    return roots


def connected(seeds: Array, region: Array) -> Array:
    """Returns the seeds, and the parts of `region` that they touch."""
    if not seeds.any():
        return seeds
    labels, count = labelled(seeds | region)
    return (np.bincount(labels[seeds], minlength=count + 1) > 0).take(labels)


def diagonals(labels: Array, count: int) -> Array:
    """Returns the diagonal of the box around each part, by its number."""
    places = np.array(np.nonzero(labels)).T
    low, high = np.full((count + 1, 2), max(labels.shape)), np.zeros((count + 1, 2), int)
    np.minimum.at(low, own := labels[tuple(places.T)], places)
    np.maximum.at(high, own, places + 1)
    return np.hypot(*(high - low).clip(min=0).T)
