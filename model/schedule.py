"""The noise schedule, which shifts with the number of target tokens."""

import math

import torch
from torch import Tensor


def sigmas_for(latent: Tensor, steps: int, denoise: float = 1.0) -> Tensor:
    """`steps` steps over the last `denoise` share of the schedule. Empty when there is nothing to do."""
    if denoise <= 0:
        return torch.empty(0)
    tokens = math.ceil(latent.shape[-2] / 2) * math.ceil(latent.shape[-1] / 2)
    shift = math.exp(0.5 + 0.65 * (tokens - 256) / 3840)
    time = torch.linspace(denoise, 0, steps + 1, dtype=torch.float64)
    return (shift * time / (1 + (shift - 1) * time)).float()
