"""Keep an edit, and take everything else from the source."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..errors import Step1XError
from ..settings import MODES
from .align import find_flow, warp
from .analysis import Analysis, analyse, is_unchanged, reduced, why_whole
from .arrays import Array, blurred, distance_to, fade, from_levels, grown, levels, resized, size_of, unit_of
from .blend import Corrections, blend
from .cast import Cast, fit_cast
from .grain import missing_grain
from .selection import Selection

_SMALLEST = 16  # pixels along a side; below this there is nothing to compare
_FEATHER = 1.5  # in units
_LARGEST_MASKED_CAST = 14.0


@dataclass(frozen=True)
class Restored:
    pixels: Array
    """Like the source in size and dtype."""
    mask: Array
    """How much of each pixel comes from the edit. Where this is 0, the pixel is the source's, bit for bit."""
    is_local: bool
    message: str
    is_unchanged: bool = False
    """Never set in the modes that compare nothing."""


def restore(source: Array, edit: Image.Image, mode: str = "auto", selection: Selection | None = None) -> Restored:
    """`source` is RGB. `edit` shows, at any size, all of it or else the selection's box."""
    if mode not in MODES:
        raise Step1XError(f"There is no restore mode {mode!r}. Choose from {', '.join(MODES)}.")
    if selection is not None:
        return _restore_selection(source, edit, mode, selection)
    edit = edit.resize(size_of(source), Image.Resampling.BICUBIC)
    if mode in ("whole", "off"):
        return _whole(source, edit, f"Kept the whole edit, because restore is set to {mode}.")
    if min(edit.size) < _SMALLEST:
        return _whole(source, edit, "Kept the whole edit: the picture is too small to compare.")
    analysis = analyse(*reduced(source, edit))
    if mode == "auto" and (reason := why_whole(analysis)):
        message = f"Kept the whole edit: {reason}. Restore mode local would keep only local changes."
        return replace(_whole(source, edit, message), is_unchanged=is_unchanged(analysis))
    weight, corrections = _local(source, edit, analysis)
    pixels = blend(source, edit, weight, corrections)
    if not weight.any():
        return Restored(pixels, weight, True, "Found no local change, so this is the source.", is_unchanged=True)
    drift = float(np.hypot(*analysis.flow.T).max()) * source.shape[1] / analysis.flow.shape[1]
    return Restored(
        pixels,
        weight,
        True,
        f"Kept a local edit over {_share(weight)} of the picture; the rest is the source. "
        f"Undid a drift of up to {drift:.1f} px and a colour cast of {analysis.cast_levels:.1f} levels.",
    )


def is_same_shape(source: tuple[int, int], edit: tuple[int, int]) -> bool:
    """Editors round sizes and trim edges, which aligning undoes. A different framing is another picture."""
    return 0.8 < (source[0] / source[1]) / (edit[0] / edit[1]) < 1.25


def check_same_shape(source: tuple[int, int], edit: tuple[int, int]) -> None:
    if not is_same_shape(source, edit):
        raise Step1XError(
            f"The source is {source[0]} x {source[1]} and the edit is {edit[0]} x {edit[1]}, which is another shape. "
            "Check that they belong together, and that neither is cropped or turned."
        )


def _whole(source: Array, edit: Image.Image, message: str) -> Restored:
    pixels = np.array(edit) if source.dtype == np.uint8 else from_levels(levels(np.asarray(edit)), source.dtype)
    return Restored(pixels, np.ones(source.shape[:2], dtype=np.float32), False, message)


def _local(source: Array, edit: Image.Image, analysis: Analysis) -> tuple[Array, Corrections]:
    unit, distance = unit_of(analysis.source), distance_to(analysis.changes.region)
    # In a picture that is redrawn all over, faint parts of the edit cannot be told apart, so more is kept around it.
    margin = unit * (3.0 if analysis.changes.redrawn else 0.3)
    weight = resized(fade((distance - margin).clip(min=0), _FEATHER * unit), size_of(source))
    agrees = ((distance > 0) & analysis.changes.unremarkable)[..., None]
    difference = (analysis.source - analysis.corrected) * agrees
    seam = blurred(difference, 1.5 * unit) / (blurred(agrees, 1.5 * unit) + 0.05)
    grain = missing_grain(source, edit, (distance > 3 * unit) & (distance < 25 * unit))
    return weight, Corrections(analysis.flow, analysis.cast, seam, grain)


def _restore_selection(source: Array, edit: Image.Image, mode: str, selection: Selection) -> Restored:
    left, top, right, bottom = selection.box
    crop, weight, corrections = source[top:bottom, left:right], selection.weight, Corrections()
    unchanged = False
    edit = edit.resize(size_of(crop), Image.Resampling.BICUBIC)
    if mode != "off" and min(edit.size) >= _SMALLEST:
        before, after = reduced(crop, edit)
        analysis = analyse(before, after)
        unchanged = is_unchanged(analysis)
        if mode == "local":
            changed, corrections = _local(crop, edit, analysis)
            weight = weight * changed
        else:
            # The model may draw a token or two beyond the mask.
            context = ~grown(resized(weight, size_of(before)) > 0, 4 * unit_of(before))
            corrections = _from_context(crop, edit, before, after, context)
    pixels, mask = source.copy(), np.zeros(source.shape[:2], dtype=np.float32)
    pixels[top:bottom, left:right], mask[top:bottom, left:right] = blend(crop, edit, weight, corrections), weight
    message = f"Kept the edit inside the mask, over {_share(mask)} of the picture."
    return Restored(pixels, mask, True, message, unchanged)


def _from_context(crop: Array, edit: Image.Image, before: Array, after: Array, context: Array) -> Corrections:
    if context.mean() < 0.02:
        return Corrections()
    flow = find_flow(before, after, context)
    aligned = warp(after, flow)
    cast = fit_cast(before, aligned, context)
    if cast.size_on(aligned[context]) > _LARGEST_MASKED_CAST:
        cast = Cast()  # the instruction was applied to the whole crop, and this is the edit
    return Corrections(flow, cast, grain=missing_grain(crop, edit, context))


def _share(weight: Array) -> str:
    return f"{np.count_nonzero(weight) / weight.size:.1%}"
