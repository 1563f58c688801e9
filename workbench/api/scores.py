"""What `score` returns."""

from dataclasses import dataclass, field
from typing import Any

from ...engine.imaging.restoring.faults import Fault
from ...engine.scoring.viescore.score import Score


@dataclass(frozen=True)
class ScoreResult:
    overall: float
    sc: float
    """Semantic consistency, from 0 to 10: whether the instruction was followed and the rest left alone."""
    pq: float
    """Perceptual quality, from 0 to 10."""
    reasons: dict[str, str]
    warnings: tuple[str, ...]
    fault: Fault | None
    details: Score = field(repr=False)

    def as_json(self) -> dict[str, Any]:
        """Returns what `step1x score --json` prints."""
        return self.details.as_json() | {"fault": self.fault}
