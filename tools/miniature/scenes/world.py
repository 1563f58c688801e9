"""Generated scenes: balls in front of a wall of boards. A scene can be drawn exactly at any size.

Positions are shares of the width and the height. Lengths are shares of the side of a square of the same area.
"""

import colorsys
import math
from dataclasses import dataclass

import numpy as np

from step1x_edit.engine.imaging.arrays import Array
from step1x_edit.engine.imaging.sizing import Size

Colour = tuple[float, float, float]
COLOURS: dict[str, Colour] = {
    "red": (0.88, 0.12, 0.1),
    "green": (0.1, 0.72, 0.16),
    "blue": (0.1, 0.22, 0.88),
    "yellow": (0.92, 0.84, 0.1),
    "purple": (0.66, 0.12, 0.8),
    "white": (0.97, 0.97, 0.97),
}
_STRIPES = 16  # along the side
_WALL_ROWS = 2048


@dataclass(frozen=True)
class Ball:
    name: str
    colour: Colour
    x: float
    y: float
    radius: float
    opacity: float = 1.0
    """A reflection is a faint ball."""


@dataclass(frozen=True)
class Scene:
    wall: Array
    """The wall's colour in each row, from top to bottom."""
    light: float
    """How much brighter the right edge is than the middle."""
    balls: tuple[Ball, ...] = ()
    striped: bool = False
    grade: tuple[Colour, Colour, Colour] | None = None
    """A colour matrix for the whole picture."""


def random_wall(random: np.random.RandomState, zoom: float = 1.0) -> Array:
    """Boards in muted colours. The gaps between them are too thin for a draft to show sharply."""
    wall, row = np.empty((_WALL_ROWS, 3), np.float32), -int(random.uniform(0, 0.1) * _WALL_ROWS)
    hue, value = random.uniform(), random.uniform(0.42, 0.62)
    while row < _WALL_ROWS:
        board = colorsys.hsv_to_rgb(hue + random.uniform(0, 0.1), random.uniform(0, 0.25), value)
        height, gap = (int(random.uniform(*span) * zoom * _WALL_ROWS) for span in ((0.025, 0.08), (0.008, 0.014)))
        wall[max(row, 0) :] = np.array(board) + random.uniform(-0.08, 0.08)
        wall[max(row + height, 0) : max(row + height + gap, 0)] *= random.uniform(0.35, 0.6)
        row += height + gap
    return wall


def draw(scene: Scene, size: Size) -> Array:
    width, height = size
    if scene.striped:
        phase = (np.arange(width, dtype=np.float32) + 0.5) * (2 * math.pi * _STRIPES / math.sqrt(width * height))
        picture = np.tile((0.5 + 0.22 * np.cos(phase))[None, :, None], (height, 1, 3))
    else:
        light = 1 + scene.light * ((np.arange(width, dtype=np.float32) + 0.5) * 2 / width - 1)
        picture = _averaged(scene.wall, height)[:, None] * light[None, :, None]
    for ball in scene.balls:
        with_ball(picture, ball)
    if scene.grade is not None:
        picture = picture @ np.array(scene.grade, np.float32).T
    return picture.clip(0, 1)


def with_ball(picture: Array, ball: Ball) -> Array:
    """Draws on `picture` itself."""
    window, cover = coverage(ball, (picture.shape[1], picture.shape[0]))
    picture[window] += (ball.opacity * cover)[..., None] * (np.array(ball.colour, np.float32) - picture[window])
    return picture


def coverage(ball: Ball, size: Size) -> tuple[tuple[slice, slice], Array]:
    """The rows and columns that a ball reaches, and the share of each pixel there that it covers."""
    x, y, radius = ball.x * size[0], ball.y * size[1], ball.radius * math.sqrt(size[0] * size[1])
    columns, rows = (
        slice(*np.clip([int(centre - radius - 1), int(centre + radius + 2)], 0, side))
        for centre, side in zip((x, y), size, strict=True)
    )
    distance = np.hypot(np.r_[rows][:, None] + 0.5 - y, np.r_[columns] + 0.5 - x)
    return (rows, columns), (radius + 0.5 - distance).clip(0, 1).astype(np.float32)


def _averaged(wall: Array, rows: int) -> Array:
    totals = np.concatenate([np.zeros((1, 3)), wall.cumsum(0, dtype=np.float64)])
    edges = np.linspace(0, len(wall), rows + 1)
    at_edges = np.stack([np.interp(edges, np.arange(len(totals)), channel) for channel in totals.T], axis=1)
    return (np.diff(at_edges, axis=0) * rows / len(wall)).astype(np.float32)
