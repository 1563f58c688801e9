"""The exact edits that the miniature learns to imitate. Images have channels last and values from 0 to 1."""

from collections.abc import Callable

import torch
from torch import Tensor


def _luma(image: Tensor) -> Tensor:
    return image @ image.new_tensor([[0.299], [0.587], [0.114]])


def _tint(image: Tensor, red: float, green: float, blue: float) -> Tensor:
    return (image * image.new_tensor([red, green, blue])).clamp(0, 1)


def _swap_where_dominant(image: Tensor, old: int, new: int) -> Tensor:
    """Swaps two channels wherever channel `old` is clearly the largest. Other pixels are unchanged."""
    others = [channel for channel in range(3) if channel != old]
    lead = image[..., old] - image[..., others].amax(-1)
    # Red is also the largest channel in skin and wood, so it needs a wider margin to count.
    start, width = (0.14, 0.36) if old == 0 else (0.02, 0.2)
    ramp = ((lead - start) / width).clamp(0, 1)
    order = [0, 1, 2]
    order[old], order[new] = new, old
    return torch.lerp(image, image[..., order], ramp[..., None])


EDITS: dict[str, Callable[[Tensor], Tensor]] = {
    "grey": lambda image: _luma(image).expand_as(image),
    "invert": lambda image: 1 - image,
    "sepia": lambda image: _tint(_luma(image), 1.2, 1.0, 0.72),
    "brighter": lambda image: _tint(image + 0.05, 1.3, 1.3, 1.3),
    "darker": lambda image: 0.55 * image,
    "night": lambda image: _tint(0.4 * image + 0.6 * _luma(image), 0.22, 0.3, 0.55),
    "warmer": lambda image: _tint(image + 0.03, 1.15, 1.0, 0.7),
    "cooler": lambda image: _tint(image + 0.03, 0.7, 0.95, 1.2),
    "fog": lambda image: 0.5 * image + 0.42,
    "red_to_blue": lambda image: _swap_where_dominant(image, 0, 2),
    "green_to_red": lambda image: _swap_where_dominant(image, 1, 0),
    "blue_to_green": lambda image: _swap_where_dominant(image, 2, 1),
    "none": lambda image: image,
}
