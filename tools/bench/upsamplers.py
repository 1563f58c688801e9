"""Two published ways to enlarge an edit with the help of its source, written from their papers' descriptions.

Each takes the full-size source, and the source and the edit at the working size, all from 0 to 1.
"""

import numpy as np
from scipy import ndimage

from step1x_edit.engine.imaging.arrays import Array, luma

_ROWS = 64


def bilateral_guided(source: Array, small: Array, edit: Array, cell: int = 16, bins: int = 8) -> Array:
    """Chen et al. 2016, in its fast form: a grid over position and brightness, with an affine colour map per cell."""
    shape = (len(small) // cell + 2, small.shape[1] // cell + 2, bins + 1)
    places = (*(np.indices(small.shape[:2]) + 0.5) / cell, luma(small) * bins)
    cells = np.ravel_multi_index(tuple(np.rint(each).astype(int) for each in places), shape).ravel()
    inputs = np.concatenate([small, np.ones_like(small[..., :1])], axis=-1).reshape(-1, 4)
    both = np.concatenate([inputs, edit.reshape(-1, 3)], axis=-1)
    sums = [np.bincount(cells, both[:, i] * inputs[:, j], np.prod(shape)) for i in range(7) for j in range(4)]
    grid = np.stack(sums, axis=-1).reshape(*shape, 7, 4)
    for axis in range(3):
        grid = ndimage.convolve1d(grid, 1 / (np.abs(np.arange(-3, 4)) + 1.0) ** 3, axis, mode="constant")
    # Cells with too few colours fall back to a plain gain.
    gain = (luma(grid[..., 4:, 3]) + 1e-6) / (luma(grid[..., :3, 3]) + 1e-6)
    damping = 1e-5 * (grid[..., 3:4, 3:4] + 1)
    wanted = grid[..., 4:, :] + damping * gain[..., None, None] * np.eye(3, 4)
    maps = (wanted @ np.linalg.inv(grid[..., :4, :] + damping * np.eye(4))).astype(np.float32)

    result = np.zeros_like(source)
    for top in range(0, len(source), _ROWS):
        strip = source[top : top + _ROWS]
        at = np.stack([*(_positions(strip, top, source, small) / cell), luma(strip) * bins])
        for i, j in np.ndindex(3, 4):
            factor = ndimage.map_coordinates(maps[..., i, j], at, order=1, mode="nearest")
            result[top : top + _ROWS, :, i] += factor * (strip[..., j] if j < 3 else 1)
    return result


def guided_linear(source: Array, small: Array, edit: Array) -> Array:
    """Song et al. 2023: each pixel is a mix of the two nearby small pixels that best give its colour in the source.

    The paper also chooses how to shrink the source. That is left out, because the model needs an ordinary image.
    """
    result = np.empty_like(source)
    for top in range(0, len(source), _ROWS):
        strip = source[top : top + _ROWS]
        y, x = _positions(strip, top, source, small).astype(int)
        near = np.stack(
            [
                (y + down - 1).clip(0, len(small) - 1) * small.shape[1] + (x + across - 1).clip(0, small.shape[1] - 1)
                for down, across in np.ndindex(3, 3)
            ]
        )
        colours = small.reshape(-1, 3)[near]
        distance = np.linalg.norm(colours - strip, axis=-1)
        first = distance.argmin(axis=0)[None]
        share = (distance / (distance + distance.min(axis=0) + 1e-3))[..., None]
        mixes = share * np.take_along_axis(colours, first[..., None], 0) + (1 - share) * colours
        second = np.linalg.norm(mixes - strip, axis=-1).argmin(axis=0)[None]
        one, other = (edit.reshape(-1, 3)[np.take_along_axis(near, each, 0)[0]] for each in (first, second))
        result[top : top + _ROWS] = other + np.take_along_axis(share, second[..., None], 0)[0] * (one - other)
    return result


def _positions(strip: Array, top: int, source: Array, small: Array) -> Array:
    """Where each pixel of a strip of the source lies in the small image, as rows and columns."""
    rows, columns = np.indices(strip.shape[:2], dtype=np.float32) + 0.5
    return np.stack([(rows + top) * len(small) / len(source), columns * small.shape[1] / source.shape[1]])
