"""Compares a draft with its source, to find what still has to be drawn at full size, or why it cannot be trusted."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from ..common.notices import Notice
from ..imaging.arrays import Array, length, levels, size_of, unit_of
from ..imaging.filters import blurred, grown
from ..imaging.labels import labelled
from ..imaging.resampling import resized
from ..imaging.restoring.blend import blend
from ..imaging.restoring.intent import intent_of, letters_to_write
from ..imaging.restoring.pair import Pair
from ..imaging.restoring.planning import Plan, plan_image, plan_mask
from ..imaging.sizing import MAX_ASPECT, TOKEN_SIDE

SMALL_TEXT = Notice("turbo.small_text")
_REDRAWN_SHARE = 0.03  # of a changed part; if less has lost the source's structure, the transfer is enough
_SMALLEST_CHANGE = 4  # pixels across, in the draft: half a cell of the latent
_SMALLEST_TRANSFER = TOKEN_SIDE  # pixels across; the draft mixes a smaller object's colour with those around it
_VISIBLE = 6.0  # levels
_SMALLEST_LETTER = 2 * TOKEN_SIDE
_LETTER_GAP = 1.5  # in multiples of `unit_of`; strokes that are this near to each other belong to one text


@dataclass(frozen=True)
class Reading:
    picture: Array
    """The source with the draft's edit in it, enlarged, and with the source's detail wherever that still applies.

    A mask's soft edge counts in full here, because the last blend into the user's image fades it.
    """
    to_draw: Array
    """A mask of the parts of `picture` that have only the draft's resolution."""
    changed: Array
    """A mask of all that the draft changed."""
    draft: Image.Image
    """What the model made, at the draft's size."""
    doubt: Notice | None = None
    """Why the edit has to be made again without a draft."""


def read_draft(
    source: Array,
    draft: Image.Image,
    instruction: str,
    mode: str,
    mask: Array | None = None,
    unedited: Image.Image | None = None,
) -> Reading:
    """`source` and the boolean `mask` have the size at which the edit is finished. `mode` is the restore mode.

    `unedited` is the source as the VAE gives it back at the draft's size. What it lacks is no part of the edit.
    """
    keeps_all = mode in ("whole", "off")
    pair = Pair(source, draft, "auto" if keeps_all else mode, intent_of(instruction), is_draft=True)
    allowed = np.ones(source.shape[:2], np.float32) if mask is None else mask.astype(np.float32)
    plan = plan_image(pair) if mask is None else plan_mask(pair, allowed)
    weight = allowed if plan.weight is None else resized(plan.weight, size_of(source))
    picture = blend(source, pair.edit, weight, plan.corrections).over(source)
    scale = draft.width / source.shape[1]
    is_idle = plan.is_unchanged or (unedited is not None and _largest_difference(draft, unedited) < _VISIBLE)
    change = levels(picture) - levels(source)
    across = scale * 2 * math.sqrt(_largest_part(_strong(change)) / math.pi)
    doubt = Notice("turbo.idle_draft") if is_idle else _too_small(change, across, plan, scale, instruction)
    if keeps_all:
        plan, weight = Plan(None, ""), allowed
        picture = blend(source, pair.edit, weight, plan.corrections).over(source)
    is_small = plan.weight is not None and across < _SMALLEST_TRANSFER
    transfer = None if is_small else plan.corrections.transfer
    kept = np.zeros_like(weight) if transfer is None else resized(transfer.kept, size_of(source))
    to_draw = _redrawn_parts(weight > 0, kept < 0.5, plan.weight is None or pair.intent.only_tone)
    if to_draw.any() and max(to_draw.shape) > MAX_ASPECT * min(to_draw.shape):  # after rounding to whole tokens
        doubt = doubt or Notice("turbo.too_narrow")
    return Reading(picture, to_draw, weight > 0, draft, doubt)


def _redrawn_parts(changed: Array, redrawn: Array, is_whole: bool) -> Array:
    """Of a change of tone or of the whole image, only the parts that are new are drawn.

    A local edit is drawn in all its parts or in none, because a shadow or a reflection has to match its object.
    """
    if is_whole:
        return changed & redrawn
    labels, count = labelled(changed)
    shares = ndimage.mean(redrawn, labels, np.arange(1, count + 1))
    return changed & bool(np.max(shares, initial=0) > _REDRAWN_SHARE)


def _too_small(change: Array, across: float, plan: Plan, scale: float, instruction: str) -> Notice | None:
    """`across` is the width of the change's largest part, in the draft. `scale` is the draft's size over `change`'s."""
    if letters := letters_to_write(instruction):
        visible = blurred(change, 1.5 / scale)  # without the fine detail that a draft lacks all over a mask
        if scale * math.sqrt(_area_of_text(_strong(visible), plan.weight) / letters) < _SMALLEST_LETTER:
            return SMALL_TEXT
    return Notice("turbo.small_change") if across < _SMALLEST_CHANGE else None


def _strong(change: Array) -> Array:
    return (sizes := length(change)) > sizes.max() / 4


def _area_of_text(strong: Array, weight: Array | None) -> int:
    """In an image that changed all over, the text cannot be found, and so it counts as too small."""
    if weight is None:
        return 0
    return _largest_part((resized(weight, size_of(strong)) > 0.99) & grown(strong, _LETTER_GAP * unit_of(strong)))


def _largest_difference(first: Image.Image, second: Image.Image) -> float:
    return float(length(blurred(levels(np.asarray(first)) - levels(np.asarray(second)), 1)).max())


def _largest_part(mask: Array) -> int:
    return int(np.bincount(labelled(mask)[0].ravel())[1:].max(initial=0))
