"""The noise schedule. For a larger image, it spends more of the steps at high noise."""

import math
from typing import Any

import torch
from torch import Tensor


def sigmas_for(latent: Tensor, steps: int, denoise: float = 1.0) -> Tensor:
    """`steps` steps over the last `denoise` share of the schedule. The result is empty if `denoise` is 0."""
    if denoise <= 0:
        return torch.empty(0)
    return shifted(torch.linspace(denoise, 0, steps + 1, dtype=torch.float64), token_count(latent.shape)).float()


def token_count(shape: Any) -> int:
    return math.ceil(shape[-2] / 2) * math.ceil(shape[-1] / 2)


def shifted(time: Any, tokens: int) -> Any:
    shift = math.exp(0.5 + 0.65 * (tokens - 256) / 3840)
    return shift * time / (1 + (shift - 1) * time)
