"""Measures how an edit has drifted from its source, as one affine transform plus a small smooth correction.

The result is a flow: for each pixel of the source, the (x, y) offset at which the edit shows the same content.
"""

import numpy as np
from scipy import ndimage

from .arrays import Array, blurred, luma, resized, size_of

_COARSEST = 40  # pixels along the shorter side
_MOST_DRIFT = 0.1  # of the longer side; a larger shift is intended, or is a false match
_MOST_LOCAL = 0.008  # the same limit for the smooth correction
_NO_DRIFT = 0.06  # pixels; warping by less would only blur
_CELL = 8
_SLIGHT_TILT = 0.002  # of the longer side, from one edge to the other
_UPRIGHT = np.array([[1, 1], [1, 0], [0, 1]], bool)  # the terms of a shift and a scale


def warp(values: Array, flow: Array, order: int = 1) -> Array:
    if not flow.any():
        return values
    rows, columns = np.indices(values.shape[:2], dtype=np.float32)
    places = [rows + flow[..., 1], columns + flow[..., 0]]
    planes = np.moveaxis(np.atleast_3d(values), -1, 0)
    warped = [ndimage.map_coordinates(plane, places, order=order, mode="nearest") for plane in planes]
    return np.stack(warped, axis=-1).reshape(values.shape)


def in_frame(flow: Array) -> Array:
    """Returns a mask of the source's pixels that the flow maps to a place inside the edit."""
    rows, columns = np.indices(flow.shape[:2])
    x, y = columns + flow[..., 0], rows + flow[..., 1]
    return (x > -0.5) & (y > -0.5) & (x < flow.shape[1] - 0.5) & (y < flow.shape[0] - 0.5)


def find_flow(source: Array, edit: Array, trusted: Array | None = None) -> Array:
    """Takes two images of the same size, with values from 0 to 255.

    Only `trusted` pixels are used, and those that match count most.
    """
    still = np.zeros((*source.shape[:2], 2), dtype=np.float32)
    if min(source.shape[:2]) < 16:
        return still
    pyramid = [(luma(source), luma(edit), np.ones(source.shape[:2]) if trusted is None else trusted)]
    while min(pyramid[0][0].shape) >= 2 * _COARSEST:
        half = pyramid[0][0].shape[1] // 2, pyramid[0][0].shape[0] // 2
        pyramid.insert(0, tuple(resized(plane, half) for plane in pyramid[0]))  # type: ignore[arg-type]
    levels = [(structure(a), structure(b), weight) for a, b, weight in pyramid]

    affine = _fitted_affine(levels, np.ones((3, 2), bool))
    if max(abs(affine[1, 1]), abs(affine[2, 0])) > _SLIGHT_TILT:
        # Editors shift and scale, but seldom turn. A tilt that hardly helps has fitted the edit itself.
        upright = _fitted_affine(levels, _UPRIGHT)
        tilted, plain = (_mismatch(*levels[-1], _affine_flow(each, source.shape)) for each in (affine, upright))
        affine = affine if tilted < 0.9 * plain else upright
    flow = _affine_flow(affine, source.shape)
    is_too_far = np.abs(flow).max() > _MOST_DRIFT * max(source.shape)
    if is_too_far or _mismatch(*levels[-1], flow) > _mismatch(*levels[-1], still):
        affine, flow = np.zeros((3, 2)), still

    local = np.zeros((1, 1, 2), dtype=np.float32)
    for level in levels[-3:]:
        for _ in range(2):
            local = _local_step(*level, affine, local)
    corrected = flow + resized(local, size_of(source)) * max(source.shape)
    # Keep the correction only if it clearly reduces the mismatch. Otherwise it has fitted noise or the edit itself.
    if _mismatch(*levels[-1], corrected) < 0.9 * _mismatch(*levels[-1], flow):
        flow = corrected
    return flow if np.abs(flow).max() > _NO_DRIFT else still


def _fitted_affine(levels: list[tuple[Array, Array, Array]], free: Array) -> Array:
    """`free` is 1 for the terms that are fitted. The others stay 0."""
    affine = np.zeros((3, 2))
    for index, level in enumerate(levels):
        for _ in range(min(10, 2 * (len(levels) - index))):
            affine += _affine_step(*level, affine, free)
    return affine


def structure(grey: Array) -> Array:
    """Returns the edges, normalised to about equal strength whatever the image's brightness and contrast."""
    band = blurred(grey, 1) - blurred(grey, 3)
    return band / np.sqrt(ndimage.uniform_filter(band * band, 15) + 4)


def _basis(shape: tuple[int, ...]) -> Array:
    rows, columns = np.indices(shape[:2], dtype=np.float32)
    return np.stack([np.ones_like(rows), (columns + 0.5) / shape[1] - 0.5, (rows + 0.5) / shape[0] - 0.5], axis=-1)


def _affine_flow(affine: Array, shape: tuple[int, ...]) -> Array:
    """`affine` is in fractions of the longer side, so that it is valid at every level of the pyramid."""
    return _basis(shape) @ (affine * max(shape[:2])).astype(np.float32)


def _compare(source: Array, edit: Array, trusted: Array, flow: Array) -> tuple[Array, Array, Array]:
    """Warps the edit by `flow`, and returns the gradients, the difference from the source, and each pixel's weight."""
    moved = warp(edit, flow)
    difference = source - moved
    unlike = ndimage.uniform_filter(difference**2, 9) / (ndimage.uniform_filter(source**2 + moved**2, 9) + 0.02)
    weight = trusted * in_frame(flow) / (1 + (unlike / 0.15) ** 2)
    return np.stack(np.gradient((source + moved) / 2)[::-1], axis=-1), difference, weight.astype(np.float32)


def _affine_step(source: Array, edit: Array, trusted: Array, affine: Array, free: Array) -> Array:
    gradients, difference, weight = _compare(source, edit, trusted, _affine_flow(affine, source.shape))
    jacobian = (_basis(source.shape)[..., None] * gradients[..., None, :]).reshape(-1, 6)
    jacobian *= free.ravel()
    weighted = jacobian * weight.reshape(-1, 1)
    # The damping keeps the step at zero in directions that a flat image does not constrain.
    step = np.linalg.solve(weighted.T @ jacobian + 2e-5 * source.size * np.eye(6), weighted.T @ difference.ravel())
    return step.reshape(3, 2) / max(source.shape)


def _local_step(source: Array, edit: Array, trusted: Array, affine: Array, local: Array) -> Array:
    side = max(source.shape)
    grid = max(1, source.shape[1] // _CELL), max(1, source.shape[0] // _CELL)
    so_far = resized(local, size_of(source)) * side
    gradients, difference, weight = _compare(source, edit, trusted, _affine_flow(affine, source.shape) + so_far)
    # Solve for the whole correction, not the increment, so that it fades to zero where there is nothing to match.
    wanted = difference + (gradients * so_far).sum(-1)
    x, y = gradients[..., 0], gradients[..., 1]
    xx, xy, yy, xt, yt = (
        blurred(resized(weight * product, grid), max(grid) / 40)
        for product in (x * x, x * y, y * y, x * wanted, y * wanted)
    )
    xx, yy = xx + 5e-4, yy + 5e-4
    solution = np.stack([yy * xt - xy * yt, xx * yt - xy * xt], axis=-1) / (xx * yy - xy * xy)[..., None]
    return (solution / side).clip(-_MOST_LOCAL, _MOST_LOCAL)


def _mismatch(source: Array, edit: Array, trusted: Array, flow: Array) -> float:
    return float((trusted * np.abs(source - warp(edit, flow)).clip(max=0.5)).mean())
