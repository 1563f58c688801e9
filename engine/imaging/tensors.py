"""Between Pillow pictures and ComfyUI's layout: height, width, channels, as floats from 0 to 1."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def rgb_of(image: Tensor) -> Tensor:
    """A grey channel is repeated, and alpha is left out."""
    return image[..., :3] if image.shape[-1] >= 3 else image[..., :1].expand(-1, -1, 3)


def to_picture(image: Tensor) -> Image.Image:
    levels = (rgb_of(image).float() * 255).round_().clamp_(0, 255).to("cpu", torch.uint8)
    return Image.fromarray(levels.numpy())


def to_tensor(picture: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(picture)).float().div_(255)
