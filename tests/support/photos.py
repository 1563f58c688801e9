"""Real photos, from scikit-image. The miniature was trained on none."""

import math

import numpy as np
import skimage.data
from PIL import Image


def photo(name="astronaut", size=None):
    data = getattr(skimage.data, name)()
    picture = Image.fromarray(data[0] if isinstance(data, tuple) else data).convert("RGB")
    return picture.resize(size, Image.Resampling.LANCZOS) if size else picture


def ground(name):
    return np.array(photo(name))


def psnr(a, b, peak=255):
    error = np.mean((np.asarray(a, dtype=np.float64) - np.asarray(b, dtype=np.float64)) ** 2)
    return 10 * math.log10(peak**2 / error) if error else math.inf
