"""An edit's score, with the replies and settings that produced it."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from ...common.notices import Notice, Words, sentences
from ..judges.replies import Rating

FORMAT_VERSION = 1
SUB_SCORES = {"sc": ("instruction", "preservation"), "pq": ("naturalness", "cleanness")}


@dataclass(frozen=True)
class Pass:
    sc: Rating
    pq: Rating

    @property
    def overall(self) -> float:
        return math.sqrt(self.sc.score * self.pq.score)


@dataclass(frozen=True)
class Failure:
    call: str
    cause: Words
    reply: str

    def __str__(self) -> str:
        return str(self.words)

    @property
    def words(self) -> Words:
        shown = " ".join(self.reply.split())
        quoted = repr(shown[:300]) + "…" * (len(shown) > 300)
        return sentences(self.cause, Notice("replies.quoted", reply=quoted) if shown else None)

    def as_json(self) -> dict[str, str]:
        return {"call": self.call, "cause": str(self.cause), "reply": self.reply}


@dataclass(frozen=True)
class Score:
    """Each number is the mean over the passes that were answered in full, and None if there is no such pass."""

    passes: tuple[Pass, ...]
    failures: tuple[Failure, ...] = ()
    setup: dict[str, Any] = field(default_factory=dict)
    """The judge, the rubric and the settings."""

    @property
    def sc(self) -> float | None:
        return mean_of(each.sc.score for each in self.passes)

    @property
    def pq(self) -> float | None:
        return mean_of(each.pq.score for each in self.passes)

    @property
    def overall(self) -> float | None:
        return mean_of(each.overall for each in self.passes)

    @property
    def sub_scores(self) -> dict[str, float | None]:
        """A reply with one number instead of two counts towards neither of its sub-scores."""
        return {
            name: mean_of(scores[index] for each in self.passes if len(scores := getattr(each, call).scores) == 2)
            for call, names in SUB_SCORES.items()
            for index, name in enumerate(names)
        }

    @property
    def reasons(self) -> dict[str, str]:
        return {call: getattr(self.passes[0], call).reason for call in SUB_SCORES} if self.passes else {}

    def as_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "sc": self.sc,
            "pq": self.pq,
            "overall": self.overall,
            "sub_scores": self.sub_scores,
            "reasons": self.reasons,
            "passes": [asdict(each) for each in self.passes],
            "failures": [failure.as_json() for failure in self.failures],
            **self.setup,
        }


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
