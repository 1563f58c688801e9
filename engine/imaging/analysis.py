"""Compare an edit with its source at a small size, and decide whether it is local or of the whole picture."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from .align import find_flow, in_frame, warp
from .arrays import Array, as_picture, blurred, length, levels, luma
from .cast import Cast, as_tone_change, fit_cast
from .changes import Changes, find_changes, share_of_detail, softened_like

_PIXELS = 400_000
_IDLE_DRIFT = 0.008  # of the longer side
_FAINT_CAST, _LARGEST_CAST = 2.5, 14.0  # levels


@dataclass(frozen=True)
class Analysis:
    source: Array
    aligned: Array
    flow: Array
    cast: Cast
    changes: Changes

    @property
    def corrected(self) -> Array:
        return self.cast.undo(self.aligned)

    @property
    def cast_levels(self) -> float:
        outside = ~self.changes.region
        return float(length(self.corrected - self.aligned)[outside].mean()) if outside.any() else 0.0


def reduced(source: Array, edit: Image.Image) -> tuple[Array, Array]:
    """Both in levels, at the size at which they are compared."""
    scale = min(1.0, math.sqrt(_PIXELS / (edit.width * edit.height)))
    size = round(edit.width * scale), round(edit.height * scale)
    before, after = (picture.resize(size, Image.Resampling.BILINEAR) for picture in (as_picture(source), edit))
    return levels(np.asarray(before)), levels(np.asarray(after))


def analyse(source: Array, edit: Array) -> Analysis:
    flow = find_flow(source, edit)
    aligned, visible = warp(edit, flow, order=3), in_frame(flow)
    cast = fit_cast(source, aligned, visible)
    soft = softened_like(source, cast.undo(aligned))
    changes = find_changes(soft, _comparable(soft, aligned, cast, visible), visible)
    if _is_inside_out(source, aligned, cast, changes.region):
        return Analysis(source, aligned, flow, Cast(), find_changes(soft, aligned, visible, calm=changes.region))
    return Analysis(source, aligned, flow, cast, changes)


def _comparable(source: Array, aligned: Array, cast: Cast, visible: Array) -> Array:
    """The edit without its cast. Where the cast clipped it, or the drift cut it off, it agrees with the source."""
    undone = cast.undo(aligned)
    undone = np.where(aligned > 252, np.maximum(undone, source), undone)
    undone = np.where(aligned < 3, np.minimum(undone, source), undone)
    return np.where(visible[..., None], undone, source)


def _is_inside_out(source: Array, aligned: Array, cast: Cast, region: Array) -> bool:
    """Whether the "cast" is an edit of the larger part, such as a darkened sky, and `region` is what was left alone."""
    if not region.any():
        return False
    with_cast, without = (np.median(length(picture - source)[region]) for picture in (aligned, cast.undo(aligned)))
    return bool(with_cast < without / 2) and fit_cast(source, aligned, region).size_on(aligned[region]) < _FAINT_CAST


def why_whole(analysis: Analysis) -> str | None:
    """None for a local edit. In doubt the answer is whole, because that loses nothing of the edit."""
    region, cast = analysis.changes.region, analysis.cast_levels
    if region.mean() > 0.65 or (region.mean() > 0.25 and share_of_detail(analysis.source, region) > 0.8):
        return "most of the picture was redrawn"
    if (
        _fine_detail(analysis.aligned, ~region) > 1.25 * _fine_detail(analysis.source, ~region) + 0.1
        and cast < _FAINT_CAST
    ):
        return "it was sharpened"
    tone = f"its colours moved by {cast:.0f} levels"
    if not region.any():
        return tone if cast >= 1 else "no part of it changed more than the rest"
    # Where all is redrawn a little, slips look like local edits, and are weaker grounds for undoing a change of tone.
    if cast > _LARGEST_CAST / (2 if analysis.changes.redrawn else 1):
        return tone
    local_energy = float((length(blurred(analysis.corrected - analysis.source, 1)) ** 2 * region).mean())
    if cast > _FAINT_CAST and local_energy < 0.02 * cast**2:
        return tone
    return "one change of tone explains all of it" if _is_one_tone_change(analysis) else None


def is_unchanged(analysis: Analysis) -> bool:
    """Whether all that differs is what redrawing leaves: some drift, a faint cast, a little lost detail."""
    region = analysis.changes.region
    if region.any() or analysis.changes.redrawn or analysis.cast_levels >= _FAINT_CAST:
        return False
    if np.hypot(*analysis.flow.T).mean() > _IDLE_DRIFT * max(region.shape):
        return False  # zoomed or straightened
    if np.quantile(length(analysis.corrected - analysis.aligned), 0.98) > 2 * _FAINT_CAST:
        return False  # only its strongest colours moved
    grain, left = (np.abs(luma(each) - blurred(luma(each), 1)).mean() for each in (analysis.source, analysis.aligned))
    if grain - left > max(3, grain / 2):
        return False  # denoised
    before, after = (_fine_detail(picture, ~region) for picture in (analysis.source, analysis.aligned))
    return 0.7 * before - 0.1 < after < 1.25 * before + 0.1


def _fine_detail(values: Array, where: Array) -> float:
    grey = luma(values)
    return float(np.sqrt(((blurred(grey, 1) - blurred(grey, 2))[where] ** 2).mean()))


def _is_one_tone_change(analysis: Analysis) -> bool:
    """Such as a faded or clipped picture, which differs most where it was most colourful or bright."""
    toned, region = as_tone_change(analysis.source, analysis.aligned), analysis.changes.region
    plain, left = (length(blurred(picture - analysis.aligned, 2)) for picture in (analysis.source, toned))
    found = length(blurred(analysis.corrected - analysis.source, 2))
    # It has to explain the rest too. Any recoloured object of a rare colour can be fitted at the rest's expense.
    explains_rest = left[~region].mean() < min(0.7 * plain[~region].mean(), 1.2 * found[~region].mean())
    return bool(explains_rest and (left[region] ** 2).mean() < 0.4 * (found[region] ** 2).mean())
