"""Decides whether an edit should get the source's detail back, and fits the transfer if so."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from ..arrays import Array, around, from_planes, length, levels, luma, size_of, window_of
from ..filters import blurred, local_max, local_mean
from ..labels import labelled
from ..resampling import resized
from .gains import band, cells, spread
from .regions import Evidence
from .transfer import Transfer, fit_transfer

_SMALLEST = 24  # pixels along a side of the fit
_RECOLOURED = 3.0  # levels
_PATCH = 48


def is_smaller(source: Array, edit: Image.Image) -> bool:
    return edit.width * edit.height < 0.8 * source[..., 0].size


def has_lost_detail(source: Array, edit: Image.Image) -> bool:
    """Whether the edit, at the size that it came in, is smaller than the source or clearly softer."""
    if is_smaller(source, edit):
        return True
    edit = edit.resize(size_of(source), Image.Resampling.BICUBIC)
    corners = (np.random.default_rng(0).random((100, 2)) * np.subtract(edit.size, _PATCH).clip(min=0)).astype(int)

    def sharpness(pixels: Array) -> float:
        grey = from_planes(luma(levels(np.stack([pixels[y : y + _PATCH, x : x + _PATCH] for x, y in corners]))))
        middle = blurred(grey, 0.7)
        return float(np.abs(grey - middle).mean() / (np.abs(middle - blurred(middle, 4)).mean() + 0.01))

    return sharpness(np.asarray(edit)) < 0.7 * sharpness(source)


def whole_transfer(source: Array, edit: Array, visible: Array, pixels: int, least: float) -> Transfer | None:
    """Takes the images as they were compared, and the number of pixels that the edit came with.

    Returns None if the evidence's agreement is below `least`. At 0 the transfer is forced, on blurred parts too.
    """
    if (fit := _fitted(source, edit, visible, pixels, unblurs=least == 0)) is None:
        return None
    transfer, evidence = fit
    return transfer if transfer.kept.any() and evidence.agreement > least else None


def transfer_within(area: Array, source: Array, edit: Array, visible: Array, pixels: int) -> Transfer | None:
    """Like `whole_transfer`, for those connected parts of `area` that the edit recoloured or relit.

    The other parts get nothing back, because what was removed from them may be too fine to see at this size.
    """
    moved = length(blurred(edit - source, 2)) > _RECOLOURED
    if (area & moved).mean() < 0.002 or not _may_have_kept_shapes(area & moved, source, edit):
        return None
    if (fit := _fitted(source, edit, visible, pixels)) is None:
        return None
    transfer, evidence = fit
    area, moved = (cells(resized(each, size_of(transfer.kept))) for each in (area, moved))
    labels, count = labelled(local_max(area > 0, 1))
    recoloured, redrawn = (
        np.bincount(labels[each], minlength=count + 1) for each in (evidence.same & (moved > 0.9), evidence.different)
    )
    chosen = (recoloured >= 12) & (recoloured > 0.5 * redrawn) & (np.arange(count + 1) > 0)
    kept = transfer.kept * spread(chosen[labels].astype(np.float32), transfer.kept.shape)
    return replace(transfer, kept=kept) if kept.any() else None


def _may_have_kept_shapes(area: Array, source: Array, edit: Array) -> bool:
    """A quick look, which spares the fit where every part plainly shows something else."""
    near = window_of(around(area, 8))
    before, after = (band(blurred(each[near].mean(axis=-1), 0.7)) for each in (source, edit))
    shared, own, other = (local_mean(each, 3) for each in (before * after, before**2, after**2))
    telling, same = np.maximum(own, other) > 0.1, shared**2 > 0.6 * own * other
    labels, count = labelled(area[near])
    alike, unlike = (np.bincount(labels[telling & each], minlength=count + 1)[1:] for each in (same, ~same))
    return bool(((alike > 10) & (alike > 0.15 * unlike)).any())


def _fitted(
    source: Array, edit: Array, visible: Array, pixels: int, unblurs: bool = False
) -> tuple[Transfer, Evidence] | None:
    # Fit below the edit's own resolution, where the model's softness and noise matter little.
    scale = min(1.0, math.sqrt(0.5 * pixels / visible.size))
    size = round(visible.shape[1] * scale), round(visible.shape[0] * scale)
    if min(size) < _SMALLEST or not (visible := resized(visible, size) > 0.99).any():
        return None
    return fit_transfer(resized(source, size), resized(edit, size), visible, unblurs)
