"""The speed presets, as a plan of what to do at each step. The plan does not depend on the image.

The settings are RegionE's (arXiv 2510.25590), published for the real v1.1 and v1.2 at 28 steps and size 1024,
and stretched to other step counts. None was tuned on the miniature.
Unlike RegionE, `fast` also drops guidance on the last steps.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .schedule import shifted

_STEPS, _TOKENS = 28, 4096
_WARM_UP, _REFRESH, _FINISH = 6, 15, 2
_MOST_DECAY = 0.02


@dataclass(frozen=True)
class Step:
    work: Literal["full", "region", "reuse"]
    """Compute the whole image, compute only the edited region, or reuse the last step's velocity."""
    decay: float = 1.0
    """What the last velocity is multiplied by when it is reused."""
    guided: bool = True


def plan_steps(speed: str, steps: int, decay: tuple[float, ...], masked: bool, denoise: float) -> list[Step]:
    """`decay` is the release's `velocity_decay`.

    With a mask, the region is known from the first step and nothing outside it is kept, so fewer steps are full.
    """
    scale = steps / _STEPS
    warm_up, finish = max(2, round(_WARM_UP * scale)), steps - max(1, round(_FINISH * scale))
    refresh = round(_REFRESH * scale)
    always_full = {0, warm_up - 1, refresh} if masked else {*range(warm_up), refresh, *range(finish, steps)}
    ratios = _ratios(steps, decay, denoise)
    plan: list[Step] = []
    for index in range(steps):
        reused = ratios[index] * (plan[-1].decay if plan else 1)
        may_reuse = warm_up < index < finish and index != refresh and ratios[index] < 1 and 1 - reused <= _MOST_DECAY
        if may_reuse and (speed == "fast" or plan[-1].work != "reuse"):
            plan.append(Step("reuse", reused))
        else:
            partial = index not in always_full and (masked or speed == "fast")
            plan.append(Step("region" if partial else "full", guided=speed != "fast" or index < max(finish, warm_up)))
    return plan


def _ratios(steps: int, decay: tuple[float, ...], denoise: float) -> list[float]:
    """The expected size of each step's velocity relative to the step before."""
    published = shifted(np.linspace(1, 0, _STEPS + 1)[:-1], _TOKENS)
    total = np.concatenate([[0], np.cumsum(np.log(np.array(decay) * (1 + np.diff(published))))])
    places = _STEPS * (1 - denoise + denoise * np.arange(steps) / steps)
    return [1.0, *np.exp(np.diff(np.interp(places, np.arange(_STEPS), total))).tolist()]
