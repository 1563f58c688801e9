"""Puts an edit back into its source, at the source's resolution. What the edit left alone comes from the source."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice, Words, note, sentences, warn
from ...common.options import DEFAULTS, EditOptions
from .. import transparency
from ..arrays import Array, as_picture, converted, from_levels, is_deep, levels, size_of, white_of
from ..masks.selection import Selection
from ..patch import Patch
from ..sizing import is_same_shape
from .blend import blend
from .faults import MESSAGES
from .intent import intent_of
from .pair import Pair
from .placement import Frame, Framing, covered_share, find_framing, placed
from .planning import Plan, plan_image, plan_mask

_SMALLEST_PLACED = 32  # pixels along a side


@dataclass(frozen=True, repr=False)
class Restored:
    source: Array
    patch: Patch
    is_unchanged: bool = False
    """Whether the edit changed nothing. It is always False in the modes that do not compare the images."""
    carried: float = 0.0
    """The share of the change that was made from the source's own pixels, by detail transfer."""

    @cached_property
    def pixels(self) -> Array:
        """The result, with the source's size and dtype. It has alpha if the source has, or if the edit is a cut-out."""
        return self.patch.over(self.source)

    @cached_property
    def mask(self) -> Array:
        return self.patch.mask_in(size_of(self.source))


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
    seen = flat if selection is None else flat[selection.window]
    deep = edit if isinstance(edit, np.ndarray) and edit.shape == seen.shape and is_deep(flat) else None
    edit = edit if isinstance(edit, Image.Image) else as_picture(edit)
    pair = Pair(seen, transparency.over(edit, seen), mode, intent)
    if may_be_reframed and (frame := _frame_of(pair)):
        edit = placed(seen, edit, frame)
        pair = Pair(seen, transparency.over(edit, seen), mode, intent, frame)
    alpha = None if selection else transparency.new_alpha(source, edit)
    plan = plan_image(pair) if selection is None else plan_mask(pair, selection.weight)
    patch, how = replace(_blended(pair, plan, None if pair.frame else deep), drawn=plan.drawn), plan.message
    if selection:
        patch = patch.moved_into(selection.box)
        how = sentences(Notice("restore.masked") if patch.mask.any() else None, how)
    if source.shape[-1] == 4:
        whole = transparency.unflattened(source, flat, patch.over(flat)), patch.mask_in(size_of(flat))
        patch = replace(Patch.whole(*whole), drawn=patch.drawn)
    if alpha is not None:
        how = sentences(Notice("restore.new_transparency"), None if plan.is_unchanged else how)
        patch = _with_alpha(patch.over(source), patch.mask_in(size_of(flat)), alpha)
    if mode != "off":
        note(sentences(pair.frame and _how_placed(pair.frame), how))
    if is_unchanged := plan.is_unchanged and alpha is None:
        warn(MESSAGES["unchanged"])
    return Restored(source, patch.faded(source, options.strength), is_unchanged, plan.carried if alpha is None else 0)


def check_same_shape(source: tuple[int, int], edit: tuple[int, int]) -> None:
    if not is_same_shape(source, edit):
        raise Step1XError(Notice("restore.another_shape", source=source, edit=edit))


def _frame_of(pair: Pair) -> Frame | None:
    """Returns None if the edit is to be stretched over the whole source."""
    sizes = size_of(pair.source), pair.original.size
    is_wanted = pair.intent.reframes and is_same_shape(*sizes)
    if pair.mode == "off" or is_wanted or min(*sizes[0], *sizes[1]) < _SMALLEST_PLACED:
        framing = Framing()
    else:
        framing = find_framing(pair.reduced[0], pair.original, pair.flow)
    if not framing.frame:
        check_same_shape(*sizes)
    if framing.is_lost:
        warn(Notice("restore.stretched"))
    return framing.frame


def _how_placed(frame: Frame) -> Words:
    beyond = Notice("restore.cut_off") if min(frame) < -0.02 or max(frame) > 1.02 else None
    return sentences(Notice("restore.placed", share=covered_share(frame)), beyond)


def _blended(pair: Pair, plan: Plan, deep: Array | None) -> Patch:
    if plan.weight is None and not (plan.corrections.transfer or plan.corrections.margins):
        return Patch.whole(converted(np.array(pair.enlarged() if deep is None else deep), pair.source.dtype))
    weight = np.ones((1, 1), np.float32) if plan.weight is None else plan.weight
    patch = blend(pair.source, pair.edit if deep is None else deep, weight, plan.corrections)
    return Patch.whole(patch.pixels) if plan.weight is None else patch


def _with_alpha(pixels: Array, mask: Array, alpha: Array) -> Patch:
    old = pixels[..., 3] if pixels.shape[-1] == 4 else np.full_like(alpha, white_of(alpha.dtype))
    new = from_levels(levels(alpha), alpha.dtype, is_deep(pixels))
    mask = np.maximum(mask, np.abs(levels(new) - levels(old)) / 255)
    return Patch.whole(transparency.without_cut_away(np.dstack([pixels[..., :3], new]), pixels), mask)
