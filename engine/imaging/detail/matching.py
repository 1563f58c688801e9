"""Removes what is left between an aligned edit and its source: softness, and outlines that are off by under a pixel."""

import numpy as np

from ..arrays import Array, luma
from ..filters import blurred, gradient
from ..resampling import LANCZOS, warp
from .gains import cells, smoothed, spread

_SOFTENINGS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2)  # pixels
BLURRED = 1.1  # an edit that is softer than this all over was blurred on purpose
_MOST_SLIP = 1.5  # pixels
_BLOCK = 8  # pixels along a side of the blocks in which softness is measured


def softness(expected: Array, edit: Array) -> float:
    """Returns the blur that makes the expected image's finest detail as weak as the edit's, against coarser detail."""
    before, after = luma(expected), luma(edit)

    def bands(grey: Array) -> tuple[Array, Array]:
        middle = blurred(grey, 1.2)
        return grey - middle, middle - blurred(middle, 2.5)

    fine, coarse = bands(after)
    ratios: list[float] = []
    for sigma in _SOFTENINGS:
        own_fine, own_coarse = bands(blurred(before, sigma))
        energy = cells(own_coarse**2, _BLOCK)
        gain = cells(coarse * own_coarse, _BLOCK) / (energy + 1e-3)
        if not ratios:
            telling = (energy >= np.quantile(energy, 0.6)) & (np.abs(gain - 1) < 0.3)
            if not telling.any():
                return 0.0
        fine_gain = cells(fine * own_fine, _BLOCK) / (cells(own_fine**2, _BLOCK) + 1e-3)
        # Go by the sharper blocks, because the edit may have blurred the others on purpose.
        ratios.append(np.quantile((fine_gain / np.maximum(gain, 0.05))[telling], 0.7))
        if ratios[-1] >= 1:
            break
    return float(np.interp(1, np.maximum.accumulate(ratios), _SOFTENINGS[: len(ratios)]))


def settled(edit: Array, expected: Array) -> Array:
    """Moves each part of the edit by up to about a pixel, so that its outlines lie on the expected ones."""
    before, after = (grey - blurred(grey, 3) for grey in (luma(expected), luma(edit)))
    flow = np.zeros((*before.shape, 2), dtype=np.float32)
    for _ in range(2):
        moved = warp(after, flow)
        y, x = (gradient((before + moved) / 2, axis) for axis in (0, 1))
        wanted = before - moved + x * flow[..., 0] + y * flow[..., 1]
        products = (x * x, x * y, y * y, x * wanted, y * wanted)
        xx, xy, yy, xt, yt = (smoothed(cells(product, 4), 1.2) for product in products)
        damping = 0.3 + 0.03 * (xx + yy)
        xx, yy = xx + damping, yy + damping
        steps = np.stack([yy * xt - xy * yt, xx * yt - xy * xt], axis=-1) / (xx * yy - xy * xy)[..., None]
        flow = spread(steps.clip(-_MOST_SLIP, _MOST_SLIP), before.shape, 4)
    return warp(edit, flow, LANCZOS)
