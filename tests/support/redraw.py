"""Edits with known answers: a change, and then the damage that an editor does to the rest."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from support.photos import photo


def scene(name, size=(600, 450)):
    """A photo, or a nearly flat sky over a strip of one."""
    if name != "sky":
        return np.array(photo(name, size))
    ramp = np.linspace(0, 1, size[1])[:, None, None] * np.ones((1, size[0], 1))
    sky = ((1 - ramp) * [90, 140, 220] + ramp * [190, 210, 235]).round().astype(np.uint8)
    sky[-size[1] // 6 :] = scene("coffee", size)[-size[1] // 6 :]
    return sky


def disc(pixels, x=0.3, y=0.4, radius=0.1):
    height, width = pixels.shape[:2]
    rows, columns = np.indices((height, width))
    return np.hypot(columns - x * width, rows - y * height) <= radius * height


def line(pixels, *points):
    ImageDraw.Draw(mask := Image.new("1", pixels.shape[1::-1])).line(points, 1)
    return np.asarray(mask)


def painted(pixels, region, colour=(20, 200, 60)):
    return np.where(region[..., None], np.uint8(colour), pixels)


def added(pixels, change):
    return (pixels + np.asarray(change, dtype=float)).round().clip(0, 255).astype(np.uint8)


def grainy(pixels, sigma):
    return added(pixels, sigma * np.random.default_rng(1).standard_normal((*pixels.shape[:2], 1)))


def redrawn(pixels, shift=(0, 0), zoom=1.0, wobble=0, cast=(0, 0, 0), gain=1.0, blur=0, quality=None, scale=1.0):
    height, width = pixels.shape[:2]
    rows, columns = np.indices((height, width), dtype=float)
    y = (rows - height / 2) / zoom + height / 2 - shift[1] + wobble * np.sin(columns / width * 5)
    x = (columns - width / 2) / zoom + width / 2 - shift[0] + wobble * np.cos(rows / height * 6)
    planes = [ndimage.map_coordinates(pixels[..., c].astype(float), [y, x], order=3, mode="nearest") for c in range(3)]
    picture = Image.fromarray(added(np.stack(planes, -1) * gain, cast)).filter(ImageFilter.GaussianBlur(blur))
    picture = picture.resize((round(width * scale), round(height * scale)), Image.Resampling.LANCZOS)
    if quality:
        picture.save(buffer := io.BytesIO(), "JPEG", quality=quality)
        picture = Image.open(buffer).convert("RGB")
    return picture


def identical(a, b):
    return (np.asarray(a) == np.asarray(b)).all(axis=-1)


def mean_error(a, b, region):
    return np.abs(np.asarray(a, dtype=float) - np.asarray(b, dtype=float))[region].mean()
