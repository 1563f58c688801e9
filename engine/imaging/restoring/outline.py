"""Traces an edit's changes at the model's full resolution: closely around large ones, and down to spots and wires."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, length, luma, unit_of
from ..filters import distance_to, fade, grown, local_max, local_min
from ..labels import connected, diagonals, labelled
from .changes import CERTAIN, POSSIBLE, evidence_in, without_gaps
from .differences import differences
from .join import up_to_a_quiet_join
from .spots import RADIUS, dust_among

_FOLLOWED = 1.5  # in multiples of `unit_of`; a speck this near to a change is part of it, as a drop is of a spray
_LOOSE_ENDS = 6  # the same for fine things in a redrawn image, in which a mast or a twig shows only here and there
_WIDE_MARGIN = 3.0
_SHOWER = 30  # separate things
_THIN = 14  # pixels across
_SLIVER = 20  # levels
_SPOT, _LONE_SPOT = 6, 8  # real editors' errors reach the first score in about one image of eight


@dataclass(frozen=True)
class Outline:
    region: Array
    gradual: Array
    """The part of `region` that only a coarse scale shows, such as a soft shadow."""
    doubtful: Array
    """A mask of all that differs more than usual, whether it is in `region` or not."""
    slip: float
    is_redrawn: bool
    discarded: int
    """How many small changes were taken for errors of redrawing."""
    left_out: Array
    """A mask of those."""
    dust: Array
    """A mask of the faint spots, under which the source's own detail is still right."""

    @property
    def is_loose(self) -> bool:
        """Whether the editor's outlines lie far from the source's."""
        return self.is_redrawn or _doubt(self.slip) == 1

    def weight(self) -> Array:
        """How much of each pixel comes from the edit. The less faithful the editor, the wider the soft edge."""
        unit, doubt = unit_of(self.region), 1.0 if self.is_loose else _doubt(self.slip)
        # If the whole image was redrawn, the edit's faint parts cannot be detected, so a wider margin is kept.
        margin = 1 + unit * (_WIDE_MARGIN if self.is_redrawn else 0.3 * doubt)
        width = 1 + unit * doubt
        weight = fade(distance_to(self.region, margin + width) - margin, width)
        return np.maximum(weight, fade(distance_to(self.gradual, 1.5 * unit), 1.5 * unit))


def trace(source: Array, edit: Array, visible: Array, rough: Array, is_redrawn: bool, is_shrunk: bool) -> Outline:
    """Compares the softened source with the corrected edit. `rough` is a mask of the large changes, with a halo.

    If the editor has redrawn every outline, small changes can be told from its errors only by being near `rough`.
    `is_shrunk` says that the source itself is much larger than this.
    """
    unit = unit_of(source)
    near = local_max(rough, unit * (_LOOSE_ENDS if is_redrawn else 1.5))
    calm = visible & ~near
    found = differences(source, edit, visible, calm if calm.mean() > 0.02 else visible, near)
    fine, coarse, slip = found.fine, found.coarse, found.slip
    scores = np.maximum(fine, coarse)
    possible = scores > POSSIBLE
    # Editors blur and darken the rim, so there a change counts only if it goes on further in. Those that
    # keep both the frame and the outlines in place have the narrowest rim.
    rim = unit * (1.5 if _doubt(slip) or visible.mean() < 0.995 else 0.3)
    inner = ~local_max(np.pad(~visible, 1, constant_values=True), rim)[1:-1, 1:-1]

    labels, count = labelled(local_max(possible, 1))
    evidence = evidence_in(labels, count, scores * inner)
    is_rough = np.bincount(labels[rough & possible], minlength=count + 1) > 0
    kept = is_rough if is_redrawn else (evidence >= 6 + 30 * _doubt(slip)) | (is_rough & (evidence > 0))
    if is_redrawn:
        region = rough | ((found.lost > 2 * CERTAIN) & near)
    else:
        strong = scores > 0.75 * CERTAIN
        certain = kept.take(labels) & possible
        kept[labels[connected(certain, local_max(certain | strong, _FOLLOWED * unit / 2)) & strong]] = True
        region = (kept.take(labels) & possible) | local_min(rough, 2 * unit)
        if (shower := _shower_in(found.lost * region, rough, unit)) is not None:
            region |= local_max(shower, 5 * unit) & local_max((fine > POSSIBLE) | (found.lost > CERTAIN), 2)
        region |= _trails(found.untempered, region, unit, shower is not None)
        if not is_shrunk:  # then the ringing of a JPEG reaches past the margin, as a dotted trace of what was removed
            region |= local_max(region, 5) & local_max(found.lost > POSSIBLE, 1)
        else:
            region |= _slivers(source, edit, region)
        region |= _spoilt_holes(found.untempered, region, unit)
        region |= _spots(found.spots * inner, region)
    region = region & local_max(region & inner, 2 * rim)
    if is_redrawn:
        region = up_to_a_quiet_join(without_gaps(region), source, edit, visible, (_WIDE_MARGIN + 0.5) * unit)
    gradual = region & rough & (coarse > POSSIBLE) & ~local_max(fine > CERTAIN, 5)
    is_discarded = (evidence > 2) & (np.bincount(labels[region & possible], minlength=count + 1) == 0)
    left_out = is_discarded.take(labels) if is_discarded.any() else np.zeros_like(region)
    dust = dust_among((found.spots > _SPOT) & region, luma(edit) - luma(source))
    return Outline(without_gaps(region), gradual, possible, slip, is_redrawn, int(is_discarded.sum()), left_out, dust)


def _trails(scores: Array, region: Array, unit: float, is_shower: bool) -> Array:
    """Returns the differences that are long and thin. In a busy place, that sets them apart from the editor's errors.

    One that continues the region, or is part of a shower, can be shorter.
    """
    beside, strong = local_max(region, 5), scores > 1.3 * POSSIBLE
    labels, count = labelled(mask := local_max(strong, 2) & ~beside)
    lengths = diagonals(labels, count)
    parts = mask, mask & strong, mask & local_max(beside, 2)
    areas, solid, touching = (np.bincount(labels[each], minlength=count + 1) for each in parts)
    is_long = lengths > unit * np.where(touching | is_shower, 2.5, 12)
    return (is_long & (areas < _THIN * lengths) & (solid > 0.25 * areas)).take(labels)


def _slivers(source: Array, edit: Array, region: Array) -> Array:
    """Where a removed thing crossed a strong outline, its rim passes for that outline being a little displaced."""
    beside = local_max(region, 4) & ~region
    beside[beside] = length(edit[beside] - source[beside]) > _SLIVER
    return beside


def _spoilt_holes(scores: Array, region: Array, unit: float) -> Array:
    """Returns the small places that changes enclose, if pieces of what was removed would be left in them."""
    labels, count = labelled(outside := ~local_max(region, unit))
    areas, left = (np.bincount(labels[each], minlength=count + 1) for each in (outside, outside & (scores > CERTAIN)))
    is_spoilt = (areas < 0.01 * region.size) & (left > 0.01 * areas)
    return local_max(is_spoilt.take(labels), unit) if is_spoilt.any() else np.zeros_like(region)


def _shower_in(lost: Array, rough: Array, unit: float) -> Array | None:
    """Returns the fine things that were removed, if they are as many as raindrops. Then fainter ones went too."""
    fine = (lost > 2 * CERTAIN) & ~local_max(local_min(rough, 2 * unit), 4 * unit)
    is_shower = np.count_nonzero(fine) >= _SHOWER and labelled(local_max(fine, 2))[1] >= _SHOWER
    return fine if is_shower else None


def _spots(scores: Array, region: Array) -> Array:
    """A spot has to stand out more if it would be the only change."""
    spots = (scores > _SPOT) & ~region
    is_believed = spots.any() and (region.any() or scores.max() > _LONE_SPOT)
    return grown(spots, RADIUS) if is_believed else np.zeros_like(region)


def _doubt(slip: float) -> float:
    """From 0 for an editor that keeps outlines in place, to 1 for one that redraws them loosely."""
    return float(np.clip((slip - 0.04) / 0.16, 0, 1))
