"""The source and the aligned edit at the model's full resolution, where outlines are traced and texture is matched."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...common.options import MAX_LEVEL
from ..align import in_frame
from ..arrays import Array, as_picture, blurred, levels, luma, resized, size_of
from ..sizing import Size
from .blend import sampled
from .cast import Cast
from .placement import Frame, inside_frame

MOST_PIXELS = MAX_LEVEL**2
_SOFTENINGS = (0.0, 0.4, 0.5, 0.65, 0.85, 1.1, 1.5, 2.2, 3.0)
_PATCH, _PATCHES = 24, 300


@dataclass(frozen=True)
class Closeup:
    source: Array
    """As soft as the edit."""
    edit: Array
    """Without its drift and its cast."""
    visible: Array
    """A mask of what the edit shows."""
    softness: float
    """How much the editor blurred, as a Gaussian's sigma."""

    def mask(self, other: Array) -> Array:
        """Returns a mask of the same frame at this size."""
        return resized(other, size_of(self.visible)) > 0.5


def closeup_size(source: Size, edit: Size) -> Size:
    pixels = source[0] * source[1]
    scale = math.sqrt(min(pixels, edit[0] * edit[1], MOST_PIXELS) / pixels)
    return max(2, round(source[0] * scale)), max(2, round(source[1] * scale))


def close_up(source: Array, edit: Image.Image, flow: Array, cast: Cast, frame: Frame | None) -> Closeup:
    """`edit` is as the editor gave it, `flow` has any size, and `frame` is where a placed edit came from."""
    size = closeup_size(size_of(source), edit.size)
    size = edit.size if max(np.abs(np.divide(size, edit.size) - 1)) < 0.02 < 1 - size[0] / source.shape[1] else size
    before, after = (np.asarray(each.resize(size, Image.Resampling.LANCZOS)) for each in (as_picture(source), edit))
    before, after = levels(before), sampled(after, (0, 0, *size), flow)
    corrected = cast.undo(after)
    visible = in_frame(resized(flow, size) * (size[0] / flow.shape[1])) & inside_frame(frame, size)
    softness = _softness(luma(before), luma(corrected))
    before = blurred(before, softness)
    # Where the cast has clipped the edit, the edit cannot say how far it went.
    corrected = np.where(after > 252, np.maximum(corrected, before), corrected)
    return Closeup(before, np.where(after < 3, np.minimum(corrected, before), corrected), visible, softness)


def _softness(source: Array, edit: Array) -> float:
    """Compares how strong the finest detail is, and not where it lies, because an editor may redraw a texture."""
    side = min(_PATCH, *source.shape)
    corners = (np.random.default_rng(0).random((_PATCHES, 2)) * np.subtract(source.shape, side)).astype(int)
    before, after = (np.stack([each[y : y + side, x : x + side] for y, x in corners], -1) for each in (source, edit))

    def strength(patches: Array) -> Array:
        return (patches - blurred(patches, 1)).std(axis=(0, 1)) + 0.01

    # Patches with shapes that both images share. Elsewhere the edit is flat, or shows something new.
    shared = (blurred(before, 1) - before.mean(axis=(0, 1))) * (blurred(after, 1) - after.mean(axis=(0, 1)))
    chosen = np.argsort(np.minimum(shared.mean(axis=(0, 1)), strength(before) ** 2))[-_PATCHES // 4 :]
    before, wanted = before[..., chosen], strength(after[..., chosen])
    ratios = [np.median(wanted / strength(blurred(before, sigma))) for sigma in _SOFTENINGS]
    return float(np.interp(1, ratios, _SOFTENINGS))
