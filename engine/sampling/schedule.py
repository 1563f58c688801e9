"""The noise schedule. For a larger image, it spends more of the steps at high noise."""

import math
from typing import Any

import torch
from torch import Tensor

from ..dit.token_layout import token_count


def sigmas_for(latent: Tensor, steps: int, denoise: float) -> Tensor:
    """`steps` steps over the last `denoise` share of the schedule. The result is empty if `denoise` is 0."""
    if denoise <= 0:
        return torch.empty(0)
    return shifted(torch.linspace(denoise, 0, steps + 1, dtype=torch.float64), token_count(latent.shape)).float()


def shifted(time: Any, tokens: int) -> Any:
    shift = math.exp(0.5 + 0.65 * (tokens - 256) / 3840)
    return shift * time / (1 + (shift - 1) * time)
