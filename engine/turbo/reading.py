"""Compares a draft with its source, to find what still has to be drawn at full size, or why it cannot be trusted."""

import math
import re
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from ..imaging.arrays import Array, blurred, length, levels, resized, size_of
from ..imaging.blend import blend
from ..imaging.intent import intent_of, quoted_text
from ..imaging.planning import Plan, Planner
from ..imaging.sizing import TOKEN_SIDE

SMALL_TEXT = "the text is too small to be spelt in a draft"
_REDRAWN_SHARE = 0.03  # of a changed part; if less has lost the source's structure, the transfer is enough
_SMALLEST_CHANGE = 4  # pixels across, in the draft: half a cell of the latent
_VISIBLE = 6.0  # levels
_SMALLEST_LETTER = 2 * TOKEN_SIDE


@dataclass(frozen=True)
class Reading:
    picture: Array
    """The source with the draft's edit in it, enlarged, and with the source's detail wherever that still applies."""
    to_draw: Array
    """A mask of the parts of `picture` that have only the draft's resolution."""
    doubt: str | None = None
    """Why the edit has to be made again without a draft."""


def read_draft(
    source: Array,
    draft: Image.Image,
    instruction: str,
    mode: str,
    mask: Array | None = None,
    unedited: Image.Image | None = None,
) -> Reading:
    """`source` and the weights `mask` have the size at which the edit is finished. `mode` is the restore mode.

    `unedited` is the source as the VAE gives it back at the draft's size. What it lacks is no part of the edit.
    """
    keeps_all = mode in ("whole", "off")
    planner = Planner(source, draft, "auto" if keeps_all else mode, intent_of(instruction))
    plan = planner.for_image() if mask is None else planner.for_mask(mask)
    weight = np.ones(source.shape[:2], np.float32) if plan.weight is None else plan.weight
    picture = blend(source, planner.edit, weight, plan.corrections)
    scale = draft.width / source.shape[1]
    is_idle = plan.is_unchanged or (unedited is not None and _largest_difference(draft, unedited) < _VISIBLE)
    doubt = "the draft changed nothing" if is_idle else _too_small(source, picture, weight, scale, instruction)
    if keeps_all:
        plan, weight = Plan(None, ""), np.ones_like(weight) if mask is None else mask
        picture = blend(source, planner.edit, weight, plan.corrections)
    transfer = plan.corrections.transfer
    kept = np.zeros_like(weight) if transfer is None else resized(transfer.kept, size_of(source))
    return Reading(picture, _redrawn_parts(weight > 0, kept < 0.5, plan.weight is None), doubt)


def _redrawn_parts(changed: Array, redrawn: Array, is_whole: bool) -> Array:
    """Of a change to the whole image, only the parts that are new are drawn.

    A local edit is drawn in all its parts or in none, because a shadow or a reflection has to match its object.
    """
    if is_whole:
        return redrawn
    labels, count = ndimage.label(changed)
    shares = ndimage.mean(redrawn, labels, np.arange(1, count + 1))
    return changed & bool(np.max(shares, initial=0) > _REDRAWN_SHARE)


def _too_small(source: Array, picture: Array, weight: Array, scale: float, instruction: str) -> str | None:
    """`scale` is the draft's size over the source's."""
    letters = len(re.sub(r"\s", "", quoted_text(instruction)))
    if letters and scale * math.sqrt(_largest_part(weight > 0.99) / letters) < _SMALLEST_LETTER:
        return SMALL_TEXT
    change = length(levels(picture) - levels(source))
    across = scale * 2 * math.sqrt(_largest_part(change > change.max() / 4) / math.pi)
    return "what changed is too small to judge in a draft" if across < _SMALLEST_CHANGE else None


def _largest_difference(first: Image.Image, second: Image.Image) -> float:
    return float(length(blurred(levels(np.asarray(first)) - levels(np.asarray(second)), 1)).max())


def _largest_part(mask: Array) -> int:
    return int(np.bincount(ndimage.label(mask)[0].ravel())[1:].max(initial=0))
