"""Scores how unusual the difference between an edit and its source is at each pixel, at the model's full resolution.

The difference is looked at from fine to coarse. Each scale leaves out what the finer ones have found, so that a strong
change does not smear into the pixels around it, and a faint one beside it still shows.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array, length, luma, size_of, some, together
from ..detail.gains import cells, spread
from ..filters import blurred, local_max, local_mean, local_min
from ..labels import connected
from ..resampling import resized
from .changes import CERTAIN, POSSIBLE, Scale, scores_at, shared_slope
from .spots import spot_scores

_SCALES = (
    Scale(0.8, (1.3, 6.0), (0.1, 1.2)),
    Scale(2.5, (0.35, 4.0), (0.08, 1.5)),
    Scale(6.0, (0.6, 3.5), (0.15, 2.5)),
)
_LINE, _DIRECTIONS = 17, 12  # a line's length in pixels
_STEPS = 256  # of a score; small whole numbers add twice as fast as floats
_LINE_GAIN = 2.3  # a line counts where its pixels average less than half of what one alone would need


@dataclass(frozen=True)
class Differences:
    """In multiples of the usual ones."""

    fine: Array
    coarse: Array
    untempered: Array
    """The finest scale's, whatever texture they lie on."""
    lost: Array
    """Of fine things that only the source has."""
    spots: Array
    """Of faint round changes, each at its middle."""
    slip: float
    """By how many pixels the editor usually misplaces an outline that it did not change."""


def differences(source: Array, edit: Array, visible: Array, calm: Array, near: Array) -> Differences:
    """The usual difference is measured in the mask `calm`. In the mask `near`, every texture counts the same."""

    def prepared() -> tuple[Array, Array, Array]:
        difference, before = (edit - source) * visible[..., None], luma(source)
        difference -= _usual(difference, calm)
        return difference, _kinds_of_texture(before), _lost_detail(before, luma(edit))

    parts, slope = together(prepared, lambda: _slope_at(source, edit, _SCALES[0]))
    difference, kinds, lost = parts
    finest, slopes = together(
        lambda: _scores_in(visible, difference, slope, calm, _SCALES[0]),
        lambda: [_slope_at(source, edit, scale) for scale in _SCALES[1:]],
    )
    untempered, slip = finest
    found, scores = np.zeros_like(visible), [_tempered(untempered, kinds, calm, near) * visible]
    grey = luma(difference)
    spots = spot_scores(grey, slope * max(slip, 0))
    for scale, slope in zip(_SCALES[1:], slopes, strict=True):
        found |= _evident(scores[-1])
        own = _scores_in(visible & ~local_max(found, 2), difference, slope, calm, scale)[0]
        scores.append(_tempered(own, kinds, calm, near) * visible)
    found |= _evident(scores[-1])
    beside = visible & ~local_max(local_min(found, 4), 7)  # what is thick, and its blur
    lines = _along_lines(np.copysign(scores[0], blurred(grey, _SCALES[0].sigma)) * beside)
    thin = np.maximum(*together(*(partial(_tempered, each, kinds, calm, near) for each in (lines, lost)))) * beside
    return Differences(np.maximum(scores[0], thin), np.maximum(*scores[1:]), untempered, lost, spots, slip)


def _evident(scores: Array) -> Array:
    return connected(scores > 1.5 * CERTAIN, scores > POSSIBLE)


def _step_of(scale: Scale) -> int:
    """A coarse scale is worked out at a smaller size."""
    return max(1, int(scale.sigma / 1.2))


def _slope_at(source: Array, edit: Array, scale: Scale) -> Array:
    step = _step_of(scale)
    return shared_slope(cells(source, step), cells(edit, step), scale.sigma / step)


def _scores_in(rest: Array, difference: Array, slope: Array, calm: Array, scale: Scale) -> tuple[Array, float]:
    """Averages the difference over only the mask `rest`."""
    step = _step_of(scale)
    total, share = cells(difference * rest[..., None], step), cells(rest, step)
    small = Scale(scale.sigma / step, scale.flat, (scale.edges[0] / step, scale.edges[1] / step))
    size = length(blurred(total, small.sigma)) / np.maximum(blurred(share, small.sigma), 0.5)
    scores, slip = scores_at(size, slope, calm[::step, ::step] if calm[::step, ::step].any() else share >= 0, small)
    # Blurring widens a change. It ends where it has fallen to a fifth.
    scores *= size > 0.2 * local_max(size, 2 * small.sigma)
    return scores if step == 1 else spread(scores, rest.shape, step), slip


def _kinds_of_texture(source: Array) -> Array:
    """Numbers each pixel by how busy its surroundings are. A single spot or wire does not make them busy."""
    busy = local_mean(np.log(np.abs(source - blurred(source, 1.2)) + 0.3), 10)
    return np.add.reduce([busy >= float(each) for each in np.quantile(busy[::5, ::5], (0.5, 0.8, 0.93))], 0, np.uint8)


def _tempered(scores: Array, kinds: Array, calm: Array, near: Array) -> Array:
    """Asks for more evidence on a kind of texture that this editor often gets wrong, away from the large changes."""
    usual = calm & (scores < 2 * CERTAIN)
    groups = (some(scores, usual & (kinds == kind)) for kind in range(4))
    rare = np.array([np.quantile(each, 0.985) if len(each) else 0 for each in groups], np.float32)
    shares = 1 / np.maximum(1, rare / (0.85 * POSSIBLE))
    return scores if shares.min() == 1 else np.where(near, scores, scores * shares.take(kinds))


def _lost_detail(source: Array, edit: Array) -> Array:
    """Scores fine things that only the source has. Unlike a difference, this is not raised by a displaced texture."""
    before, after = (np.abs(each - blurred(each, 1.2)) for each in (source, edit))
    after = local_max(after, 1)
    return (before - after).clip(min=0) / (1 + 0.5 * local_mean(after, 2))


def _usual(difference: Array, calm: Array) -> Array:
    """What is left of a colour cast that is not the same across the frame."""
    small = max(1, difference.shape[1] // 16), max(1, len(difference) // 16)
    sample, calm = difference[::3, ::3].clip(-4, 4), calm[::3, ::3]
    total, share = (blurred(resized(each, small), 3) for each in (sample * calm[..., None], calm))
    return resized(total / (share[..., None] + 0.05), size_of(difference))


def _along_lines(scores: Array) -> Array:
    """Averages signed scores along short lines. Errors of redrawing cancel there, and a removed wire does not."""
    reach, (height, width) = _LINE // 2, scores.shape
    padded = np.pad((scores.clip(-POSSIBLE, POSSIBLE) * _STEPS).round().astype(np.int16), reach)
    along = np.arange(-reach, reach + 1, 2)[:, None]

    def best_of(angles: Array) -> Array:
        best = np.zeros(scores.shape, np.int16)
        for angle in angles:
            total = np.zeros_like(best)
            for y, x in (along * (np.sin(angle), np.cos(angle))).round().astype(int) + reach:
                total += padded[y : y + height, x : x + width]
            np.maximum(best, np.abs(total), out=best)
        return best

    halves = (partial(best_of, each) for each in np.split(np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS, 2))
    return np.maximum(*together(*halves)) * np.float32(_LINE_GAIN / _STEPS / len(along)) * (np.abs(scores) > 0.3)
