"""Puts an edit back into its source, at the source's resolution. What the edit left alone comes from the source."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ..common.errors import Step1XError
from ..common.options import MODES
from . import transparency
from .arrays import Array, as_picture, converted, from_levels, is_deep, levels, size_of, white_of
from .blend import blend
from .intent import intent_of
from .placement import covered_share, find_framing, placed
from .planning import Plan, Planner, share_of
from .selection import Selection
from .sizing import is_same_shape as is_same_shape


@dataclass(frozen=True)
class Restored:
    pixels: Array
    """The result, with the source's size and dtype. It has alpha if the source has, or if the edit is a cut-out."""
    mask: Array
    """How much of each pixel comes from the edit. Where this is 0, the pixel is the source's, bit for bit."""
    is_local: bool
    message: str
    is_unchanged: bool = False
    """Whether the edit changed nothing. It is always False in the modes that do not compare the images."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finishing:
    instruction: str = ""
    """What the editor was asked to do, if that is known."""
    strength: float = 1.0
    may_be_reframed: bool = False
    """Whether the edit comes from another editor, which may have cropped or extended it."""
    fill_transparent: bool = False


def restore(
    source: Array,
    edit: Image.Image | Array,
    mode: str = "auto",
    selection: Selection | None = None,
    finishing: Finishing | None = None,
) -> Restored:
    """Both images are RGB or RGBA. `edit` can have any size, and shows the source, or the selection's box if given.

    If both have the same size and more than 8 bits, as when an earlier result is faded, the edit keeps its precision.
    """
    finishing = finishing or Finishing()
    if mode not in MODES:
        raise Step1XError(f"There is no restore mode {mode!r}. Choose from {', '.join(MODES)}.")
    if not 0 <= finishing.strength <= 1:
        raise Step1XError(f"The strength is {finishing.strength}. Give it a number from 0 to 1.")
    source = transparency.filled(source) if finishing.fill_transparent else source
    flat = transparency.flattened(source)
    deep = edit if isinstance(edit, np.ndarray) and edit.shape == flat.shape and is_deep(flat) else None
    edit = edit if isinstance(edit, Image.Image) else as_picture(edit)
    edit, note, warnings = _framed(flat, edit, mode, finishing) if finishing.may_be_reframed else (edit, "", ())
    alpha = transparency.new_alpha(source, edit)
    result = _opaque(flat, transparency.over(edit, flat), mode, selection, finishing, None if note else deep)
    if source.shape[-1] == 4:
        result = replace(result, pixels=transparency.unflattened(source, flat, result.pixels))
    if alpha is not None:
        result = _with_alpha(result, alpha, finishing.strength)
    return replace(result, message=note + result.message, warnings=warnings)


def check_same_shape(source: tuple[int, int], edit: tuple[int, int]) -> None:
    if not is_same_shape(source, edit):
        raise Step1XError(
            f"The source is {source[0]} x {source[1]} and the edit is {edit[0]} x {edit[1]}, which is another shape. "
            "Check that they belong together, and that neither is rotated."
        )


def _framed(
    source: Array, edit: Image.Image, mode: str, finishing: Finishing
) -> tuple[Image.Image, str, tuple[str, ...]]:
    """Returns the edit in the source's frame, a note on how it was placed, and any warning."""
    is_wanted = intent_of(finishing.instruction).reframes and is_same_shape(size_of(source), edit.size)
    framing = None if mode == "off" or is_wanted else find_framing(source, edit)
    if framing and framing.frame:
        share = covered_share(framing.frame)
        note = f"The edit has another framing, so it was placed over the {share:.0%} of the source that it shows. "
        if min(framing.frame) < -0.02 or max(framing.frame) > 1.02:
            note += "What it shows beyond the source's edges is left out. "
        return placed(source, edit, framing.frame), note, ()
    check_same_shape(size_of(source), edit.size)
    if framing and framing.is_lost:
        warning = "The edit has another shape and its place in the source could not be found, so it was stretched. "
        return edit, "", (warning + "Crop the source to the same framing, and restore again.",)
    return edit, "", ()


def _opaque(
    source: Array, edit: Image.Image, mode: str, selection: Selection | None, finishing: Finishing, deep: Array | None
) -> Restored:
    intent = intent_of(finishing.instruction)
    if selection is None:
        planner = Planner(source, edit, mode, intent)
        plan = planner.for_image()
        pixels, mask = _blended(planner, plan, finishing.strength, deep)
        return Restored(pixels, mask, plan.weight is not None, plan.message, plan.is_unchanged)
    left, top, right, bottom = selection.box
    planner = Planner(source[top:bottom, left:right], edit, mode, intent)
    plan = planner.for_mask(selection.weight)
    pixels, mask = source.copy(), np.zeros(source.shape[:2], dtype=np.float32)
    pixels[top:bottom, left:right], mask[top:bottom, left:right] = _blended(planner, plan, finishing.strength)
    message = f"Kept the edit inside the mask, over {share_of(mask)} of the image.{plan.message}"
    return Restored(pixels, mask, True, message, plan.is_unchanged)


def _blended(planner: Planner, plan: Plan, strength: float, deep: Array | None = None) -> tuple[Array, Array]:
    source, edit = planner.source, planner.edit if deep is None else deep
    if plan.weight is not None:
        weight = plan.weight if strength == 1 else plan.weight * np.float32(strength)
    else:
        weight = np.full(source.shape[:2], strength, dtype=np.float32)
        if strength == 1 and plan.corrections.transfer is None:
            return converted(np.array(edit), source.dtype), weight
    return blend(source, edit, weight, plan.corrections), weight


def _with_alpha(result: Restored, alpha: Array, strength: float) -> Restored:
    pixels = result.pixels
    old = pixels[..., 3] if pixels.shape[-1] == 4 else np.full_like(alpha, white_of(alpha.dtype))
    new = from_levels(levels(old) * (1 - strength) + levels(alpha) * strength, alpha.dtype, is_deep(pixels))
    mask = np.maximum(result.mask, np.abs(levels(new) - levels(old)) / 255)
    message = "Kept the edit's new transparency." + ("" if result.is_unchanged else f" {result.message}")
    return Restored(
        transparency.without_cut_away(np.dstack([pixels[..., :3], new]), pixels), mask, result.is_local, message
    )
