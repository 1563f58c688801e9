"""Order several results of one edit, best first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice, sentences
from ...imaging.restoring.faults import MESSAGES, Fault, fault_of
from ..judges.judge import Check, never_cancel
from .score import Score
from .scorer import Scorer


@dataclass(frozen=True)
class Candidate:
    index: int
    fault: Fault | None
    score: Score | None
    """None for an unchanged, blank or noise image, which is not sent to the judge."""

    @property
    def merit(self) -> tuple[bool, float, float]:
        """The sort key: real edits beat failed ones, and scored beat unscored.

        VIEScore takes minimums, which leaves many ties, so the sum of the sub-scores breaks them.
        """
        overall = self.score.overall if self.score else None
        parts = self.score.sub_scores.values() if self.score else ()
        return self.fault is None, -1 if overall is None else overall, sum(filter(None, parts))

    def as_json(self) -> dict[str, Any]:
        return {"index": self.index, "fault": self.fault, "score": self.score and self.score.as_json()}


def rank(
    scorer: Scorer,
    source: Image.Image,
    results: Sequence[Image.Image],
    instruction: str,
    check: Check = never_cancel,
    progress: Callable[[], None] = lambda: None,
) -> list[Candidate]:
    faults = []
    for result in results:
        check()
        faults.append(fault_of(source, result))
    check_any_sound(faults)
    pairs = [(source, result) for result, fault in zip(results, faults, strict=True) if fault is None]
    scores = iter(scorer.score_all(pairs, instruction, check, progress))
    candidates = [Candidate(index, fault, None if fault else next(scores)) for index, fault in enumerate(faults)]
    return sorted(candidates, key=lambda candidate: candidate.merit, reverse=True)


def check_any_sound(faults: Sequence[Fault | None]) -> None:
    if all(faults):
        causes = (MESSAGES[fault] for fault in dict.fromkeys(faults) if fault)
        failed = Notice("scoring.all_failed", count=len(faults)) if len(faults) > 1 else Notice("scoring.one_failed")
        raise Step1XError(sentences(failed, *causes))
