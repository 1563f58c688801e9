"""Resizes and warps images, as floats."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .arrays import MOST_WORK, Array, from_planes, levels, planes_of, size_of, thread_pool
from .sizing import Box, Size

_PHASES = 256  # a warp is exact to this part of a pixel
_STRIP_PIXELS, _SHRUNK_AT_ONCE = 40_000, 600_000
_Band = tuple[slice, slice, Array]


@dataclass(frozen=True)
class Kernel:
    reach: int
    at: Callable[[Array], Array]
    """The weight at each distance below `reach`."""


LINEAR = Kernel(1, lambda x: 1 - x)
CUBIC = Kernel(2, lambda x: np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2))
LANCZOS = Kernel(3, lambda x: np.sinc(x) * np.sinc(x / 3))


def resized(values: Array, size: Size, kernel: Kernel = LINEAR) -> Array:
    return part_of(values, (0, 0, *size), size, kernel)


def part_of(values: Array, box: Box, size: Size, kernel: Kernel = LINEAR) -> Array:
    """Returns what `box` would hold if `values` were resized to `size`. Beyond the edges, they go on as they end."""
    if size == size_of(values) and min(box) >= 0 and box[2] <= size[0] and box[3] <= size[1]:
        return from_planes(planes_of(values[box[1] : box[3], box[0] : box[2]]).astype(np.float32, order="C"))
    down, across = (_resizing(box[i], box[i + 2], size[i], size_of(values)[i], kernel) for i in (1, 0))
    return _banded(values, down, across)


def levels_at(pixels: Array, size: Size, kernel: Kernel = LINEAR) -> Array:
    """Resizes pixels of any type into levels."""
    values = from_planes(np.empty((*pixels.shape[2:], *size[::-1]), np.float32))
    rows = max(8, _SHRUNK_AT_ONCE * size[1] // (len(pixels) * size[0]) // 8 * 8)

    def fill(top: int) -> None:
        part = levels(part_of(pixels, (0, top, size[0], min(top + rows, size[1])), size, kernel), pixels.dtype)
        part.clip(0, 255, out=values[top : top + rows])

    with thread_pool() as pool:
        list(pool.map(fill, range(0, size[1], rows)))
    return values


def resampled(values: Array, rows: Array, columns: Array, kernel: Kernel) -> Array:
    """Returns the values at these rising rows and columns."""
    down, across = (list(_bands(*each, 1, kernel)) for each in zip((rows, columns), values.shape, strict=False))
    return _banded(values, down, across)


def _banded(values: Array, down: list[_Band], across: list[_Band]) -> Array:
    (top, bottom), (left, right) = ((each[0][1].start, each[-1][1].stop) for each in (down, across))
    if down[-1][0].start + len(down[-1][2]) > bottom - top:  # the pass across is slower, so it gets the fewer rows
        return _down(_across(values[top:bottom], across, 0), down, top)
    return _across(_down(values[:, left:right], down, 0), across, left)


@functools.lru_cache(maxsize=64)
def _resizing(start: int, stop: int, new: int, old: int, kernel: Kernel) -> list[_Band]:
    """The bands that make the pixels from `start` to `stop` of a side that is resized from `old` to `new`."""
    return list(_bands((np.arange(start, stop) + 0.5) * (old / new) - 0.5, old, max(1, old / new), kernel))


def _bands(places: Array, count: int, width: float, kernel: Kernel) -> Iterator[_Band]:
    """Yields a few of the results at a time, the inputs that they need, and the matrix between the two."""
    places, reach = places.clip(0, count - 1), kernel.reach * width
    taps = np.floor(places - reach).astype(int)[:, None] + np.arange(1, math.ceil(2 * reach) + 1)
    distance = np.abs(taps - places[:, None]) / width
    weights = kernel.at(distance) * ((distance < kernel.reach) & (taps >= 0) & (taps < count))
    # Weights of few bits add up to exactly 1, so that the inside of a mask stays exactly 1.
    weights = np.diff((weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True) * 2**16).round(), prepend=0) / 2**16
    block = int(np.clip(24 * len(places) / (np.ptp(places) + 1), 8, 32))
    firsts = taps[::block, 0]
    spots = taps - firsts.repeat(block)[: len(taps), None]
    matrix = np.zeros((len(places), spots.max() + 1), np.float32)
    np.put_along_axis(matrix, spots, weights, axis=1)
    for start, first in zip(range(0, len(places), block), firsts.tolist(), strict=True):
        low, high = max(0, first), min(count, first + matrix.shape[1])
        yield slice(start, start + block), slice(low, high), matrix[start : start + block, low - first : high - first]


def _down(values: Array, bands: list[_Band], first: int) -> Array:
    height, (_, width, *channels) = bands[-1][0].start + len(bands[-1][2]), values.shape
    is_interleaved = values.ndim == 3 and values.strides[2] < values.strides[1]
    shape = (height, width * channels[0]) if is_interleaved else (*channels, height, width)
    result = np.empty(shape, np.float32)
    for made, used, matrix in bands:
        rows = values[used.start - first : used.stop - first]
        rows = rows.reshape(len(rows), -1) if is_interleaved else planes_of(rows)
        for left in range(0, shape[-1], step := MOST_WORK // matrix.size + 1):
            columns = np.s_[..., left : left + step]
            np.matmul(matrix, rows[columns].astype(np.float32, copy=False), out=result[..., made, :][columns])
    return result.reshape(height, width, -1) if is_interleaved else from_planes(result)


def _across(values: Array, bands: list[_Band], first: int) -> Array:
    left, right = bands[0][1].start, bands[-1][1].stop
    planes = np.ascontiguousarray(planes_of(values[:, left - first : right - first]), np.float32)
    result = np.empty((*planes.shape[:-1], bands[-1][0].start + len(bands[-1][2])), np.float32)
    for made, used, matrix in bands:
        np.matmul(planes[..., used.start - left : used.stop - left], matrix.T, out=result[..., made])
    return from_planes(result)


def warp(values: Array, flow: Array, kernel: Kernel = LINEAR) -> Array:
    """Each pixel takes the value that lies at its (x, y) offset in `flow`, which must be smooth."""
    if not flow.any():
        return values
    (height, width), (across, down) = values.shape[:2], planes_of(flow)
    rows, columns = np.arange(height, dtype=np.float32), np.arange(width, dtype=np.float32)
    if max(np.abs(across - across[0]).max(), np.abs(down - down[:, :1]).max()) < 1 / _PHASES:
        return resampled(values, rows + down[:, 0], columns + across[0], kernel)
    # Two passes take fewer values than one. The first moves each row as the second will need it.
    needed = (rows[:, None] + 0.5 - down).clip(0, height - 1).astype(np.intp) * width + np.arange(width)
    moved = _moved(planes_of(values), columns + across.take(needed), kernel, is_across=True)
    return from_planes(_moved(moved, rows[:, None] + down, kernel, is_across=False))


def _moved(planes: Array, places: Array, kernel: Kernel, is_across: bool) -> Array:
    (height, width), reach = places.shape, kernel.reach
    table = kernel.at(np.abs(np.arange(1 - reach, reach + 1)[:, None] - np.arange(_PHASES) / _PHASES))
    table = (table / table.sum(axis=0)).astype(np.float32)
    margins = [(0, 0), *[(0, 0), (reach - 1, reach)][:: 1 if is_across else -1]]
    padded = np.pad(planes.reshape(-1, height, width).astype(np.float32, copy=False), margins, "edge")
    flat, row = padded.reshape(len(padded), -1), padded.shape[-1]
    result, strip = np.zeros((len(padded), height, width), np.float32), _STRIP_PIXELS // width + 1
    for top in range(0, height, strip):
        fine = (places[top : top + strip].clip(0, (width if is_across else height) - 1) * _PHASES + 0.5).astype(np.intp)
        at, phase = fine // _PHASES, fine & (_PHASES - 1)
        at = at + np.arange(top, top + len(at))[:, None] * row if is_across else at * row + np.arange(width)
        for tap, weights in enumerate(table):
            weight = weights.take(phase, mode="clip")
            for plane, total in zip(flat, result, strict=True):
                total[top : top + strip] += plane[tap * (1 if is_across else row) :].take(at, mode="clip") * weight
    return result.reshape(planes.shape)


def aligned_part(edit: Array, box: Box, flow: Array | None) -> Array:
    """Returns this box of the edit in levels, warped by a flow of any size."""
    size, (left, top, right, bottom) = size_of(edit), box
    if flow is None or not flow.any():
        return levels(part_of(edit, box, size), edit.dtype)
    scale = np.divide(size, size_of(flow)).astype(np.float32)
    margin = math.ceil(np.abs(part_of(flow, box, size)[::8, ::8] * scale).max()) + 2 * LANCZOS.reach
    outer = max(0, left - margin), max(0, top - margin), min(size[0], right + margin), min(size[1], bottom + margin)
    moved = warp(levels(part_of(edit, outer, size), edit.dtype), part_of(flow, outer, size) * scale, LANCZOS)
    return moved[top - outer[1] : bottom - outer[1], left - outer[0] : right - outer[0]]
