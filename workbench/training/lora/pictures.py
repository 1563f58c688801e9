"""Draws the loss plot and the sheet of sample edits. It uses Pillow, because ComfyUI installs no plotting library."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

_SIZE, _MARGIN = (900, 480), 70
_CELL, _HEADER = 384, 30


def loss_plot(losses: Sequence[float]) -> Image.Image:
    """Plots the loss on a log scale.

    A running mean is added, because one step's loss depends mostly on its noise level.
    """
    draw, font = ImageDraw.Draw(plot := Image.new("RGB", _SIZE, "white")), ImageFont.load_default(15)
    values = np.maximum(np.array(losses), 1e-12)
    low, high = math.log10(values.min()) - 0.05, math.log10(values.max()) + 0.05
    left, top, right, bottom = _MARGIN, 40, _SIZE[0] - 30, _SIZE[1] - 40

    def height_of(value: float) -> float:
        return bottom - (bottom - top) * (math.log10(value) - low) / (high - low)

    for tick in np.logspace(low, high, 6):
        draw.line((left, height_of(tick), right, height_of(tick)), "#e4e4e4")
        draw.text((left - 8, height_of(tick)), f"{tick:.2g}", "#444", font, "rm")
    places = np.linspace(left, right, len(values))
    for index in np.unique(np.linspace(0, len(values) - 1, 6).round().astype(int)):
        draw.text((float(places[index]), bottom + 10), str(index + 1), "#444", font, "mt")
    mean = ndimage.uniform_filter1d(values, max(1, len(values) // 15), mode="reflect")
    for series, colour, width in ((values, "#b9d3f0", 1), (mean, "#1f62b0", 3)):
        points = [(float(x), height_of(value)) for x, value in zip(places, series, strict=True)]
        draw.line(points + points[-1:], colour, width)
    draw.text((left, 20), "Loss by step, and its running mean", "black", font, "lm")
    return plot


def sample_sheet(rows: Sequence[Sequence[Image.Image]], titles: Sequence[str]) -> Image.Image:
    cells = [[ImageOps.contain(picture, (_CELL, _CELL)) for picture in row] for row in rows]
    sheet = Image.new("RGB", (_CELL * len(titles), _HEADER + sum(row[0].height for row in cells)), "white")
    for column, title in enumerate(titles):
        ImageDraw.Draw(sheet).text((_CELL * column + 6, _HEADER / 2), title, "black", ImageFont.load_default(17), "lm")
        top = _HEADER
        for row in cells:
            sheet.paste(row[column], (_CELL * column, top))
            top += row[0].height
    return sheet
