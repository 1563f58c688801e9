"""Resize the source image for the encoder and for the VAE, exactly as each release's published code does."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from ..imaging.arrays import Array, as_picture, by_strips, converted
from ..imaging.sizing import Size, vision_size
from ..imaging.tensors import from_array, to_tensor
from ..releases import Release

_ANY_TOKEN_COUNT = (4, 16384)
_TALLEST = 1.8  # Pillow resizes the height first if that loses twice as many pixels as the width


def prepare(pixels: Array, size: Size, release: Release) -> tuple[Tensor, Tensor]:
    """Return the encoder's input and the VAE's input for an RGB image, at the working size `size`."""
    working = lanczos(pixels, size)
    if release.reference_resize == "lanczos":
        return for_encoder(working, release), to_tensor(working)
    narrow = by_strips(
        lambda strip: _bilinear(from_array(converted(strip, np.uint8)), size[0], len(strip)).numpy(), pixels
    )
    return for_encoder(working, release), _bilinear(torch.from_numpy(narrow), *size)


def lanczos(pixels: Array, size: Size) -> Image.Image:
    """Gives exactly what Pillow does. Where that resizes the width first, the width is done in strips on all cores."""
    if len(pixels) - size[1] > _TALLEST * (pixels.shape[1] - size[0]):
        return as_picture(pixels).resize(size, Image.Resampling.LANCZOS)

    def narrowed(strip: Array) -> Array:
        return np.asarray(as_picture(strip).resize((size[0], len(strip)), Image.Resampling.LANCZOS))

    return Image.fromarray(by_strips(narrowed, pixels)).resize(size, Image.Resampling.LANCZOS)


def _bilinear(image: Tensor, width: int, height: int) -> Tensor:
    channels_first = image.movedim(-1, 0)[None]
    return functional.interpolate(channels_first, (height, width), mode="bilinear", antialias=True)[0].movedim(0, -1)


def for_encoder(working: Image.Image, release: Release) -> Tensor:
    return in_vision_cells(working, release.vision_tokens, release.vision_rounds_first)


def in_vision_cells(picture: Image.Image, tokens: tuple[float, float], rounds_first: bool) -> Tensor:
    for limits in (_ANY_TOKEN_COUNT, tokens) if rounds_first else (tokens,):
        picture = picture.resize(vision_size(picture.size, limits), Image.Resampling.BICUBIC)
    return to_tensor(picture)
