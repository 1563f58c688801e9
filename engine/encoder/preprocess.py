"""Resize the source image for the encoder and for the VAE, exactly as each release's published code does."""

import torch
from PIL import Image
from torch import Tensor

from ..imaging.sizing import Size, vision_size
from ..imaging.tensors import to_tensor
from ..releases import Release

ANY_TOKEN_COUNT = (4, 16384)


def prepare(picture: Image.Image, size: Size, release: Release) -> tuple[Tensor, Tensor]:
    """Return the encoder's input and the VAE's input for an image, at the working size `size`."""
    working = picture.resize(size, Image.Resampling.LANCZOS)
    if release.reference_resize == "lanczos":
        return for_encoder(working, release), to_tensor(working)
    channels_first = to_tensor(picture).movedim(-1, 0)[None]
    resized = torch.nn.functional.interpolate(channels_first, size[::-1], mode="bilinear", antialias=True)
    return for_encoder(working, release), resized[0].movedim(0, -1)


def for_encoder(working: Image.Image, release: Release) -> Tensor:
    if release.vision_rounds_first:
        working = working.resize(vision_size(working.size, ANY_TOKEN_COUNT), Image.Resampling.BICUBIC)
    return to_tensor(working.resize(vision_size(working.size, release.vision_tokens), Image.Resampling.BICUBIC))
