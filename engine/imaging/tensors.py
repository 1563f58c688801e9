"""Converts between Pillow images and ComfyUI's tensors (height, width, channels, as floats from 0 to 1)."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..common.recent import contents_of
from .arrays import Array, as_picture, converted
from .deferred import Deferred, Frame, frames_of, key_of
from .transparency import flattened


def has_alpha(image: Tensor) -> bool:
    return image.shape[-1] in (2, 4)


def frames_in(images: Tensor) -> Sequence[Frame]:
    """Each gives an image's RGB or RGBA values, in the fewest bits that it is known to need. Do not change them."""
    return frames_of(images) or [partial(to_array, image) for image in images]


def pixels_of(images: Tensor) -> list[Array]:
    return [frame() for frame in frames_in(images)]


def kept_pixels_of(images: Tensor) -> list[Array]:
    """As `pixels_of`, for reading later. By then, another node may have changed an ordinary tensor in place."""
    frames = frames_of(images)
    return [frame() for frame in frames] if frames else [to_array(image).copy() for image in images]


def as_images(pixels: Array) -> Tensor:
    """Returns a batch of one."""
    return Deferred([lambda: pixels], pixels.shape)


def key_for(images: Tensor) -> Hashable:
    return key_of(images) or contents_of(images)


def pictures_of(images: Tensor) -> list[Image.Image]:
    """Returns what a viewer would show, with any transparency on a plain background."""
    return [as_picture(flattened(pixels)) for pixels in pixels_of(images)]


def to_array(image: Tensor) -> Array:
    """Returns RGB or RGBA values."""
    image = image.detach().to("cpu", torch.float32)
    return (image if image.shape[-1] >= 3 else image[..., [0, 0, 0, 1][: 2 + image.shape[-1]]]).numpy()


def from_array(pixels: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(converted(pixels, np.float32)))


def to_picture(image: Tensor) -> Image.Image:
    """As `pictures_of`, for one image without a batch."""
    return as_picture(flattened(to_array(image)))


def to_tensor(picture: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(picture)).float().div_(255)
