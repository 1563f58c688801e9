"""Takes out of the source the detail that is too fine for the model, and measures it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, levels, luma, thread_pool
from ..filters import gradient

FINEST = 1.0
"""The finest detail is what a blur of this sigma removes, in the source's pixels."""
_FINEST_BELL = np.exp(-((np.arange(-2, 3, dtype=np.float32) / FINEST) ** 2) / 2)
_MEASURED_PIXELS = 200_000  # at a time
_SAMPLES = 12  # along the side of a square, at least, which is enough to tell how its levels are spread


@dataclass(frozen=True)
class Measures:
    """One for each square of the source, from its brightness."""

    strength: Array
    """How many levels of detail it has."""
    finest: Array
    """The same for only its finest detail."""
    slopes: Array
    """The mean products of its detail's slopes, as a matrix: downwards first, and then across."""
    ink: Array
    """From -1 for dark marks on a plain ground to 1 for light ones. It is 0 where there is no ground."""
    points: Array
    """From 0 up to 1 where only a few of its pixels stand out, as a star does."""


def kernel_for(scale: float, softness: float) -> Array:
    """What shrinking to the model's resolution, its softness and enlarging again do to a row of pixels."""
    reach = math.ceil(min(3, 2 + 0.7 * softness) * scale)
    places = np.arange(-reach, reach + 1) / scale
    lanczos = np.sinc(places) * np.sinc(places / 2) * (np.abs(places) < 2)
    kernel = np.exp(-(((places[:, None] - places) / max(softness, 0.05)) ** 2) / 2) @ lanczos
    return (kernel / kernel.sum()).astype(np.float32)


def detail_at(source: Array, kernel: Array, corners: Array, side: int) -> Array:
    """Returns a square of detail at each corner, with the channels first."""
    return _detail_in(_squares(source, corners, side, len(kernel) // 2), kernel)


def measured(source: Array, kernel: Array, corners: Array, side: int) -> Measures:
    margin = len(kernel) // 2
    inner = np.s_[margin - side // 8 : margin + side + side // 8 : max(1, side // _SAMPLES)]
    near = np.s_[margin - 2 : margin + side + 2]

    def measure(some: Array) -> tuple[Array, ...]:
        squares = luma(np.moveaxis(_squares(source, some, side, margin), 1, -1))
        detail = _detail_in(squares, kernel)
        slopes = np.stack([gradient(detail, axis) for axis in (1, 2)], 1).reshape(len(some), 2, -1) / side
        ordered = np.sort(squares[:, inner, inner].reshape(len(some), -1))
        dark, middle, light = (ordered[:, int(share * ordered.shape[1])] for share in (0.05, 0.5, 0.95))
        finest = _detail_in(squares[:, near, near], _FINEST_BELL / _FINEST_BELL.sum())
        strengths = (np.sqrt(np.einsum("nyx,nyx->n", each, each)) / side for each in (detail, finest))
        ink = (light + dark - 2 * middle) / (light - dark + 4)
        points = 1 - (light - dark) / (ordered[:, -1] - ordered[:, 0] + 1)
        return *strengths, np.einsum("nip,njp->nij", slopes, slopes), ink, points

    with thread_pool() as pool:
        parts = np.array_split(corners, min(len(corners), len(corners) * side**2 // _MEASURED_PIXELS + 1))
        return Measures(*map(np.concatenate, zip(*pool.map(measure, parts), strict=True)))


def _squares(source: Array, corners: Array, side: int, margin: int) -> Array:
    span = side + 2 * margin
    y, x = (corners - margin).clip(0, np.subtract(source.shape[:2], span)).T
    squares = sliding_window_view(source, (span, span), (0, 1))[y, x].astype(np.float32, order="C")
    return squares if source.dtype == np.uint8 else levels(squares, source.dtype)


def _detail_in(squares: Array, kernel: Array) -> Array:
    margin, span = len(kernel) // 2, squares.shape[-1]
    smooth = sliding_window_view(np.pad(kernel, span - len(kernel)), span)[::-1].copy()
    return squares[..., margin:-margin, margin:-margin] - smooth @ squares @ np.ascontiguousarray(smooth.T)
