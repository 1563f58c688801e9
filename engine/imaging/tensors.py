"""Converts between Pillow images and ComfyUI's tensors (height, width, channels, as floats from 0 to 1)."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from .arrays import Array, converted
from .transparency import flattened


def has_alpha(image: Tensor) -> bool:
    return image.shape[-1] in (2, 4)


def to_array(image: Tensor) -> Array:
    """Returns RGB or RGBA values."""
    image = image.detach().to("cpu", torch.float32)
    return (image if image.shape[-1] >= 3 else image[..., [0, 0, 0, 1][: 2 + image.shape[-1]]]).numpy()


def from_array(pixels: Array) -> Tensor:
    return torch.from_numpy(converted(pixels, np.float32))


def seen_by_viewer(image: Tensor) -> Tensor:
    """Returns the RGB image that a viewer would show, with any transparency on a plain background."""
    if has_alpha(image):
        return torch.from_numpy(flattened(to_array(image)))
    return image[..., :3].expand(-1, -1, 3)  # which repeats a grey channel


def to_picture(image: Tensor, keep_alpha: bool = False) -> Image.Image:
    image = torch.from_numpy(to_array(image)) if keep_alpha else seen_by_viewer(image)
    return Image.fromarray((image.float() * 255).round_().clamp_(0, 255).to("cpu", torch.uint8).numpy())


def to_tensor(picture: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(picture)).float().div_(255)
