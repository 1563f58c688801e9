"""Shows a transparent image on a plain background, and carries an edit of that view back into the image."""

import numpy as np
from PIL import Image

from .arrays import Array, as_picture, by_strips, converted, from_levels, is_deep, levels, luma, size_of, white_of

_WHITE, _DARK = 255.0, 48.0
_FAINTEST = 0.3  # a change to a fainter pixel is not amplified further, because it would mostly be noise


def is_transparent(pixels: Array) -> bool:
    return pixels.shape[-1] == 4 and bool(pixels[..., 3].min() < white_of(pixels.dtype))


def background_for(pixels: Array) -> float:
    """Returns the background's level: white, or dark grey for content that would not show on white."""
    sample = levels(pixels[:: len(pixels) // 256 + 1]) / 255
    is_light = (luma(sample[..., :3]) > 0.9) * sample[..., 3]
    return _DARK if is_light.sum() > 0.8 * sample[..., 3].sum() else _WHITE


def flattened(pixels: Array) -> Array:
    """Returns the RGB image that a viewer would show. Opaque pixels keep their exact values."""
    if not is_transparent(pixels):
        return pixels[..., :3]
    level, deep = background_for(pixels), is_deep(pixels)

    def flatten(strip: Array) -> Array:
        alpha = _alpha(strip)
        mixed = from_levels(levels(strip[..., :3]) * alpha + level * (1 - alpha), pixels.dtype, deep)
        return np.where(alpha < 1, mixed, strip[..., :3])

    return by_strips(flatten, pixels)


def filled(pixels: Array) -> Array:
    """Returns the flattened image, with an opaque alpha channel if it had one."""
    if not is_transparent(pixels):
        return pixels
    return np.dstack([flattened(pixels), np.full_like(pixels[..., 3], white_of(pixels.dtype))])


def unflattened(source: Array, flat: Array, edited: Array) -> Array:
    """Changes the RGBA `source` as `edited` changed `flat`, its flattened view. Hidden colours stay as they are."""
    deep = is_deep(source)

    def unflatten(strip: Array, before: Array, after: Array) -> Array:
        alpha, colours = _alpha(strip), strip[..., :3]
        change = (levels(after) - levels(before)) / np.maximum(alpha, _FAINTEST)
        changed = np.where(alpha < 1, from_levels(levels(colours) + change, source.dtype, deep), after)
        return np.dstack([np.where((alpha > 0) & (change != 0), changed, colours), strip[..., 3]])

    return by_strips(unflatten, source, flat, edited)


def new_alpha(source: Array, edit: Image.Image) -> Array | None:
    """Returns the edit's alpha at the source's size, if it is not just the source's own, as after a cut-out."""
    if edit.mode != "RGBA" or (alpha := edit.getchannel("A")).getextrema() == (255, 255):
        return None
    if is_transparent(source):
        own = np.asarray(as_picture(source[..., 3]).resize(alpha.size, Image.Resampling.BILINEAR), dtype=np.int16)
        if (np.abs(own - np.asarray(alpha)) > 192).mean() < 1e-4:
            return None
    return converted(np.asarray(alpha.resize(size_of(source), Image.Resampling.BICUBIC)), source.dtype)


def without_cut_away(result: Array, source: Array | None) -> Array:
    """Blackens what the RGBA `result` has made fully transparent, so that removing its alpha cannot bring that back."""
    hidden = result[..., 3] == 0
    if source is not None and source.shape[-1] == 4:
        hidden &= source[..., 3] != 0
    return np.where(hidden[..., None], result.dtype.type(0), result) if hidden.any() else result


def over(edit: Image.Image, flat: Array) -> Image.Image:
    """Returns the edit in RGB. Where it is transparent, it shows the flattened source, and so changes nothing."""
    if edit.mode != "RGBA":
        return edit.convert("RGB")
    below = as_picture(flat).resize(edit.size, Image.Resampling.LANCZOS)
    return Image.composite(edit.convert("RGB"), below, edit.getchannel("A"))


def _alpha(pixels: Array) -> Array:
    return pixels[..., 3:] / np.float32(white_of(pixels.dtype))
