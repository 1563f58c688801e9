"""The settings of a training run, and their limits. It does not need ComfyUI."""

from dataclasses import dataclass
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.notices import Notice, listed
from ....engine.releases import MINI, Release

LANGUAGES = ("both", "en", "cn")
DATASET_KEY, WORK_KEY = "step1x_dataset", "step1x_training"
"""The keys in a model-paths file by which `step1x train` tells its server the dataset and the work folder."""
STATE = "state.safetensors"
LIMITS: dict[str, tuple[float, float]] = {
    "steps": (1, 1_000_000),
    "rank": (1, 512),
    "alpha": (0.01, 1024),
    "learning_rate": (1e-7, 0.1),
    "size": (64, 2048),
    "batch_size": (1, 64),
    "save_every": (1, 1_000_000),
    "sample_every": (0, 1_000_000),
    "hold_out": (0, 0.5),
    "checkpoints_gb": (0, 10_000),
}


@dataclass(frozen=True)
class TrainSettings:
    steps: int = 2000
    rank: int = 64
    alpha: float = 32.0
    learning_rate: float = 1e-4
    size: int = 1024
    batch_size: int = 1
    seed: int = 0
    language: str = "both"
    save_every: int = 100
    sample_every: int = 500
    preamble: str = ""
    hold_out: float = 0.1
    checkpoints_gb: float = 4.0

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise Step1XError(Notice("training.out_of_range", name=name, value=value, low=low, high=high))
        if self.language not in LANGUAGES:
            raise Step1XError(Notice("training.no_such_language", language=self.language, choices=listed(LANGUAGES)))

    @classmethod
    def for_release(cls, release: Release) -> "TrainSettings":
        changed: dict[str, Any] = dict(release.training)
        return cls(**changed)


MINI_SETTINGS = TrainSettings.for_release(MINI)
