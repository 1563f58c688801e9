"""Metrics on pixels alone. As in the benchmarks, the edit is first resized to its reference, bicubic in 8 bits."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

from ...imaging.arrays import Array

_BELL = np.exp(-((np.arange(11) - 5) ** 2) / (2 * 1.5**2)).astype(np.float32)
_WINDOW = (_BELL / np.float32(_BELL.sum(dtype=float))).astype(
    float
)  # rounded as in I2EBench, to match it to six digits
_C1, _C2 = 0.01**2, 0.03**2
_STRIP = 256  # rows processed at a time, to limit the RAM that float64 needs


def _pair(edit: Image.Image, reference: Image.Image) -> tuple[Array, Array]:
    return np.asarray(edit.convert("RGB").resize(reference.size)), np.asarray(reference.convert("RGB"))


def _mean_error(edit: Image.Image, reference: Image.Image, power: int) -> float:
    a, b = _pair(edit, reference)
    counts = Image.fromarray((np.maximum(a, b) - np.minimum(a, b)).reshape(len(a), -1)).histogram()
    return float(np.dot(counts, (np.arange(256) / 255) ** power) / a.size)


def l1(edit: Image.Image, reference: Image.Image) -> float:
    return _mean_error(edit, reference, 1)


def l2(edit: Image.Image, reference: Image.Image) -> float:
    """The mean squared error, with no square root, as HumanEdit defines it."""
    return _mean_error(edit, reference, 2)


def psnr(edit: Image.Image, reference: Image.Image) -> float:
    """In decibels; infinite for identical images."""
    error = l2(edit, reference)
    return -10 * math.log10(error) if error else math.inf


def ssim(edit: Image.Image, reference: Image.Image) -> float:
    """I2EBench's SSIM: per channel, with zero padding and the borders kept. Libraries' defaults differ."""
    return _ssim(*_pair(edit, reference), None)


def region_accuracy(edit: Image.Image, source: Image.Image, mask: Image.Image) -> float:
    """I2EBench's SSIM outside the mask. Inside it, both images take the mask's raw value, as in its code."""
    grey = mask.convert("L").resize(source.size, Image.Resampling.NEAREST)
    return _ssim(*_pair(edit, source), np.asarray(grey))


def _ssim(first: Array, second: Array, mask: Array | None) -> float:
    total, reach = 0.0, len(_WINDOW) // 2
    for top in range(0, len(first), _STRIP):
        rows = slice(max(0, top - reach), top + _STRIP + reach)
        x, y = first[rows] / 255, second[rows] / 255
        if mask is not None:
            x, y = (np.where(mask[rows, :, None] > 0, mask[rows, :, None], values) for values in (x, y))
        mx, my, xx, yy, xy = map(_local_mean, (x, y, x * x, y * y, x * y))
        likeness = (2 * mx * my + _C1) * (2 * (xy - mx * my) + _C2)
        likeness /= (mx * mx + my * my + _C1) * (xx - mx * mx + yy - my * my + _C2)
        total += likeness[top - rows.start :][:_STRIP].sum()
    return float(total / first.size)


def _local_mean(values: Array) -> Array:
    for axis in (0, 1):
        values = ndimage.correlate1d(values, _WINDOW, axis, mode="constant")
    return values
