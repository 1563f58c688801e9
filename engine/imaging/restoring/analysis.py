"""Compares an edit with its source at a small size, and decides whether it is local or changes the whole image."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from ...common.notices import Notice
from ..align import find_flow, in_frame, structure
from ..arrays import Array, around, hypot, length, luma, planes_of, some, unit_of, window_of
from ..detail.gains import cells, spread
from ..filters import blurred, distance_to, grown
from ..resampling import LANCZOS, levels_at, warp
from ..sizing import Size
from .cast import Cast, as_tone_change, fit_cast, unclipped
from .changes import Changes, find_changes, share_of_detail, softened_like
from .intent import Intent

_PIXELS = 400_000
_IDLE_DRIFT = 0.008  # the mean drift that an unchanged image may have, as a fraction of the longer side
_SPILL = 20  # how far from a change the cast is trusted in full, in multiples of `unit_of`
FAINT_CAST = 2.5  # levels
# A larger cast is part of the edit. The second limit is for instructions that ask for no change of tone.
_USUAL_CAST, LARGEST_CAST = 8.0, 14.0


@dataclass(frozen=True)
class Analysis:
    source: Array
    aligned: Array
    flow: Array
    cast: Cast
    corrected: Array
    """`aligned` without the cast."""
    changes: Changes

    @cached_property
    def cast_levels(self) -> float:
        outside = ~self.changes.region
        return float(length(self.corrected - self.aligned)[outside].mean()) if outside.any() else 0.0


def analysis_size(size: Size) -> Size:
    scale = min(1.0, math.sqrt(_PIXELS / (size[0] * size[1])))
    return round(size[0] * scale), round(size[1] * scale)


def reduced(source: Array, edit: Image.Image) -> tuple[Array, Array]:
    """Returns both images at the size at which they are compared, with values from 0 to 255."""
    return levels_at(source, analysis_size(edit.size)), levels_at(np.asarray(edit), analysis_size(edit.size))


def analyse(source: Array, edit: Array, flow: Array | None = None, undoes_strong_casts: bool = False) -> Analysis:
    flow = find_flow(source, edit) if flow is None else flow
    aligned, visible = warp(edit, flow, LANCZOS), in_frame(flow)
    corrected = (cast := fit_cast(source, aligned, visible)).undo(aligned)
    if undoes_strong_casts and some(length(corrected - aligned), visible).mean() > _USUAL_CAST:  # seldom an even one
        corrected = (cast := fit_cast(source, aligned, visible, is_uneven=True)).undo(aligned)
    soft = softened_like(source, corrected)
    changes = _changes_in(soft, aligned, corrected, visible)
    if _is_inside_out(source, aligned, corrected, changes.region):
        return Analysis(source, aligned, flow, Cast(), aligned, find_changes(soft, aligned, visible, changes.region))
    if changes.region.mean() > 0.2 and (rest := visible & ~changes.region).any():  # parts of it fit by chance
        corrected = (cast := cast.limited_to(aligned, rest)).undo(aligned)
    return Analysis(source, aligned, flow, cast, corrected, changes)


def with_cast_from_afar(analysis: Analysis, intent: Intent) -> Analysis:
    """Fits the cast again. A change spills light and colour on what is near it, and that is no part of a cast."""
    source, aligned, changes = analysis.source, analysis.aligned, analysis.changes
    if not changes.region.any() or analysis.cast_levels < 0.5:
        return analysis
    visible, was_uneven = in_frame(analysis.flow), analysis.cast.shading is not None
    reach = _SPILL * unit_of(visible) / 4
    afar = (distance_to(cells(changes.region, 4) > 0, reach) / reach).clip(max=1) ** 2
    trust = spread(afar, visible.shape, 4) * (visible & ~changes.region)
    # Unless only objects were to change, a tint that gathers around the change may be meant, as that of ice or fire is.
    cast = fit_cast(source, aligned, trust, was_uneven and intent.only_objects)
    corrected = cast.undo(aligned)
    if was_uneven and not intent.only_objects:
        changes = _changes_in(softened_like(source, corrected), aligned, corrected, visible)
    return replace(analysis, cast=cast, corrected=corrected, changes=changes)


def _changes_in(soft: Array, aligned: Array, corrected: Array, visible: Array) -> Changes:
    comparable = unclipped(corrected, aligned, soft)
    comparable[~visible] = soft[~visible]  # what drifted out of the frame is no change
    return find_changes(soft, comparable, visible)


def _is_inside_out(source: Array, aligned: Array, corrected: Array, region: Array) -> bool:
    """Whether the fitted cast is really an edit of most of the image, such as a darkened sky.

    In that case `region` is the part that was not edited.
    """
    if not region.any():
        return False
    with_cast, without = (np.median(some(length(picture - source), region)) for picture in (aligned, corrected))
    if without < max(2 * with_cast, 1):
        return False
    return fit_cast(source, aligned, region).size_on(aligned, region) < FAINT_CAST


def why_whole(analysis: Analysis, intent: Intent) -> Notice | None:
    """Returns the reason to keep the whole edit, or None if the edit is local.

    Doubtful cases count as whole, because that loses nothing of the edit.
    """
    region, cast = analysis.changes.region, analysis.cast_levels
    if region.mean() > 0.65 or (region.mean() > 0.25 and _leaves_nothing(analysis, intent)):
        return Notice("restore.mostly_redrawn")
    if is_sharpened(analysis):
        return Notice("restore.sharpened")
    tone = Notice("restore.colours_changed", levels=cast)
    if not region.any():
        return tone if cast >= 1 else Notice("restore.changed_evenly")
    # Up to this size, an overall change of colour is taken for a side effect, and undone.
    largest_cast = 1.0 if intent.changes_tone else LARGEST_CAST if intent.only_objects else _USUAL_CAST
    if analysis.changes.redrawn:  # then small errors look like local edits
        largest_cast = min(largest_cast, LARGEST_CAST / 2)
    local_energy = float((length(blurred(analysis.corrected - analysis.source, 1)) ** 2 * region).mean())
    if cast > largest_cast and intent.is_given and not intent.changes_tone and _is_drawn(analysis):
        # Beside something new that outweighs it, even a strong cast is not what was asked for. Where only objects were
        # to change, a small one that stands out is enough.
        share = min(1, 4 * region.mean()) if intent.only_objects else 1
        largest_cast = min(math.sqrt(local_energy / share) / 2, LARGEST_CAST * (1 + intent.only_objects))
    if cast > largest_cast:
        return tone
    if cast > FAINT_CAST and local_energy < 0.02 * cast**2:
        return tone
    if not intent.only_objects and _is_uneven_tone_change(analysis):
        return Notice("restore.uneven_tone")
    return Notice("restore.one_tone_change") if _is_one_tone_change(analysis) else None


def is_sharpened(analysis: Analysis) -> bool:
    rest = ~analysis.changes.region
    if not rest.any() or analysis.cast_levels >= FAINT_CAST:
        return False
    before, after = (_fine_detail(each, rest) for each in (analysis.source, analysis.aligned))
    # Beside a local change, detail that has nothing to do with the source's is the editor's own noise.
    enough = 1.25 * before + 0.1
    return after > enough and (not analysis.changes.region.any() or _likeness(analysis, rest) * after > enough)


def is_unchanged(analysis: Analysis, intent: Intent) -> bool:
    """Whether the only differences are side effects of redrawing: some drift, a faint cast or a little lost detail.

    More of them count as side effects if the instruction is known not to ask for them.
    """
    region = analysis.changes.region
    faint = 1.0 if intent.changes_tone else _USUAL_CAST if intent.only_objects else FAINT_CAST * (1 + intent.is_given)
    if region.any() or analysis.changes.redrawn or analysis.cast_levels >= faint:
        return False
    may_be_meant = intent.reframes or not intent.is_given
    if may_be_meant and hypot(*planes_of(analysis.flow)).mean() > _IDLE_DRIFT * max(region.shape):
        return False  # zoomed or straightened
    if np.quantile(some(length(analysis.corrected - analysis.aligned), ~region), 0.98) > 2 * faint:
        return False  # only its strongest colours moved
    grain, left = (np.abs(luma(each) - blurred(luma(each), 1)).mean() for each in (analysis.source, analysis.aligned))
    if grain - left > max(3, grain / 2):
        return False  # denoised
    before, after = (_fine_detail(picture, ~region) for picture in (analysis.source, analysis.aligned))
    return 0.7 * before - 0.1 < after < 1.25 * before + 0.1


def _fine_detail(values: Array, where: Array) -> float:
    grey = luma(values)
    return float(np.sqrt(((blurred(grey, 1) - blurred(grey, 2))[where] ** 2).mean()))


def _leaves_nothing(analysis: Analysis, intent: Intent) -> bool:
    """Whether nothing outside a large changed region shows that the rest of the image was left alone.

    A restyle leaves out only flat parts. A subject on a plain ground has all the detail too, so where only objects were
    to change, it takes an edit with its own detail, and surroundings that do not match.
    """
    region = analysis.changes.region
    if not intent.only_objects:
        return share_of_detail(analysis.source, region) > 0.8
    return _likeness(analysis, ~region) < 0.2 and share_of_detail(analysis.aligned, region) > 0.4


def _is_drawn(analysis: Analysis) -> bool:
    """Whether the changed region has other shapes, and not just other colours."""
    return _likeness(analysis, analysis.changes.region) < 0.8


def _likeness(analysis: Analysis, where: Array) -> float:
    near = window_of(around(where, 16)) if where.any() else ...
    before, after = (structure(luma(each[near]))[where[near]] for each in (analysis.source, analysis.aligned))
    return float(((before * after).sum() + 1e-6) / (np.sqrt((before**2).sum() * (after**2).sum()) + 1e-6))


def _is_uneven_tone_change(analysis: Analysis) -> bool:
    """Whether the changed region is only the strongest part of a change of tone, as when a photo is colourised."""
    region = analysis.changes.region
    rest = ~grown(region, 2 * unit_of(region)) & in_frame(analysis.flow)
    if analysis.changes.redrawn or not rest.any() or _is_drawn(analysis):
        return False
    corrected = analysis.corrected
    usual, strongest = np.quantile(some(length(corrected - analysis.aligned), rest), [0.5, 0.99])
    if strongest > 3 * usual + _USUAL_CAST:
        return True  # a cast moves all colours about equally
    left = blurred(corrected - softened_like(analysis.source, corrected), 3)
    if region.mean() > 0.25 and _goes_on(some(left, region).mean(axis=0), some(left, rest)):
        return True
    return bool(analysis.cast_levels > FAINT_CAST and np.quantile(some(length(left), rest), 0.9) > 2)


def _goes_on(change: Array, elsewhere: Array) -> bool:
    """Whether a large recolouring also shows faintly elsewhere. Errors of redrawing would go both ways equally."""
    against, along = np.quantile(elsewhere @ change / (3 * length(change) + 1e-6), [[0.02, 0.005], [0.98, 0.995]])
    return bool((along > FAINT_CAST + 3 * np.abs(against)).any())


def _is_one_tone_change(analysis: Analysis) -> bool:
    """Whether one global change of tone explains the edit.

    A faded or clipped image can look like a local edit, because it differs most where it was most colourful or bright.
    """
    source, aligned, corrected = (cells(each) for each in (analysis.source, analysis.aligned, analysis.corrected))
    region, toned = cells(analysis.changes.region) >= 0.5, as_tone_change(source, aligned, 0.7)
    plain, left, found = (length(blurred(each, 1)) for each in (source - aligned, toned - aligned, corrected - source))
    if region.all() or not region.any():
        return False
    # The tone change must also explain the rest of the image. Otherwise it could fit any recoloured object of a rare
    # colour, at the cost of a worse fit elsewhere.
    explains_rest = left[~region].mean() < min(0.7 * plain[~region].mean(), 1.2 * found[~region].mean())
    return bool(explains_rest and (left[region] ** 2).mean() < 0.4 * (found[region] ** 2).mean())
