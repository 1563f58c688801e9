"""Recognises an image that was blackened under its mask, as some versions of ComfyUI's mask editor save it."""

import numpy as np
from scipy import ndimage

from ...common.notices import Notice
from ..arrays import Array

WARNING = Notice("photos.blackened")
_BLACK = 1.5 / 255
_FEWEST_PIXELS = 64


def is_blackened(image: Array, mask: Array) -> bool:
    """Takes values from 0 to 1. A mask on part of a black area is not mistaken for this."""
    step = max(1, max(mask.shape) // 1024)
    image, mask = image[::step, ::step, :3], mask[::step, ::step]
    painted, clear = mask > 0.99, mask == 0
    if min(painted.sum(), clear.sum()) < _FEWEST_PIXELS:
        return False
    black = image.max(axis=-1) < _BLACK
    around = clear & ndimage.maximum_filter(~clear, 7)
    return bool(np.mean(black[painted]) > 0.99 and np.mean(black[around]) < 0.5)
