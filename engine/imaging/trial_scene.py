"""The image that `step1x doctor --trial` edits, and the check that an edit has kept its layout."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from .arrays import shrunk

INSTRUCTION = "make the red things blue"
"""An instruction that the miniature was also trained on."""
KEEPS_LAYOUT = 0.5
"""The lowest `layout_score` of a usable edit. Noise, a flat image and a mirrored image all score under 0.3."""

_SIDE, _COMPARED_AT = 1024, 64


def scene() -> Image.Image:
    """Draws a house, a tree and a red ball, so that the pack does not have to include a photo."""
    picture = ImageOps.colorize(Image.linear_gradient("L").resize((_SIDE, _SIDE)), (110, 160, 215), (245, 245, 235))
    draw = ImageDraw.Draw(picture)
    draw.polygon([(0, 600), (_SIDE, 720), (_SIDE, _SIDE), (0, _SIDE)], fill=(105, 140, 70))
    draw.rectangle((110, 380, 450, 700), fill=(225, 210, 170))
    draw.polygon([(70, 380), (280, 190), (490, 380)], fill=(70, 65, 65))
    draw.rectangle((160, 520, 250, 700), fill=(85, 70, 50))
    draw.rectangle((310, 450, 400, 540), fill=(45, 55, 65))
    draw.rectangle((800, 480, 850, 760), fill=(85, 70, 50))
    draw.ellipse((700, 270, 950, 540), fill=(45, 90, 45))
    draw.ellipse((520, 760, 700, 940), fill=(205, 35, 35))
    return picture.filter(ImageFilter.GaussianBlur(1.5))


def layout_score(source: Image.Image, edit: Image.Image) -> float:
    """Returns the correlation of the two images' edges, which a change of colour does not move. 1 is the best score."""
    before, after = (_edges(picture) for picture in (source, edit))
    return float(np.corrcoef(before, after)[0, 1]) if before.std() and after.std() else 0.0


def _edges(picture: Image.Image) -> np.ndarray:
    small = shrunk(picture.convert("RGB"), (_COMPARED_AT, _COMPARED_AT))
    return np.linalg.norm(np.concatenate(np.gradient(small, axis=(0, 1)), axis=-1), axis=-1).ravel()
