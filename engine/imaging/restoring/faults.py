"""Detects failed edits without a judge: results that are unchanged, blank or noise."""

from typing import Literal

import numpy as np
from PIL import Image

from ...common.notices import Notice
from ..arrays import Array, bounds_of, luma, unit_of
from ..filters import blurred
from ..sizing import Box
from .analysis import analyse, is_unchanged, reduced
from .intent import Intent

Fault = Literal["unchanged", "blank", "noise"]
MESSAGES: dict[Fault, Notice] = {
    "unchanged": Notice("restore.unchanged"),
    "blank": Notice("restore.blank"),
    "noise": Notice("restore.noise"),
}
_SMALLEST = 16
_FLAT = 1.0  # levels


def fault_of(source: Image.Image, edit: Image.Image) -> Fault | None:
    pixels = np.asarray(source)
    before, after = reduced(pixels, edit)
    if np.array_equal(pixels, np.asarray(edit)):
        return "unchanged"
    if min(before.shape[:2]) < _SMALLEST:
        return None
    # Removing a logo rightly leaves only the backdrop.
    is_backdrop = np.abs(np.median(before, axis=(0, 1)) - after[0, 0]).max() < 8
    if after.std(axis=(0, 1)).max() < _FLAT <= before.std(axis=(0, 1)).max() and not is_backdrop:
        return "blank"
    if _is_noise(after) and not _is_noise(before):
        return "noise"
    if source.size == edit.size:
        # A restored edit differs only in one part, which may be too small to see at the size of the analysis.
        box = _around((pixels != np.asarray(edit)).any(axis=-1))
        before, after = reduced(np.asarray(source.crop(box)), edit.crop(box))
    return "unchanged" if is_unchanged(analyse(before, after), Intent()) else None


def _is_noise(values: Array) -> bool:
    """Whether the image has strong fine detail everywhere and no larger shapes."""
    grey = luma(values)
    shapes = blurred(grey, max(4, 4 * unit_of(grey)))
    return bool(np.median(np.abs(grey - shapes)) > 8 and shapes.std() < 0.2 * grey.std())


def _around(region: Array) -> Box:
    left, top, right, bottom = bounds_of(region)
    margin, (height, width) = max(_SMALLEST, right - left - 1, bottom - top - 1), region.shape
    return max(0, left - margin), max(0, top - margin), min(width, right + margin), min(height, bottom + margin)
