"""Measures the motion between two frames with dense optical flow (pyramidal Lucas-Kanade).

The Step1X-Edit paper segments with BiRefNet and takes the flow from RAFT. This needs neither model.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from PIL import Image, ImageOps

from .arrays import Array, levels, luma, size_of
from .filters import blurred, grown
from .resampling import resized, warp

_SIDE = 320
_MOVING = 0.006  # of the longer side
_WINDOW = 3.0


@dataclass(frozen=True)
class Motion:
    """The motion between two frames. Lengths are fractions of the longer side."""

    share: float
    """The fraction of the image that is foreground, meaning that it moves relative to the rest."""
    foreground: float
    """The mean length of the foreground's flow."""
    background: float
    """The length of the background's mean flow, which is the camera's movement."""
    mismatch: float
    """The mean difference between the two backgrounds, in levels. A cut or a change of light raises it."""


def optical_flow(first: Array, second: Array) -> Array:
    pyramid = [(first, second)]
    while min(pyramid[0][0].shape) >= 32:
        half = pyramid[0][0].shape[1] // 2, pyramid[0][0].shape[0] // 2
        pyramid.insert(0, (resized(pyramid[0][0], half), resized(pyramid[0][1], half)))
    flow = np.zeros((*pyramid[0][0].shape, 2), dtype=np.float32)
    for before, after in pyramid:
        flow = resized(flow, size_of(before)) * (before.shape[1] / flow.shape[1])
        for _ in range(5):
            moved = warp(after, flow)
            y, x = np.gradient((before + moved) / 2)
            # Solved for the whole flow and damped, so that it is 0 where the image is too flat to tell.
            wanted = before - moved + x * flow[..., 0] + y * flow[..., 1]
            xx, xy, yy, xt, yt = (blurred(each, _WINDOW) for each in (x * x, x * y, y * y, x * wanted, y * wanted))
            xx, yy = xx + 0.3, yy + 0.3
            flow = np.stack([yy * xt - xy * yt, xx * yt - xy * xt], axis=-1) / (xx * yy - xy * xy)[..., None]
            flow = scipy.ndimage.median_filter(flow, (3, 3, 1))
    return flow


def motion_between(first: Image.Image, second: Image.Image) -> Motion:
    before, after = (luma(levels(np.asarray(ImageOps.contain(each, (_SIDE, _SIDE))))) for each in (first, second))
    flow = optical_flow(before, after) / _SIDE
    textured = blurred(np.hypot(*np.gradient(before)), _WINDOW) > 1
    if textured.mean() < 0.02:
        return Motion(0, 0, 0, float(np.abs(before - after).mean()))
    camera = np.median(flow[textured], axis=0)
    differs = blurred(np.abs(before - warp(after, np.broadcast_to(camera * _SIDE, flow.shape))), 2) > 4
    foreground = (np.linalg.norm(flow - camera, axis=-1) > _MOVING) & differs
    background = ~grown(foreground, 6)
    still = background & textured
    return Motion(
        share=float(foreground.mean()),
        foreground=float(np.linalg.norm(flow[foreground], axis=-1).mean()) if foreground.any() else 0,
        background=float(np.linalg.norm(flow[still].mean(axis=0) if still.any() else camera)),
        mismatch=float(np.abs(before - after)[background].mean()) if background.any() else 255,
    )
