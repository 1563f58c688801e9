"""The source and the aligned edit at the model's full resolution, where outlines are traced and texture is matched."""

from dataclasses import dataclass, replace

import numpy as np

from ..align import in_frame, resized_flow
from ..arrays import Array, from_planes, luma, size_of, together
from ..filters import blurred
from ..resampling import LANCZOS, resized, warp
from ..texture.softness import Softness
from .cast import Cast, unclipped
from .pair import Pair
from .placement import inside_frame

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
    softness: Softness

    def mask(self, other: Array) -> Array:
        """Returns a mask of the same frame at this size."""
        return resized(other, size_of(self.visible)) > 0.5


def close_up(pair: Pair, flow: Array, cast: Cast) -> Closeup:
    """`flow` has any size."""
    (before, after), size = pair.close, pair.close_size
    flow = resized_flow(flow, size)
    after, visible = together(
        lambda: warp(after, flow, LANCZOS), lambda: in_frame(flow) & inside_frame(pair.frame, size)
    )

    def softened() -> tuple[Array, Softness]:
        return blurred(before, (softness := _softness(before, after, cast)).of_texture), softness

    corrected, found = together(lambda: cast.undo(after), softened)
    soft, softness = found
    return Closeup(soft, unclipped(corrected, after, soft), visible, softness)


def _softness(source: Array, edit: Array, cast: Cast) -> Softness:
    """Compares how strong the finest detail is, and not where it lies, because an editor may redraw a texture."""
    side = min(_PATCH, *source.shape[:2])
    corners = (np.random.default_rng(0).random((_PATCHES, 2)) * np.subtract(source.shape[:2], side)).astype(int)
    before, after = (np.vstack([each[y : y + side, x : x + side] for y, x in corners]) for each in (source, edit))
    after = replace(cast, shading=None).undo(after)
    before, after = (from_planes(luma(each).reshape(-1, side, side)) for each in (before, after))

    def strength(patches: Array) -> Array:
        return (patches - blurred(patches, 1)).std(axis=(0, 1)) + 0.01

    # Patches with shapes that both images share. Elsewhere the edit is flat, or shows something new.
    shared = (blurred(before, 1) - before.mean(axis=(0, 1))) * (blurred(after, 1) - after.mean(axis=(0, 1)))
    shared, own = shared.mean(axis=(0, 1)), strength(after)

    def among(scores: Array, count: int) -> float:
        chosen = np.argsort(np.minimum(shared, scores**2))[-count:]
        ratios = [np.median(own[chosen] / strength(blurred(before[..., chosen], sigma))) for sigma in _SOFTENINGS]
        return float(np.interp(1, ratios, _SOFTENINGS))

    # Outlines are judged where the edit is sharpest, which leaves out what it smoothed or removed, and its noise.
    return Softness(among(strength(before), _PATCHES // 4), among(own, _PATCHES // 15))
