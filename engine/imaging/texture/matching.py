"""Finds, for each place that the model drew, an untouched place that looks alike at the model's resolution.

It is the guided search of Zhang et al., "Inpainting at Modern Camera Resolution by Guided PatchMatch" (2022), with
the model's own picture as the guide. Both places are compared in that picture, so its softness counts for neither.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, hypot, product, ramp, thread_pool
from ..filters import blurred
from .looks import FLAT, RADIUS, Looks, slopes_of, squared

_BLOCK = 160  # pixels; the places in one block try the same candidates
_CANDIDATES, _SHARES = 8000, 4  # each place tries one share of them, so that places that look alike borrow from several
_NEAR = 60  # pixels; a candidate further away is tried less often, because focus and scale change across a photo
_COHERENCE = 0.2  # what a match may cost more if it continues its neighbour's, which keeps blades and cracks whole
_REPEATING, _FAR = 1.0, 0.12  # what it costs to borrow a place twice in a row, and from far away
_TEXTURED = 0.9  # the least roughness of a texture; a faint line on a smoother ground is still an outline
_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


@dataclass(frozen=True)
class Matches:
    """For each place of a grid, apart from `calm`."""

    offsets: Array
    """The rows and columns from the place to its match, with fractions."""
    gains: Array
    """What makes the match's finest contrast the place's."""
    likeness: Array
    """From 1 down to 0 where no surface looks alike."""
    trust: Array
    """The same, but also 0 where the match would fray an outline."""
    lined_up: Array
    """From 0 up to 1 where the match is an outline that lies exactly on the place's."""
    outline: Array
    """From 0 up to 1 where the place is a straight outline with smooth sides."""
    foreign: Array
    """From 0 up to 1 where the place is a step between two surfaces and its match is none, but perhaps a hairline."""
    apart: Array
    """How unlike the two patterns are, once they are lined up."""
    slopes: Array
    """The products of the slopes of the place's pattern, as a matrix: downwards first, and then across."""
    contrast: Array
    step: Array
    """As in `Looks`."""
    calm: Array
    """For each pixel of the guide, the logarithm of how much smoother it is than its surroundings."""


def find_matches(guide: Array, grid: Array, wanted: Array, donors: Array) -> Matches:
    """`grid` has the row and column of each place in `guide`. Only the `wanted` places get a match.

    `donors` is a mask of the pixels on which a match may be centred, and must not be empty.
    """
    looks, places, (y, x) = Looks(guide), grid[wanted], np.moveaxis(grid, -1, 0)
    found = _search(looks, grid, wanted, donors)

    def on_grid(values: Array) -> Array:
        result = np.zeros(wanted.shape + values.shape[1:], np.float32)
        result[wanted] = values
        return result

    own, theirs, contrast = looks.pattern(places), looks.pattern(found), looks.contrast[y, x]
    unlike = on_grid(squared(looks.surface(found) - looks.surface(places)))
    # In a texture any likely detail will do. An outline runs one way and has smooth sides, and there it has to fit.
    # A thin line is rough in its middle, so its sides are judged further out.
    smooth_sides = (2 * (np.log(contrast) - np.minimum(looks.roughness[y, x], looks.roughness_around[y, x]))).clip(0, 1)
    outline = smooth_sides * _straightness(slopes := on_grid(_products(slopes_of(own))))
    fraction, apart = _lined_up(own, theirs)
    # Ripples and the grain of wood run one way too, but they have more of the same all around.
    around = looks.roughness_around[y, x]
    is_alone = (np.maximum(np.log(contrast) - around - 0.7, _TEXTURED - around) / 0.3).clip(0, 1)
    misfit = unlike + 1.5 * outline * is_alone * (unlike + on_grid(apart))
    # Real detail lines up with the shapes under it and borrowed detail only partly, so a texture needs a little more.
    more = (1.11 - 0.13 * FLAT / contrast).clip(min=1)
    gains = looks.finest[y, x] * on_grid(1 / looks.finest[tuple(found.T)]) * more
    familiar = _familiar(unlike, wanted) * wanted
    step, their_step = on_grid(looks.step(places)), on_grid(looks.step(found))
    return Matches(
        offsets=on_grid(found - places + fraction),
        gains=gains.clip(max=2),
        likeness=(2 - unlike / 0.8).clip(0, 1) * familiar,
        trust=(2 - misfit / 0.8).clip(0, 1) * familiar,
        lined_up=outline * on_grid(1 - apart / 0.25).clip(min=0),
        outline=outline,
        foreign=ramp(step / contrast, 4, 7) * ramp(their_step / (step + 0.1), 0.6, 0.3),
        apart=on_grid(apart),
        slopes=slopes,
        contrast=contrast,
        step=step,
        calm=1.2 * (looks.roughness_around - looks.roughness).clip(min=0),
    )


def _search(looks: Looks, grid: Array, wanted: Array, donors: Array) -> Array:
    """Returns the row and column of each wanted place's match."""
    places = grid[wanted]
    own, found = looks(places), np.empty_like(places)
    pool, random = np.flatnonzero(donors), np.random.default_rng(0)
    pool = np.column_stack(np.unravel_index(random.choice(pool, 8 * _CANDIDATES), donors.shape))
    blocks, turns = places // _BLOCK @ (donors.shape[1], 1), random.integers(_SHARES, size=len(places))

    def search(block: int) -> None:
        members, random = np.flatnonzero(blocks == block), np.random.default_rng(block)
        distance = 1 + hypot(*(pool - places[members].mean(axis=0)).T) ** 2 / _NEAR**2
        odds = np.cumsum(1 / distance)
        chosen = np.searchsorted(odds, np.sort(random.random(_CANDIDATES)) * odds[-1])
        theirs = looks(pool[chosen])
        costs = (squared(theirs) + _FAR * np.log(distance[chosen])).astype(np.float32)
        for part in range(_SHARES):
            some, share = members[turns[members] == part], np.s_[part::_SHARES]
            found[some] = pool[chosen[share][(costs[share] - product(2 * own[some], theirs[share].T)).argmin(axis=1)]]

    with thread_pool() as threads:
        list(threads.map(search, np.unique(blocks).tolist()))

    def cost_of(tried: Array) -> Array:
        return squared(looks(tried) - own) + _FAR * np.log1p(squared(tried - places) / _NEAR**2)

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
    return found


def _products(slopes: Array) -> Array:
    return slopes @ slopes.swapaxes(1, 2)


def _straightness(products: Array) -> Array:
    (yy, xy), (_, xx) = np.moveaxis(blurred(products, 0.8), (2, 3), (0, 1))
    return (4 * hypot(xx - yy, 2 * xy) / (xx + yy + 1e-3) - 2.2).clip(0, 1)


def _lined_up(own: Array, theirs: Array) -> tuple[Array, Array]:
    """Returns the part of a pixel by which each match must move, and how unlike the patterns are then.

    Half a pixel off, a match would fray an outline.
    """
    products = _products(slopes := slopes_of((own + theirs) / 2))
    products += (0.1 * np.trace(products, axis1=1, axis2=2) + 0.01)[:, None, None] * np.eye(2, dtype=np.float32)
    fraction = np.linalg.solve(products, slopes @ (own - theirs)[..., None])[..., 0].clip(-0.5, 0.5)
    return fraction, squared(own - theirs - np.einsum("ni,nip->np", fraction, slopes))


def _familiar(unlike: Array, wanted: Array) -> Array:
    """From 1 down to 0 where the matches are poor all around. That is a new thing, on which they would be specks."""
    return ((0.8 - blurred(unlike.clip(max=1.5), 3) / (blurred(wanted, 3) + 1e-6)) / 0.3).clip(0, 1)
