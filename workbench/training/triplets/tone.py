"""Makes triplets by applying an effect from `tone_effects` to an image. No model is needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ....engine.imaging.arrays import from_levels
from ...runs.rows import Row
from ...runs.work import Check, Outcome, PlainWorker, Task
from .making import Made, limited, outcome_of, picture_rows, random_for, variant_of
from .tone_effects import EFFECTS


@dataclass(frozen=True)
class ToneMaker(PlainWorker):
    folder: Path
    effects: tuple[str, ...]
    per_picture: int
    seed: int

    @property
    def settings(self) -> dict[str, Any]:
        return {"seed": self.seed}

    def tasks(self) -> Iterator[Task]:
        for _, row in picture_rows(self.folder):
            for effect in random_for(row.id, self.seed).permutation(sorted(set(self.effects)))[: self.per_picture]:
                yield variant_of(row, effect, effect=str(effect))

    def work(self, job: Row, check: Check) -> Outcome:
        effect, clean = EFFECTS[job.fields["effect"]], limited(job.photo().seen())
        values = effect.apply(np.asarray(clean, dtype=np.float32) / 255, random_for(job.id, self.seed))
        changed = Image.fromarray(from_levels(255 * values, np.uint8))
        source, target = (changed, clean) if effect.is_undone else (clean, changed)
        return outcome_of(job, [Made(source, target, "tone_transfer", effect.instruction, effect.instruction_cn)])
