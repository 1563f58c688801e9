"""Resize the source image for the encoder and for the VAE, exactly as each release's published code does."""

import torch
from PIL import Image
from torch import Tensor

from ..imaging.sizing import Size, vision_size
from ..imaging.tensors import to_tensor
from ..releases import Release

_ANY_TOKEN_COUNT = (4, 16384)


def prepare(picture: Image.Image, size: Size, release: Release) -> tuple[Tensor, Tensor]:
    """Return the encoder's input and the VAE's input for an image, at the working size `size`."""
    working = picture.resize(size, Image.Resampling.LANCZOS)
    if release.reference_resize == "lanczos":
        return for_encoder(working, release), to_tensor(working)
    channels_first = to_tensor(picture).movedim(-1, 0)[None]
    resized = torch.nn.functional.interpolate(channels_first, size[::-1], mode="bilinear", antialias=True)
    return for_encoder(working, release), resized[0].movedim(0, -1)


def for_encoder(working: Image.Image, release: Release) -> Tensor:
    return in_vision_cells(working, release.vision_tokens, release.vision_rounds_first)


def in_vision_cells(picture: Image.Image, tokens: tuple[float, float], rounds_first: bool) -> Tensor:
    for limits in (_ANY_TOKEN_COUNT, tokens) if rounds_first else (tokens,):
        picture = picture.resize(vision_size(picture.size, limits), Image.Resampling.BICUBIC)
    return to_tensor(picture)
