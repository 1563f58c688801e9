"""Traces an edit's changes at the model's full resolution: closely around large ones, and down to spots and wires.

The difference is looked at from fine to coarse. Each scale leaves out what the finer ones have found, so that a strong
change does not smear into the pixels around it, and a faint one beside it still shows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Array, hypot, length, luma, size_of, some, unit_of
from ..detail.gains import cells, spread
from ..filters import blurred, connected, distance_to, fade, local_max, local_mean, local_min
from ..resampling import resized
from .changes import CERTAIN, POSSIBLE, Scale, evidence_in, scores_at, without_gaps

_SCALES = (
    Scale(0.8, (1.3, 6.0), (0.1, 1.2)),
    Scale(2.5, (0.35, 4.0), (0.08, 1.5)),
    Scale(6.0, (0.6, 3.5), (0.15, 2.5)),
)
_FOLLOWED = 1.5  # in multiples of `unit_of`; a speck this near to a change is part of it, as a drop is of a spray
_LOOSE_ENDS = 6  # the same for a redrawn image, in which a mast or a twig shows only here and there
_THIN = 10  # pixels across
_LINE, _DIRECTIONS = 17, 12  # a line's length in pixels
_STEPS = 256  # of a score; small whole numbers add twice as fast as floats
_LINE_GAIN = 2.3  # a line counts where its pixels average less than half of what one alone would need


@dataclass(frozen=True)
class Outline:
    region: Array
    gradual: Array
    """The part of `region` that only a coarse scale shows, such as a soft shadow."""
    doubtful: Array
    """A mask of all that differs more than usual, whether it is in `region` or not."""
    slip: float
    """By how many pixels the editor usually misplaces an outline that it did not change."""
    is_redrawn: bool
    discarded: int
    """How many small changes were taken for errors of redrawing."""

    def weight(self) -> Array:
        """How much of each pixel comes from the edit. The less faithful the editor, the wider the soft edge."""
        unit, doubt = unit_of(self.region), 1.0 if self.is_redrawn else _doubt(self.slip)
        # If the whole image was redrawn, the edit's faint parts cannot be detected, so a wider margin is kept.
        margin = 1 + unit * (3.0 if self.is_redrawn else 0.3 * doubt)
        width = 1 + unit * doubt
        weight = fade(distance_to(self.region, margin + width) - margin, width)
        return np.maximum(weight, fade(distance_to(self.gradual, 1.5 * unit), 1.5 * unit))


def trace(source: Array, edit: Array, visible: Array, rough: Array, is_redrawn: bool) -> Outline:
    """Compares the softened source with the corrected edit. `rough` is a mask of the large changes, with a halo.

    If the editor has redrawn every outline, small changes can be told from its errors only by being near `rough`.
    """
    unit = unit_of(source)
    near = local_max(rough, unit * (_LOOSE_ENDS if is_redrawn else 1.5))
    calm = visible & ~near
    fine, coarse, plain, slip = _scores(source, edit, visible, calm if calm.mean() > 0.02 else visible, near)
    scores = np.maximum(fine, coarse)
    possible = scores > POSSIBLE
    # Editors blur and darken the rim, so there a change counts only if it goes on further in. Those that
    # keep both the frame and the outlines in place have the narrowest rim.
    rim = unit * (1.5 if _doubt(slip) or visible.mean() < 0.995 else 0.3)
    inner = ~local_max(np.pad(~visible, 1, constant_values=True), rim)[1:-1, 1:-1]

    labels, count = ndimage.label(local_max(possible, 1))
    evidence = evidence_in(labels, count, scores * inner)
    is_rough = np.bincount(labels[rough & possible], minlength=count + 1) > 0
    kept = is_rough if is_redrawn else (evidence >= 6 + 30 * _doubt(slip)) | (is_rough & (evidence > 0))
    if is_redrawn:
        region = rough | (possible & near)
    else:
        strong = scores > 0.75 * CERTAIN
        certain = kept.take(labels) & possible
        kept[labels[connected(certain, local_max(certain | strong, _FOLLOWED * unit / 2)) & strong]] = True
        region = (kept.take(labels) & possible) | local_min(rough, 2 * unit)
        # Where a thin thing crosses a busy place, less evidence continues it than would start a change there.
        region |= _long_parts(connected(region, local_max(plain > 1.3 * POSSIBLE, 2)) & ~region & visible, unit)
    region = region & local_max(region & inner, 2 * rim)
    gradual = region & rough & (coarse > POSSIBLE) & ~local_max(fine > CERTAIN, 5)
    discarded = int(np.count_nonzero((evidence > 2) & ~kept))
    return Outline(without_gaps(region), gradual, possible, slip, is_redrawn, discarded)


def _long_parts(mask: Array, unit: float) -> Array:
    """Returns the parts that are like a line, and not like a speck or a patch of texture."""
    labels, count = ndimage.label(mask)
    spans = np.array([[0, 0], *([each.stop - each.start for each in box] for box in ndimage.find_objects(labels))])
    lengths, areas = hypot(*spans.T), np.bincount(labels[mask], minlength=count + 1)
    return ((lengths > 1.5 * unit) & (areas < _THIN * lengths)).take(labels)


def _doubt(slip: float) -> float:
    """From 0 for an editor that keeps outlines in place, to 1 for one that redraws them loosely."""
    return float(np.clip((slip - 0.04) / 0.16, 0, 1))


def _scores(source: Array, edit: Array, visible: Array, calm: Array, near: Array) -> tuple[Array, Array, Array, float]:
    """Returns each pixel's fine and coarse difference, in multiples of the usual ones.

    Then come the finest scale's before it was `_tempered`, and the editor's slip.
    """
    difference = (edit - source) * visible[..., None]
    difference -= _usual(difference, calm)
    before, after, change = luma(source), luma(edit), luma(difference)
    kinds = _kinds_of_texture(before)
    found, scores, plain, slips = np.zeros_like(visible), [], [], []
    for scale in _SCALES:
        own, slip = _scores_beside(source, edit, difference, visible & ~local_max(found, 2), calm, scale)
        plain.append(own)
        scores.append(own := _tempered(own, kinds, calm, near) * visible)
        slips.append(slip)
        found |= connected(own > 1.5 * CERTAIN, own > POSSIBLE)
    beside = visible & ~local_max(~local_max(~found, 4), 7)  # what is thick, and its blur
    lines = _along_lines(np.copysign(scores[0], blurred(change, _SCALES[0].sigma)) * beside)
    thin = (_tempered(each, kinds, calm, near) * beside for each in (lines, _lost_detail(before, after)))
    return np.maximum(scores[0], np.maximum(*thin)), np.maximum(*scores[1:]), plain[0], slips[0]


def _scores_beside(
    source: Array, edit: Array, difference: Array, rest: Array, calm: Array, scale: Scale
) -> tuple[Array, float]:
    """Averages the difference over only the mask `rest`. A coarse scale is worked out at a smaller size."""
    step, full = max(1, int(scale.sigma / 1.2)), source.shape
    planes = source, edit, difference * rest[..., None], rest, calm
    source, edit, total, share, calm = (cells(each, step) for each in planes)
    small = Scale(scale.sigma / step, scale.flat, (scale.edges[0] / step, scale.edges[1] / step))
    size = length(blurred(total, small.sigma)) / np.maximum(blurred(share, small.sigma), 0.5)
    scores, slip = scores_at(source, edit, size, calm > 0, small)
    # Blurring widens a change. It ends where it has fallen to a fifth.
    scores *= size > 0.2 * local_max(size, 2 * small.sigma)
    return spread(scores, full, step), slip


def _kinds_of_texture(source: Array) -> Array:
    """Numbers each pixel by how busy its surroundings are. A single spot or wire does not make them busy."""
    busy = local_mean(np.log(np.abs(source - blurred(source, 1.2)) + 0.3), 10)
    return np.sum([busy >= each for each in np.quantile(busy[::5, ::5], (0.5, 0.8, 0.93)).tolist()], 0, np.uint8)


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
    total, share = (blurred(resized(each, small), 3) for each in (difference.clip(-4, 4) * calm[..., None], calm))
    return resized(total / (share[..., None] + 0.05), size_of(difference))


def _along_lines(scores: Array) -> Array:
    """Averages signed scores along short lines. Errors of redrawing cancel there, and a removed wire does not."""
    reach, (height, width) = _LINE // 2, scores.shape
    padded = np.pad((scores.clip(-POSSIBLE, POSSIBLE) * _STEPS).round().astype(np.int16), reach)
    best = np.zeros(scores.shape, np.int16)
    for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        steps = (np.arange(-reach, reach + 1, 2)[:, None] * (np.sin(angle), np.cos(angle))).round().astype(int) + reach
        total = np.zeros_like(best)
        for y, x in steps:
            total += padded[y : y + height, x : x + width]
        np.maximum(best, np.abs(total), out=best)
    return best * np.float32(_LINE_GAIN / _STEPS / len(steps)) * (np.abs(scores) > 0.3)
