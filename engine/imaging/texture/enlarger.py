"""Enlarges what the model drew so that its outlines, corners and thin lines come out crisp.

It is a small convolutional network, which `tools/dev.py enlarger` trains on generated shapes. It has seen no photo, and
invents no texture. It has no biases, so it treats a faint shape like a strong one, and adds nothing to a plain surface.
"""

import functools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided
from safetensors.numpy import load_file

from ..arrays import MOST_WORK, Array, from_planes, size_of
from ..filters import blurred
from ..resampling import CUBIC, LANCZOS, part_of, resampled, resized
from ..sizing import Box, Size
from .softness import Softness

WEIGHTS = Path(__file__).with_suffix(".safetensors")
FACTOR = 4
MARGIN = 8
"""How far the network looks, in the pixels of its input."""
_GUESSED = 0.33  # what a blur of this sigma removes is partly a guess, even from a sharp picture
_SOFTEST = 0.85  # a softer picture is shrunk until it is this sharp


@dataclass(frozen=True)
class Enlarger:
    picture: Array
    softness: Softness

    @classmethod
    def of(cls, picture: Array, softness: Softness) -> "Enlarger":
        if (share := _SOFTEST / max(softness.of_outlines, _SOFTEST)) < 1:
            width, height = (math.ceil(side * share) for side in size_of(picture))
            picture = resized(picture, (width, height), LANCZOS)
        return cls(picture, Softness(*(each * share for each in softness)))

    @property
    def softness_left(self) -> float:
        """The blur of texture that the network does not undo, or undoes only by guessing."""
        return math.sqrt(max(_GUESSED**2, self.softness.of_texture**2 - self.softness.of_outlines**2))

    def added(self, box: Box, size: Size) -> Array:
        """Returns the levels to add to this box of a cubic enlargement to `size`."""
        own = size_of(self.picture)
        x, y = ((np.arange(box[i], box[i + 2]) + 0.5) * own[i] / size[i] for i in (0, 1))
        left, top, right, bottom = int(x[0]) - 1, int(y[0]) - 1, int(x[-1]) + 2, int(y[-1]) + 2
        small = part_of(self.picture, (left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN), own)
        # The blur takes out what is too fine for `size`, and the faint grid of the network's own pixels.
        levels = blurred(crispness(small, self.softness.of_outlines), max(0.5, 0.3 * FACTOR * own[0] / size[0]))
        return resampled(levels, (y - top) * FACTOR - 0.5, (x - left) * FACTOR - 0.5, CUBIC)


def crispness(small: Array, softness: float) -> Array:
    """Returns the levels to add to a cubic enlargement of `small` by `FACTOR`, without its `MARGIN`."""
    first, *middle, last = _layers()
    first = first[:, :3] + first[:, 3:] * (3 * softness**2 - 1)
    rows = np.subtract(small.transpose(0, 2, 1), 128, dtype=np.float32, order="C")
    hidden = _convolved(rows, 3 * (first - first.mean((2, 3), keepdims=True)))
    for layer in middle:
        hidden, before = _convolved(np.maximum(hidden, 0), layer), hidden
        hidden += before[1:-1, :, 1:-1]
    height, _, width = (result := _convolved(hidden, last)).shape
    planes = result.reshape(height, 3, FACTOR, FACTOR, width).transpose(1, 0, 2, 4, 3)
    return from_planes(planes.reshape(3, height * FACTOR, width * FACTOR))


@functools.cache
def _layers() -> list[Array]:
    return [layer.astype(np.float32) for _, layer in sorted(load_file(WEIGHTS).items())]


def _convolved(rows: Array, layer: Array) -> Array:
    """`rows` has the channels in the middle, so that a few rows together are one matrix, and need no copy."""
    (height, channels, width), side = rows.shape, layer.shape[-1]
    stacked = as_strided(rows, (height - side + 1, side * channels, width), rows.strides)
    matrices = np.ascontiguousarray(layer.transpose(3, 0, 2, 1), np.float32).reshape(side, len(layer), -1)
    result = np.empty((height - side + 1, len(layer), width - side + 1), np.float32)
    step = math.ceil(result.shape[-1] / math.ceil(result.shape[-1] * matrices[0].size / MOST_WORK))
    for left in range(0, result.shape[-1], step):
        part = result[..., left : left + step]
        first, *others = (stacked[..., left + shift :][..., : part.shape[-1]] for shift in range(side))
        np.matmul(matrices[0], first, out=part)
        for matrix, shifted in zip(matrices[1:], others, strict=True):
            part += matrix @ shifted
    return result
