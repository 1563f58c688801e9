"""Heaps of random shapes, lines and letters, whose outlines meet and hide each other as those in a photo do.

That a network can learn to enlarge photos from such "dead leaves" is from Achddou, Gousseau and Ladjal, "Synthetic
images as a regularity prior for image restoration neural networks" (2021).
"""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from step1x_edit.engine.imaging.arrays import Array
from step1x_edit.engine.imaging.filters import blurred
from step1x_edit.engine.imaging.resampling import CUBIC, resized

SIDE = 512
_CANVAS = 2 * SIDE  # Pillow draws without smoothing, so everything is drawn larger
_KINDS = {"ellipse": 0.7, "rectangle": 0.7, "polygon": 0.6, "line": 1.1, "word": 0.2, "point": 0.5}
_font = functools.cache(ImageFont.load_default)


def picture(random: np.random.Generator) -> Array:
    """Its three layers may each be out of focus."""
    count, spread, hue = random.choice([2, 3, 6, 30]), random.choice([25, 50, 90, 150]), random.random() ** 2
    colours = random.uniform(50, 205, 3) + spread * random.normal(size=(count, 4)) @ [[1, 1, 1], *hue * np.eye(3)]
    palette = [tuple(each) for each in colours.clip(0, 255).astype(int).tolist()]
    canvas, smallest = Image.new("RGB", (_CANVAS, _CANVAS), palette[0]), random.choice([6, 12, 30, 80])
    odds, tilt = random.dirichlet(list(_KINDS.values())), random.uniform(0, math.tau)
    for layer in range(3):
        pen = ImageDraw.Draw(canvas)
        for kind in random.choice(list(_KINDS), int(random.random() ** 2 * 9000 / smallest**1.25) + 5, p=odds):
            # Things that people build are parallel, or at right angles.
            angle = tilt + random.integers(2) * math.pi / 2 if random.random() < 0.4 else random.uniform(0, math.tau)
            radius = min(smallest / random.random() ** 0.7, SIDE)
            # Wires and lights stand out more than surfaces do.
            is_extreme = kind in ("line", "point") and random.random() < 0.3
            colour = (int(random.choice([10, 255])),) * 3 if is_extreme else palette[random.integers(count)]
            _draw(pen, kind, radius * np.exp(1j * angle), colour, random)
        if layer < 2 and random.random() < 0.25:
            canvas = canvas.filter(ImageFilter.GaussianBlur(math.exp(random.uniform(0.7, 3))))
    lens = math.exp(random.uniform(0.6, 1.8)) if random.random() < 0.15 else random.uniform(0.3, 0.6)
    values = blurred(np.asarray(canvas.reduce(2)), lens)
    for cells, strength in ((120, 0.05), (40, 0.06), (8, 0.2)):  # texture and shading
        noise = random.normal(1, strength * random.random() ** 2, (cells, cells)).astype(np.float32)
        values *= resized(noise, (SIDE, SIDE), CUBIC)[..., None]
    return values.clip(0, 255).round().astype(np.uint8)


def _draw(pen: ImageDraw.ImageDraw, kind: str, axis: complex, colour: tuple, random: np.random.Generator) -> None:
    centre, flatness = complex(*random.uniform(0, _CANVAS, 2)), random.uniform(0.1, 1)
    if kind == "word":
        word, font = "".join(map(chr, random.integers(48, 123, 5))), _font(8 * int(random.integers(5, 18)))
        pen.text((centre.real, centre.imag), word, colour, font)
        return
    if kind == "point":
        for x, y in random.uniform(0, _CANVAS, (3, 2)).tolist():
            pen.ellipse((x, y, x + random.uniform(3, 9), y + random.uniform(3, 9)), colour)
        return
    points: Array
    if kind == "ellipse":
        angles = np.linspace(0, math.tau, 60)
        points = np.cos(angles) + 1j * flatness * np.sin(angles)
    elif kind == "rectangle":
        points = np.array([1, 1, -1, -1]) + 1j * flatness * np.array([1, -1, -1, 1])
    elif kind == "polygon":
        corners = random.integers(3, 9)
        points = np.exp(1j * np.sort(random.uniform(0, math.tau, corners))) * random.uniform(0.4, 1.5, corners)
    else:
        along = np.linspace(-5, 5, 24)
        points = along + 1j * along**2 * random.normal(0, 0.08) * random.integers(2)
    path = [(each.real, each.imag) for each in (centre + axis * points).tolist()]
    if kind == "line":
        pen.line(path, colour, int(math.exp(random.uniform(1.1, 2.5))))
    else:
        pen.polygon(path, colour)
