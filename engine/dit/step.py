"""What our samplers tell each pass of the model, under `STEP_KEY` in ComfyUI's transformer options."""

from collections.abc import Sequence
from dataclasses import dataclass

STEP_KEY = "step1x_step"


@dataclass(frozen=True)
class StepInfo:
    index: int
    times: Sequence[float] | None
    """The model's time at each step. None if another node may change the time or the text on its way to the model."""
