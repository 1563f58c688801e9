"""Finds, for each place that the model drew, an untouched place that looks alike at the model's resolution.

It is the guided search of Zhang et al., "Inpainting at Modern Camera Resolution by Guided PatchMatch" (2022), with
the model's own picture as the guide. Both places are compared in that picture, so its softness counts for neither.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, hypot, luma, product, thread_pool
from ..filters import blurred, gradient

RADIUS = 3  # pixels from a patch's centre to its edge
_BLOCK = 160  # pixels; the places in one block try the same candidates
_CANDIDATES, _SHARES = 8000, 4  # each place tries one share of them, so that places that look alike borrow from several
_NEAR = 60  # pixels; a candidate further away is tried less often, because focus and scale change across a photo
_FLAT = 0.7  # levels; below this, contrast is the model's own noise
_COHERENCE = 0.12  # what a match may cost more if it continues its neighbour's, which keeps blades and cracks whole
_REPEATING, _FAR = 1.0, 0.12  # what it costs to borrow a place twice in a row, and from far away
_BELL = np.exp(-(np.arange(-RADIUS, RADIUS + 1, dtype=np.float32) ** 2) / 12)
_WINDOW = np.outer(_BELL, _BELL).ravel() / _BELL.sum() ** 2
# These scale a colour so that 80 levels of brightness, or 24 of hue, cost as much as half of a patch's pattern.
_COLOUR = (np.array([[0.299, 0.587, 0.114], [1, -1, 0], [0.5, 0.5, -1]]).T / (80, 24, 24)).astype(np.float32)
_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


@dataclass(frozen=True)
class Matches:
    """For each place of a grid."""

    offsets: Array
    """The rows and columns from the place to its match."""
    gains: Array
    """How strongly the match's detail applies. It is 0 where nothing looks alike."""


class _Looks:
    """Describes patches, so that the squared distance between two descriptions is how unlike they look."""

    def __init__(self, guide: Array) -> None:
        self._grey = grey = luma(guide)
        self._patches = sliding_window_view(np.pad(grey, RADIUS, "reflect"), (2 * RADIUS + 1,) * 2)
        self._colours = blurred(guide, 2)
        energy = (grey - blurred(grey, 1.2)) ** 2
        self.contrast = np.sqrt(blurred(energy, 2) + _FLAT**2)
        # Unlike the contrast, this stays low on a smooth surface beside an outline.
        self._roughness = blurred(np.log(energy + _FLAT**2) / 2, 1.5)
        self._around = 1.5 * blurred(self._roughness, 5)

    def edge(self, at: Array) -> Array:
        """From 0 in a texture to 1 on a clean outline, which runs one way and has smooth sides."""
        (top, left), (bottom, right), (y, x) = (at.min(axis=0) - 16).clip(min=0), at.max(axis=0) + 17, at.T
        straightness = _straightness(self._grey[top:bottom, left:right])[y - top, x - left]
        return straightness * (2 * (np.log(self.contrast[y, x]) - self._roughness[y, x])).clip(0, 1)

    def surface(self, at: Array) -> Array:
        """Colour and contrast, without the pattern."""
        y, x = at.T
        return np.column_stack(
            [
                self._colours[y, x] @ _COLOUR,
                1.2 * np.log(self.contrast[y, x]),
                self._roughness[y, x],
                self._around[y, x],
            ]
        )

    def __call__(self, at: Array) -> Array:
        patches = self._patches[at[:, 0], at[:, 1]].reshape(len(at), -1)
        pattern = (patches - np.einsum("np,p", patches, _WINDOW)[:, None]) * np.sqrt(_WINDOW)
        pattern /= np.sqrt(_squared(pattern)[:, None] + (2 * _FLAT) ** 2)
        return np.hstack([pattern, self.surface(at)])


def _squared(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def _straightness(grey: Array) -> Array:
    soft = blurred(grey, 1)
    y, x = gradient(soft, 0), gradient(soft, 1)
    xx, xy, yy = (blurred(each, 4) for each in (x * x, x * y, y * y))
    return (4 * hypot(xx - yy, 2 * xy) / (xx + yy + _FLAT**2) - 2.6).clip(0, 1)


def find_matches(guide: Array, grid: Array, wanted: Array, donors: Array) -> Matches:
    """`grid` has the row and column of each place in `guide`. Only the `wanted` places get a match.

    `donors` is a mask of the pixels on which a match may be centred, and must not be empty.
    """
    looks, places = _Looks(guide), grid[wanted]
    own, found = looks(places), np.empty_like(places)
    pool, random = np.flatnonzero(donors), np.random.default_rng(0)
    pool = np.column_stack(np.unravel_index(random.choice(pool, 8 * _CANDIDATES), donors.shape))
    blocks, turns = places // _BLOCK @ (len(guide[0]), 1), random.integers(_SHARES, size=len(places))

    def search(block: int) -> None:
        members, random = np.flatnonzero(blocks == block), np.random.default_rng(block)
        distance = 1 + hypot(*(pool - places[members].mean(axis=0)).T) ** 2 / _NEAR**2
        odds = np.cumsum(1 / distance)
        chosen = np.searchsorted(odds, np.sort(random.random(_CANDIDATES)) * odds[-1])
        theirs = looks(pool[chosen])
        costs = (_squared(theirs) + _FAR * np.log(distance[chosen])).astype(np.float32)
        for part in range(_SHARES):
            some, share = members[turns[members] == part], np.s_[part::_SHARES]
            found[some] = pool[chosen[share][(costs[share] - product(2 * own[some], theirs[share].T)).argmin(axis=1)]]

    with thread_pool() as threads:
        list(threads.map(search, np.unique(blocks).tolist()))

    def cost_of(tried: Array) -> Array:
        return _squared(looks(tried) - own) + _FAR * np.log1p(_squared(tried - places) / _NEAR**2)

    offsets, cost = np.zeros_like(grid), cost_of(found)
    for step in 2 * _STEPS:
        offsets[wanted] = found - places
        # A place that is borrowed twice in a row would show as a pattern.
        cost += _REPEATING * (np.abs(np.roll(grid + offsets, step, (0, 1))[wanted] - found).max(axis=1) < RADIUS)
        for moved, bonus in ((places + np.roll(offsets, step, (0, 1))[wanted], _COHERENCE), (found + step, 0)):
            tried: Array = moved.clip(0, np.subtract(donors.shape, 1))
            new = cost_of(tried) - bonus
            is_better = (new < cost) & donors[tried[:, 0], tried[:, 1]]
            found[is_better], cost[is_better] = tried[is_better], new[is_better]

    unlike = _squared(looks.surface(found) - looks.surface(places))
    familiar = _familiar(unlike, wanted)
    # In a texture any likely detail will do. On an outline it has to fit, or it frays the outline.
    unlike += 3 * looks.edge(places) * _squared(looks(found) - own)
    contrast = looks.contrast[places[:, 0], places[:, 1]]
    # Real detail lines up with the shapes under it and borrowed detail only partly, so a texture needs a little more.
    ratio = contrast / looks.contrast[found[:, 0], found[:, 1]] * (1.11 - 0.15 * _FLAT / contrast).clip(min=1)
    gains = np.zeros(wanted.shape, np.float32)
    offsets[wanted], gains[wanted] = found - places, ratio.clip(max=1.35) * (2 - unlike / 0.8).clip(0, 1)
    return Matches(offsets, gains * familiar)


def _familiar(unlike: Array, wanted: Array) -> Array:
    """From 1 down to 0 where the matches are poor all around. That is a new thing, on which they would be specks."""
    poor = np.zeros(wanted.shape, np.float32)
    poor[wanted] = unlike.clip(max=1.5)
    return ((0.75 - blurred(poor, 3) / (blurred(wanted, 3) + 1e-6)) / 0.3).clip(0, 1)
