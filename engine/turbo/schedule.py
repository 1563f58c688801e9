"""The size and the steps of turbo's stages.

The step counts were tuned on mini-scenes, on other scenes than the benchmark's, and are untried on the real weights.
The idea of letting a small draft find the edit is SpecEdit's (arXiv 2605.02152).
"""

import math

import torch
from torch import Tensor

from ..sampling.presets import Step
from ..sampling.schedule import shifted

_DRAFT_LEVEL = 512
_OF_STEPS, _FULL_TOKENS = 28, 4096
_DRAFT_STEPS, _GUIDED_STEPS, _REFINING_STEPS = 10, 5, 3
_WHOLE_FRAME_STEPS, _FALLBACK_STEPS = 2, 10
_REFINING_NOISE = 0.6
"""Enough noise to hide that the draft was enlarged, and too little to hide what it shows."""


def draft_level(level: int) -> int:
    return min(_DRAFT_LEVEL, level // 2)


def draft_steps(steps: int) -> list[Step]:
    """Guidance decides what is drawn, which the first steps settle. The later steps do without its second pass."""
    return [Step("full", guided=index < _share(_GUIDED_STEPS, steps)) for index in range(_share(_DRAFT_STEPS, steps))]


def draft_sigmas(count: int, denoise: float) -> Tensor:
    """The schedule of size 1024, which has more of its steps at high noise, where the edit is decided."""
    return shifted(torch.linspace(denoise, 0, count + 1), _FULL_TOKENS)


def fallback_steps(steps: int) -> list[Step]:
    """For an edit that is made again at full size, because its draft showed too little."""
    count = _share(_FALLBACK_STEPS, steps)
    return [Step("full", guided=2 * index < count) for index in range(count)]


def refining_steps(steps: int, is_a_move: bool = False) -> list[Step]:
    """Without guidance, because on a crop it would push the model to carry out the instruction a second time.

    A move is refined in the whole frame, where a step costs four times as much, so it gets fewer.
    """
    return [Step("full", guided=False)] * _share(_WHOLE_FRAME_STEPS if is_a_move else _REFINING_STEPS, steps)


def refining_sigmas(count: int, denoise: float) -> Tensor:
    return torch.linspace(min(_REFINING_NOISE, denoise), 0, count + 1)


def _share(part: int, steps: int) -> int:
    """More steps than usual give each stage more. Fewer do not give it less, until it would have more than exact."""
    return min(steps, max(part, math.ceil(part * steps / _OF_STEPS)))
