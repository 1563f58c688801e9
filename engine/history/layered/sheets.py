"""The layers of a layered file, made one at a time so that only one is in RAM."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...common.text_files import printable
from ...imaging.arrays import Array, thread_pool, tiles, window_of
from ...imaging.sizing import Box
from ..edits import Edit
from ..history import History

ORIGINAL = "Original"
_LONGEST_NAME = 120


@dataclass(frozen=True, repr=False)
class Sheet:
    name: str
    box: Box
    colours: Array
    """All that the model drew, also where the mask hides it."""
    mask: Array
    opacity: float
    is_visible: bool


def sheets_of(history: History) -> Iterator[Sheet]:
    """The lowest comes first."""
    for number, edit in enumerate(history.edits, 1):
        box = edit.made.box
        mask = edit.mask.drawn_on(np.zeros((box[3] - box[1], box[2] - box[0]), np.uint8), box)
        words = "".join(filter(str.isprintable, " ".join(printable(edit.instruction).split())))
        name = words[:_LONGEST_NAME] or f"Edit {number}"
        yield Sheet(
            name, box, edit.colours.drawn_on(_picture(history, edit), box), mask, edit.strength, not edit.is_hidden
        )


def _picture(history: History, edit: Edit) -> Array:
    left, top, right, bottom = edit.made.box
    canvas = history.photo.pixels[window_of(edit.made.box)][..., :3].copy()

    def draw(part: Box) -> None:
        edit.made.enlarged((left + part[0], top + part[1], left + part[2], top + part[3]), canvas[window_of(part)])

    with thread_pool() as pool:
        list(pool.map(draw, tiles((right - left, bottom - top), 512)))
    return canvas
