"""Moves the join between an edit and its source to where it shows least, by a minimum cut (Kwatra et al. 2003).

An editor that redraws the whole image puts lines, such as a floor's joints, in other places. A join that crosses one
breaks it, so the edit is kept up to where the line ends or the two images agree.
"""

import numpy as np
import scipy

from ..arrays import Array, luma, unit_of
from ..detail.gains import cells, spread
from ..filters import blurred, distance_to, grown, local_max, local_mean, local_min

_HIDDEN = 0.8  # a mismatch of this many times the texture around it does not show
_AREA = 0.004
"""The cost of replacing one more cell. It grows with the cell's distance from the change, and for a small change."""
_STEPS = 500  # of a cost, which has to be a whole number
_NEIGHBOURS = ((0, 1, 0.5), (1, 0, 0.5), (1, 1, 0.35), (1, -1, 0.35))  # down, right and weight


def up_to_a_quiet_join(region: Array, source: Array, edit: Array, visible: Array, margin: float) -> Array:
    """Returns the region, grown where needed. The join will lie `margin` pixels outside it."""
    side = max(1, round(unit_of(region)))
    taken = grown(cells(region, side) > 0.5, margin / side)
    if taken.all() or not taken.any():
        return region
    wider = _cheapest_around(taken, _visibility(luma(source), luma(edit), visible, side))
    more = ~grown(~wider, margin / side) & grown(wider & ~taken, margin / side + 1)
    return region | (spread(blurred(more, 0.7), region.shape, side) > 0.4)


def _visibility(source: Array, edit: Array, visible: Array, side: int) -> Array:
    """For each cell, how much a join through it would show."""
    before, after = (blurred(each, 1) - blurred(each, 5) for each in (source, edit))
    # The soft edge hides an outline that is only a little off.
    off = (
        one - one.clip(local_min(other, 2), local_max(other, 2)) for one, other in ((before, after), (after, before))
    )
    mismatch = np.sqrt(cells(sum(each**2 for each in off) * visible, side))
    # A geometric mean, which single lines hardly raise.
    texture = np.exp(local_mean(cells(np.log(np.maximum(np.abs(before), np.abs(after)) + 0.5), side), 2))
    return (local_max(mismatch / texture, 1) - _HIDDEN).clip(0, 1.5) ** 2


def _cheapest_around(taken: Array, cost: Array) -> Array:
    (height, width), inside, outside = taken.shape, taken.size, taken.size + 1
    index = np.arange(taken.size).reshape(taken.shape)
    edges = [(np.full(taken.sum(), inside), index[taken], np.full(taken.sum(), 1000.0))]
    edges.append(
        (index[~taken], np.full((~taken).sum(), outside), _AREA * distance_to(taken)[~taken] / taken.mean() ** 2)
    )
    for down, right, weight in _NEIGHBOURS:
        first = index[: height - down, max(0, -right) : width - max(0, right)].ravel()
        second = first + down * width + right
        both = weight * (cost.flat[first] + cost.flat[second])
        edges += [(first, second, both), (second, first, both)]
    starts, ends, costs = map(np.concatenate, zip(*edges, strict=True))
    places = starts.astype(np.int32), ends.astype(np.int32)
    graph = scipy.sparse.csr_matrix(((costs * _STEPS).astype(np.int32), places), (outside + 1,) * 2)
    is_open = graph - scipy.sparse.csgraph.maximum_flow(graph, inside, outside).flow > 0
    return np.isin(index, scipy.sparse.csgraph.breadth_first_order(is_open, inside, return_predecessors=False))
