"""Generates images with roughly the statistics of photos. The miniature is not trained on any real photos."""

import colorsys

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor

from step1x_edit.engine.imaging.tensors import to_tensor


def generate(random: np.random.RandomState, side: int = 128) -> Tensor:
    """Draws overlapping shapes of every size (a dead-leaves model), with uneven light and grain."""
    canvas = 2 * side
    picture = Image.new("RGB", (canvas, canvas), _colour(random))
    draw = ImageDraw.Draw(picture)
    for radius in sorted(canvas * 0.5 * random.uniform(0.1, 1, random.randint(4, 60)) ** 2.5, reverse=True):
        corners = random.uniform(0, canvas, 2) + radius * random.normal(size=(random.randint(3, 7), 2))
        draw.polygon([(float(x), float(y)) for x, y in corners], fill=_colour(random))
    picture = picture.filter(ImageFilter.GaussianBlur(random.uniform(0, 2) ** 2))
    image = to_tensor(picture.resize((side, side), Image.Resampling.LANCZOS))
    for cells in (3, 8, 24, 64):
        image = image * (1 + random.uniform(0, 0.15) * _noise(random, cells, side, channels=1))
        image = image + random.uniform(0, 0.02) * _noise(random, cells, side, channels=3)
    return image.clamp(0, 1)


def _colour(random: np.random.RandomState) -> tuple[int, ...]:
    saturation = random.uniform() ** random.choice([0.6, 1.0, 3.0])
    value = np.clip(random.uniform(-0.05, 1.1), 0, 1)
    return tuple(round(255 * level) for level in colorsys.hsv_to_rgb(random.uniform(), saturation, value))


def _noise(random: np.random.RandomState, cells: int, side: int, channels: int) -> Tensor:
    coarse = torch.from_numpy(random.normal(size=(1, channels, cells, cells))).float()
    return torch.nn.functional.interpolate(coarse, (side, side), mode="bicubic")[0].movedim(0, -1)
