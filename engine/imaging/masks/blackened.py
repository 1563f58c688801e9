"""Recognises an image that was blackened under its mask, as some versions of ComfyUI's mask editor save it."""

from ...common.notices import Notice
from ..arrays import Array, levels
from ..filters import local_max

WARNING = Notice("photos.blackened")
_BLACK = 1.5  # levels
_FEWEST_PIXELS = 64


def is_blackened(image: Array, mask: Array) -> bool:
    """A mask on part of a black area is not mistaken for this."""
    step = max(1, max(mask.shape) // 1024)
    image, mask = image[::step, ::step, :3], mask[::step, ::step]
    painted, clear = mask > 0.99, mask == 0
    if min(painted.sum(), clear.sum()) < _FEWEST_PIXELS:
        return False
    inside, beside = (levels(image[each]).max(axis=-1) < _BLACK for each in (painted, clear & local_max(~clear, 3)))
    return bool(inside.mean() > 0.99 and beside.mean() < 0.5)
