"""Things to paint on a photo, so that the photo itself is the true result of removing them."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from step1x_edit.engine.imaging.arrays import Array, luma, size_of
from step1x_edit.engine.imaging.filters import blurred

Point = tuple[int, int]
_SURVEY = 256  # pixels along the longer side of the copy in which places are chosen


def candidates(photo: Array, share: float, count: int = 400) -> list[Point]:
    """Random places away from the edges, in the `share` of the photo that has the most fine detail.

    If `share` is negative, they are in the smoothest part that is not dark, where dust would show.
    """
    step = max(photo.shape) // _SURVEY + 1
    grey = luma(photo[::step].astype(np.float32))
    detail = ndimage.uniform_filter1d(np.abs(np.diff(grey, 2)), step)[:, ::step]
    detail = ndimage.uniform_filter(detail, 9) * np.sign(share)
    margin, free = min(detail.shape) // 7, np.zeros(detail.shape, bool)
    free[margin:-margin, margin:-margin] = True
    if share < 0:
        free &= (light := grey[:, ::step][:, : free.shape[1]]) >= min(60, np.median(light[free]))
    fitting = np.argwhere(free & (detail >= np.quantile(detail[free], 1 - abs(share))))
    return [(int(x * step), int(y * step)) for y, x in np.random.default_rng(0).choice(fitting, count)]


def blob(photo: Array, at: Point, radius: float) -> Array:
    """The mask of a lumpy object."""
    angles = np.linspace(0, 2 * np.pi, 90)
    reach = radius * (1 + 0.15 * np.sin(3 * angles + at[0]) + 0.08 * np.sin(7 * angles + at[1]))
    points = zip(at[0] + reach * np.cos(angles), at[1] + reach * np.sin(angles), strict=True)
    mask = Image.new("1", size_of(photo))
    ImageDraw.Draw(mask).polygon(list(points), 1)
    return np.asarray(mask)


def dot(photo: Array, at: Point, width: int) -> Array:
    mask = Image.new("1", size_of(photo))
    ImageDraw.Draw(mask).ellipse((*at, at[0] + width - 1, at[1] + width - 1), 1)
    return np.asarray(mask)


def wire(photo: Array, at: Point, width: int) -> Array:
    """A sagging line, a quarter as long as the photo is high."""
    along = np.linspace(-1, 1, 40) * min(photo.shape[:2]) / 8
    points = zip(at[0] + along, at[1] + 0.4 * along + along**2 / along[-1] / 6, strict=True)
    mask = Image.new("1", size_of(photo))
    ImageDraw.Draw(mask).line(list(points), 1, width)
    return np.asarray(mask)


def paint_object(photo: Array, mask: Array) -> None:
    """A striped red thing, so that any of its texture in the fill would show."""
    rows, columns = np.nonzero(mask)
    photo[mask] = np.where(((rows + columns) // 5 % 2)[:, None], (215, 40, 45), (150, 20, 90))


def paint_mark(photo: Array, mask: Array) -> None:
    """Dark on a light ground, and light on a dark one."""
    photo[mask] = 25 if photo[mask].mean() > 90 else 170


def paint_dust(photo: Array, mask: Array) -> None:
    """A soft shadow on the sensor, which takes 6 levels at most."""
    rows, columns = np.nonzero(mask)
    box = np.s_[max(0, rows.min() - 20) : rows.max() + 20, max(0, columns.min() - 20) : columns.max() + 20]
    photo[box] = (photo[box] - 6 * blurred(mask[box], 3)[..., None]).round().clip(0, 255)
