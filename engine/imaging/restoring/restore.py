"""Puts an edit back into its source, at the source's resolution. What the edit left alone comes from the source."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice, Words, note, sentences, warn
from ...common.options import DEFAULTS, EditOptions
from .. import transparency
from ..arrays import Array, as_picture, converted, from_levels, is_deep, levels, size_of, white_of
from ..layers import faded
from ..masks.selection import Selection
from ..sizing import is_same_shape
from .blend import blend
from .faults import MESSAGES
from .intent import Intent, intent_of
from .placement import covered_share, find_framing, placed
from .planning import Plan, Planner, share_of


@dataclass(frozen=True)
class Restored:
    pixels: Array
    """The result, with the source's size and dtype. It has alpha if the source has, or if the edit is a cut-out."""
    mask: Array
    """How much of each pixel comes from the edit. Where this is 0, the pixel is the source's, bit for bit."""
    is_unchanged: bool = False
    """Whether the edit changed nothing. It is always False in the modes that do not compare the images."""


def restore(
    source: Array,
    edit: Image.Image | Array,
    options: EditOptions = DEFAULTS,
    instruction: str = "",
    selection: Selection | None = None,
    may_be_reframed: bool = False,
) -> Restored:
    """Both images are RGB or RGBA. `edit` can have any size, and shows the source, or the selection's box if given.

    `instruction` is what the editor was asked to do, if that is known. `may_be_reframed` is for another editor, which
    may have cropped or extended the image.
    If both have the same size and more than 8 bits, as when an earlier result is faded, the edit keeps its precision.
    A note says how the edit was put back, except in the mode "off".
    """
    mode, intent = options.restore, intent_of(instruction)
    source = transparency.filled(source) if options.fill_transparent else source
    flat = transparency.flattened(source)
    deep = edit if isinstance(edit, np.ndarray) and edit.shape == flat.shape and is_deep(flat) else None
    edit = edit if isinstance(edit, Image.Image) else as_picture(edit)
    edit, placing = _framed(flat, edit, mode, intent) if may_be_reframed else (edit, "")
    alpha = transparency.new_alpha(source, edit)
    result, how = _opaque(flat, transparency.over(edit, flat), mode, selection, intent, None if placing else deep)
    if source.shape[-1] == 4:
        result = replace(result, pixels=transparency.unflattened(source, flat, result.pixels))
    if alpha is not None:
        how = sentences(Notice("restore.new_transparency"), None if result.is_unchanged else how)
        result = _with_alpha(result, alpha)
    if mode != "off":
        note(sentences(placing, how))
    if result.is_unchanged:
        warn(MESSAGES["unchanged"])
    return Restored(*faded(source, result.pixels, result.mask, options.strength), result.is_unchanged)


def check_same_shape(source: tuple[int, int], edit: tuple[int, int]) -> None:
    if not is_same_shape(source, edit):
        raise Step1XError(Notice("restore.another_shape", source=source, edit=edit))


def _framed(source: Array, edit: Image.Image, mode: str, intent: Intent) -> tuple[Image.Image, Words]:
    """Returns the edit in the source's frame, and how it was placed, if it was."""
    is_wanted = intent.reframes and is_same_shape(size_of(source), edit.size)
    framing = None if mode == "off" or is_wanted else find_framing(source, edit)
    if framing and framing.frame:
        is_beyond = min(framing.frame) < -0.02 or max(framing.frame) > 1.02
        placing = Notice("restore.placed", share=covered_share(framing.frame))
        return placed(source, edit, framing.frame), sentences(placing, Notice("restore.cut_off") if is_beyond else None)
    check_same_shape(size_of(source), edit.size)
    if framing and framing.is_lost:
        warn(Notice("restore.stretched"))
    return edit, ""


def _opaque(
    source: Array, edit: Image.Image, mode: str, selection: Selection | None, intent: Intent, deep: Array | None
) -> tuple[Restored, Words]:
    if selection is None:
        planner = Planner(source, edit, mode, intent)
        plan = planner.for_image()
        pixels, mask = _blended(planner, plan, deep)
        return Restored(pixels, mask, plan.is_unchanged), plan.message
    left, top, right, bottom = selection.box
    planner = Planner(source[top:bottom, left:right], edit, mode, intent)
    plan = planner.for_mask(selection.weight)
    pixels, mask = source.copy(), np.zeros(source.shape[:2], dtype=np.float32)
    pixels[top:bottom, left:right], mask[top:bottom, left:right] = _blended(planner, plan)
    how = sentences(Notice("restore.masked", share=share_of(mask)), plan.message)
    return Restored(pixels, mask, plan.is_unchanged), how


def _blended(planner: Planner, plan: Plan, deep: Array | None = None) -> tuple[Array, Array]:
    source, edit = planner.source, planner.edit if deep is None else deep
    weight = np.ones(source.shape[:2], np.float32) if plan.weight is None else plan.weight
    if plan.weight is None and plan.corrections.transfer is None:
        return converted(np.array(edit), source.dtype), weight
    return blend(source, edit, weight, plan.corrections), weight


def _with_alpha(result: Restored, alpha: Array) -> Restored:
    pixels = result.pixels
    old = pixels[..., 3] if pixels.shape[-1] == 4 else np.full_like(alpha, white_of(alpha.dtype))
    new = from_levels(levels(alpha), alpha.dtype, is_deep(pixels))
    mask = np.maximum(result.mask, np.abs(levels(new) - levels(old)) / 255)
    return Restored(transparency.without_cut_away(np.dstack([pixels[..., :3], new]), pixels), mask)
