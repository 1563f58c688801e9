"""Describes patches of the model's picture, so that the squared distance between two is how unlike they look."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, hypot, luma, together
from ..filters import blurred

RADIUS = 3  # pixels from a patch's centre to its edge
FLAT = 0.7  # levels; below this, contrast is the model's own noise
_SIDE = 2 * RADIUS + 1
_BELL = np.exp(-(np.arange(-RADIUS, RADIUS + 1, dtype=np.float32) ** 2) / 12)
_WINDOW = np.outer(_BELL, _BELL).ravel() / _BELL.sum() ** 2
# These scale a colour so that 80 levels of brightness, or 24 of hue, cost as much as a third of a patch's pattern.
_COLOUR = (np.array([[0.299, 0.587, 0.114], [1, -1, 0], [0.5, 0.5, -1]]).T / (80, 24, 24)).astype(np.float32)


class Looks:
    """Each method takes the row and column of many places."""

    def __init__(self, guide: Array) -> None:
        grey = luma(guide)
        self.finest, _ = together(lambda: _finest(grey), lambda: self._describe(guide, grey))

    def _describe(self, guide: Array, grey: Array) -> None:
        fine = grey - blurred(grey, 1.2)
        # The finest pattern counts most, because the missing detail goes with it.
        self._patches = sliding_window_view(np.pad(grey + 4 * fine, RADIUS, "reflect"), (_SIDE, _SIDE))
        self._colours = blurred(guide, 2)
        energy = fine**2
        self.contrast = np.sqrt(blurred(energy, 2) + FLAT**2)
        # Unlike the contrast, this stays low on a smooth surface beside an outline. It is a logarithm.
        self.roughness = blurred(np.log(energy + FLAT**2) / 2, 1.5)
        self.roughness_around = blurred(self.roughness, 5)

    def surface(self, at: Array) -> Array:
        """Colour and contrast, without the pattern."""
        y, x = at.T
        strengths = 1.2 * np.log(self.contrast[y, x]), self.roughness[y, x], 1.5 * self.roughness_around[y, x]
        return np.column_stack([self._colours[y, x] @ _COLOUR, *strengths])

    def step(self, at: Array) -> Array:
        """How many levels lie between the surfaces on two sides of a place."""
        last = np.subtract(self._colours.shape[:2], 1)
        down, across = (
            luma(self._colours[tuple(np.minimum(at + way, last).T)] - self._colours[tuple((at - way).clip(min=0).T)])
            for way in ((RADIUS + 2, 0), (0, RADIUS + 2))
        )
        return hypot(down, across)

    def pattern(self, at: Array) -> Array:
        patches = self._patches[at[:, 0], at[:, 1]].reshape(len(at), -1)
        pattern = (patches - np.einsum("np,p", patches, _WINDOW)[:, None]) * np.sqrt(_WINDOW)
        return pattern * (1.2 / np.sqrt(squared(pattern)[:, None] + (2 * FLAT) ** 2))

    def __call__(self, at: Array) -> Array:
        return np.hstack([self.pattern(at), self.surface(at)])


def _finest(grey: Array) -> Array:
    """The contrast of only the finest that the model can draw. It is the best sign of detail that is finer still."""
    finer = grey - blurred(grey, 0.6)
    finer -= blurred(finer, 0.6)
    return np.sqrt(blurred(np.square(finer, out=finer), 2) + (FLAT / 3) ** 2)


def squared(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def slopes_of(patterns: Array) -> Array:
    """Returns how each pattern changes downwards and across."""
    patches = (patterns / np.sqrt(_WINDOW)).reshape(-1, _SIDE, _SIDE)
    return np.stack(np.gradient(patches, axis=(1, 2)), 1).reshape(len(patterns), 2, -1) * np.sqrt(_WINDOW)
