"""HumanEdit's edit types and metrics, and how to interpret its images."""

import numpy as np
from PIL import Image, ImageOps

from ...runs.rows import Row

TYPES = ("Add", "Remove", "Replace", "Action", "Counting", "Relation")
METRICS = {"l1": "L1", "l2": "L2", "clip_i": "CLIP-I", "dino": "DINO", "clip_t": "CLIP-T"}
_GLANCE = (64, 64)


def erased_region(row: Row) -> Image.Image:
    """The region to edit. The dataset's MASK_IMG is the source image with that region erased.

    Transparency is used where there is any. The authors' rule, a grey level of 0, also selects real black pixels.
    """
    photo = row.photo("mask")
    if photo.alpha and np.asarray(photo.alpha).min() < 128:
        return photo.alpha.point(lambda level: 255 * (level < 128))
    return photo.rgb.convert("L").point(lambda level: 255 * (level == 0))


def framed_like(source: Image.Image, row: Row) -> Image.Image:
    """Gives the source the framing of the mask and the target, which may be stretched, cropped or padded to a square.

    The right framing is the one that best matches the part of the mask image that was not erased.
    """
    masked = row.photo("mask").rgb
    if abs(source.width * masked.height / (source.height * masked.width) - 1) < 0.01:
        return source
    seen = np.asarray(erased_region(row).resize(_GLANCE)) == 0
    wanted = np.asarray(masked.resize(_GLANCE), dtype=float)
    framings = (source.resize(masked.size), ImageOps.fit(source, masked.size), ImageOps.pad(source, masked.size))
    return min(framings, key=lambda framed: np.abs(np.asarray(framed.resize(_GLANCE)) - wanted)[seen].sum())
