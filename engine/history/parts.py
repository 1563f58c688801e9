"""The separate changes of an edit, each of which the user can drop or bring back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from ..imaging.arrays import Array, bounds_of, size_of
from ..imaging.filters import blurred, grown
from ..imaging.patch import Drawn
from ..imaging.resampling import part_of, resized
from ..imaging.sizing import Box, Size
from .edits import Edit
from .tiles import Tiles

_MOST_PARTS = 100
_AROUND = 5  # of the preview's pixels, around a change that was left out


@dataclass(frozen=True)
class Part:
    number: int
    is_kept: bool
    outline: str
    """As SVG paths, in the preview's pixels."""
    area: str


def small_mask(mask: Tiles, size: Size, step: int) -> Array:
    width, height = (-(-side // step) for side in size)
    return mask.drawn_on(np.zeros((height, width), np.uint8), (0, 0, width, height), step)


def number_parts(mask: Tiles, drawn: Drawn | None, size: Size, step: int) -> Array:
    """The largest is 1. The smallest of very many share the last number."""
    kept = small_mask(mask, size, step) > 0
    labels, count = scipy.ndimage.label(kept, np.ones((3, 3)))
    if drawn and drawn.left_out.any():
        left_out = np.zeros_like(kept)
        left, top, right, bottom = drawn.box
        window = left_out[top // step : -(-bottom // step), left // step : -(-right // step)]
        window[:] = resized(drawn.left_out, size_of(window)) > 0
        more = scipy.ndimage.label(grown(left_out, _AROUND) & ~kept)[0]
        labels = np.where(more > 0, more + count, labels)
    areas = np.bincount(labels.ravel())
    numbers = np.concatenate([[0], np.argsort(np.argsort(-areas[1:], kind="stable")) + 1]).clip(max=_MOST_PARTS)
    return numbers.astype(np.uint8)[labels]


def parts_of(edit: Edit, size: Size, step: int) -> Iterator[Part]:
    numbers, mask = edit.made.parts, small_mask(edit.mask, size, step)
    for number, window in enumerate(scipy.ndimage.find_objects(numbers), 1):
        region, (left, top) = numbers[window] == number, (window[1].start, window[0].start)
        rows, columns = np.pad(region, ((1, 1), (0, 0))), np.pad(region, ((0, 0), (1, 1)))
        across = (f"M{left + x} {top + y}h{length}" for y, x, length in _runs(rows[1:] != rows[:-1]))
        down = (f"M{left + x} {top + y}v{length}" for x, y, length in _runs((columns[:, 1:] != columns[:, :-1]).T))
        area = "".join(f"M{left + x} {top + y}h{length}v1h-{length}z" for y, x, length in _runs(region))
        yield Part(number, bool(mask[window][region].any()), "".join([*across, *down]), area)


def _runs(mask: Array) -> Iterator[tuple[int, int, int]]:
    """Yields the row, the first column and the length of each run."""
    rows, columns = np.nonzero(np.diff(np.pad(mask, ((0, 0), (1, 1))), axis=1))
    return zip(rows[::2].tolist(), columns[::2].tolist(), (columns[1::2] - columns[::2]).tolist(), strict=True)


def with_part(edit: Edit, number: int, is_kept: bool, photo: Array, step: int) -> Edit:
    if not (region := edit.made.parts == number).any():
        return edit
    size = region.shape[1] * step, len(region) * step
    was_left_out = not small_mask(edit.made.first_mask, size_of(photo), step)[region].any()
    soft = (2 * blurred(region, _AROUND / 3) - 1).clip(0, 1) * region if was_left_out and is_kept else region

    def change(old: Array, box: Box) -> Array:
        rows, columns = (np.arange(box[axis], box[axis + 2]) // step for axis in (1, 0))
        if not (inside := region[rows][:, columns]).any():
            return old
        if not is_kept:
            return old * ~inside
        if was_left_out:
            return np.maximum(old, (255 * part_of(soft, box, size) * inside).round().astype(np.uint8))
        return np.maximum(old, edit.made.first_mask.by_place.get(box[:2], np.uint8(0)) * inside)

    left, top, right, bottom = bounds_of(region)
    return edit.with_mask((left * step, top * step, right * step, bottom * step), photo, change)
