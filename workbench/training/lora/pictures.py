"""Draws the loss plot and the sheet of sample edits. It uses Pillow, because ComfyUI installs no plotting library."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

from ....engine.imaging.arrays import Array

_SIZE, _MARGIN = (900, 480), 70
_CELL, _HEADER = 384, 30


def loss_plot(losses: Sequence[float], held_out: Mapping[int, float]) -> Image.Image:
    """Plots the loss on a log scale, and below it the held-out loss by step, if there is any.

    A running mean is added, because one step's loss depends mostly on its noise level.
    """
    steps, values = np.arange(1, len(losses) + 1), np.array(losses)
    mean = ndimage.uniform_filter1d(values, max(1, len(values) // 15), mode="reflect")
    plot = _chart("Loss by step, and its running mean", steps, [(values, "#b9d3f0", 1), (mean, "#1f62b0", 3)])
    if not held_out:
        return plot
    steps, values = (np.array(each) for each in zip(*sorted(held_out.items()), strict=True))
    title = (
        f"Loss on held-out examples. It is lowest at step {steps[values.argmin()]}. The grey line is the base model."
    )
    both = ImageOps.expand(plot, (0, 0, 0, _SIZE[1]))
    both.paste(
        _chart(title, steps, [(np.full_like(values, values[0]), "#999", 2), (values, "#d0661a", 3)]), (0, _SIZE[1])
    )
    return both


def _chart(title: str, steps: Array, lines: Sequence[tuple[Array, str, int]]) -> Image.Image:
    draw, font = ImageDraw.Draw(plot := Image.new("RGB", _SIZE, "white")), ImageFont.load_default(15)
    logs = np.log10(np.maximum([values for values, _, _ in lines], 1e-12))
    low, high = logs.min() - 0.02, logs.max() + 0.02
    left, top, right, bottom = _MARGIN, 40, _SIZE[0] - 30, _SIZE[1] - 40

    def place(step: float, log: float) -> tuple[float, float]:
        x = left + (right - left) * step / max(1, steps[-1])
        return float(x), float(np.interp(log, [low, high], [bottom, top]))

    for tick in np.linspace(low, high, 6):
        draw.line((*place(0, tick), right, place(0, tick)[1]), "#e4e4e4")
        draw.text((left - 8, place(0, tick)[1]), f"{10**tick:.3g}", "#444", font, "rm")
    for step in np.unique(np.linspace(0, steps[-1], 6).round().astype(int)):
        draw.text((place(step, low)[0], bottom + 10), str(step), "#444", font, "mt")
    for own, (_, colour, width) in zip(logs, lines, strict=True):
        points = list(map(place, steps, own))
        draw.line(points + points[-1:], colour, width)
    draw.text((left, 20), title, "black", font, "lm")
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
