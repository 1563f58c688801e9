"""The sizes at which the model and its encoder see an image. Sizes are (width, height)."""

import math

from ..common.errors import Step1XError
from ..common.notices import Notice

Size = tuple[int, int]
Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""

TOKEN_SIDE = 16  # pixels along one DiT token
VISION_CELL = 28  # pixels along one of the encoder's vision tokens
MAX_PIXELS = 160_000_000
MAX_ASPECT = 32


def check_size(size: Size) -> None:
    width, height = size
    if min(size) < 1:
        raise Step1XError(Notice("photos.empty_image", size=size))
    if width * height > MAX_PIXELS:
        raise Step1XError(
            Notice("photos.too_large", megapixels=width * height / 1e6, size=size, limit=MAX_PIXELS // 10**6)
        )
    if max(size) > MAX_ASPECT * min(size):
        raise Step1XError(Notice("photos.too_narrow", size=size, limit=MAX_ASPECT))


def working_size(size: Size, level: int) -> Size:
    """Returns a size of about `level` x `level` pixels with the image's aspect ratio, in whole tokens."""
    width, height = size
    ratio = width / height
    if width > height:
        width = math.ceil(math.sqrt(level * level * ratio))
        height = math.ceil(width / ratio)
    else:
        height = math.ceil(math.sqrt(level * level / ratio))
        width = math.ceil(height * ratio)
    return max(1, width // TOKEN_SIDE) * TOKEN_SIDE, max(1, height // TOKEN_SIDE) * TOKEN_SIDE


def vision_size(size: Size, tokens: tuple[float, float]) -> Size:
    """Returns the nearest size in whole vision cells whose count lies in the range `tokens` (Qwen's rule)."""
    fewest, most = tokens
    area = size[0] * size[1]
    cells = [round(side / VISION_CELL) for side in size]
    if cells[0] * cells[1] > most:
        shrink = math.sqrt(area / (most * VISION_CELL**2))
        cells = [max(1, math.floor(side / shrink / VISION_CELL)) for side in size]
    elif cells[0] * cells[1] < fewest:
        grow = math.sqrt(fewest * VISION_CELL**2 / area)
        cells = [math.ceil(side * grow / VISION_CELL) for side in size]
    return cells[0] * VISION_CELL, cells[1] * VISION_CELL


def is_same_shape(source: Size, edit: Size) -> bool:
    """Whether the aspect ratios are close enough to align.

    Editors round sizes and trim edges, which alignment can undo, but it cannot undo a different framing.
    """
    return 0.8 < (source[0] / source[1]) / (edit[0] / edit[1]) < 1.25
