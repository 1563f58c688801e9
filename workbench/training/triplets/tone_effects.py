"""Tone effects that are computed exactly, on images with values from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from ....engine.imaging.arrays import Array, luma, size_of, unit_of
from ....engine.imaging.filters import blurred
from ....engine.imaging.resampling import resized

Random = np.random.RandomState


@dataclass(frozen=True)
class Effect:
    apply: Callable[[Array, Random], Array]
    instruction: str
    instruction_cn: str
    is_undone: bool = False
    """Whether the edit to learn removes the effect. The degraded image is then the source, so its strength may vary."""


def _mapped(picture: Array, *stops: tuple[float, float, float]) -> Array:
    grey, places = luma(picture), np.linspace(0, 1, len(stops))
    return np.stack([np.interp(grey, places, channel) for channel in zip(*stops, strict=True)], axis=-1)


def _exposed(picture: Array, stops: float) -> Array:
    return picture * 2 ** (stops / 2.2)


def _teal_and_orange(picture: Array, _: Random) -> Array:
    return 0.45 * picture + 0.55 * _mapped(picture, (0, 0.14, 0.2), (0.5, 0.5, 0.46), (1, 0.85, 0.6))


def _hazy(picture: Array, random: Random) -> Array:
    """Adds scattered light, using a depth map that increases towards the top of the image and varies at random."""
    depth = np.linspace(1, 0.4, len(picture))[:, None] + 0.5 * resized(random.rand(4, 4), size_of(picture))
    through = np.exp(-random.uniform(0.4, 1.1) * depth)[..., None]
    return picture * through + random.uniform(0.75, 0.95) * (1 - through)


def _rainy(picture: Array, random: Random) -> Array:
    (width, height), unit, slant = size_of(picture), unit_of(picture), random.uniform(-0.4, 0.4)
    draw = ImageDraw.Draw(streaks := Image.new("L", (width, height)))
    for x, y, reach, level in random.rand(random.randint(300, 900), 4):
        run = (2 + 4 * reach) * unit
        line = x * width, y * height, x * width + slant * run, y * height + run
        draw.line(line, int(60 + 120 * level), max(1, round(unit / 7)))
    cover = blurred(np.asarray(streaks) / 255, max(0.5, unit / 12))[..., None]
    return picture * (1 - cover) + 0.9 * cover


def _noisy(picture: Array, random: Random) -> Array:
    return picture + random.uniform(0.04, 0.12) * np.sqrt(picture + 0.1) * random.normal(size=picture.shape)


EFFECTS = {
    "teal-orange": Effect(_teal_and_orange, "Give it a teal and orange grade.", "调成青橙色调。"),
    "cyanotype": Effect(
        lambda picture, _: _mapped(picture, (0.02, 0.1, 0.3), (0.15, 0.45, 0.72), (0.9, 0.96, 1)),
        "Make it look like a cyanotype print.",
        "做成蓝晒照片的效果。",
    ),
    "faded": Effect(
        lambda picture, _: 0.14 + 0.45 * picture + 0.33 * luma(picture)[..., None] + (0.03, 0.01, -0.02),
        "Give it a faded film look.",
        "调成褪色胶片的效果。",
    ),
    "vivid": Effect(
        lambda picture, _: 1.1 * (1.6 * picture - 0.6 * luma(picture)[..., None]) - 0.05,
        "Make the colours vivid.",
        "让色彩更鲜艳。",
    ),
    "brighter": Effect(lambda picture, _: _exposed(picture, 1), "Raise the exposure by one stop.", "增加一档曝光。"),
    "darker": Effect(lambda picture, _: _exposed(picture, -1), "Lower the exposure by one stop.", "降低一档曝光。"),
    "low-light": Effect(
        lambda picture, random: _exposed(picture, -random.uniform(2, 4)),
        "Fix the underexposure.",
        "修正曝光不足。",
        True,
    ),
    "haze": Effect(_hazy, "Remove the haze.", "去除雾霾。", True),
    "rain": Effect(_rainy, "Remove the rain.", "去除雨丝。", True),
    "noise": Effect(_noisy, "Remove the noise.", "去除噪点。", True),
    "blur": Effect(
        lambda picture, random: blurred(picture, max(1.5, random.uniform(0.2, 0.5) * unit_of(picture))),
        "Make the blurry picture sharp.",
        "把模糊的照片变清晰。",
        True,
    ),
}
