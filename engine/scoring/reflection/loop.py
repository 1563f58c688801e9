"""Edit, judge, and then accept, refine or retry, as v1.2 does."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice, warn
from ...common.options import MAX_SEED
from ...common.text_files import check_text
from ...common.version import VERSION
from ...imaging.restoring.faults import Fault, fault_of
from ..judges.judge import NoAnswerError
from ..viescore.ranking import check_any_sound
from ..viescore.score import Failure, Score
from .critic import Critic
from .replies import Comparison, Decision

FORMAT_VERSION = 1
Edit = Callable[[int | None, str, int], Image.Image]
"""Makes one edit, given the round whose result to edit (None for the source), an instruction and a seed."""


@dataclass
class Round:
    index: int
    starts_from: int | None
    instruction: str
    seed: int
    fault: Fault | None = None
    comparison: Comparison | None = None
    decision: Decision | None = None
    score: Score | None = None
    failures: list[Failure] = field(default_factory=list)
    is_stopped: bool = False
    """Whether the judge failed in this round, which ended the loop."""

    @property
    def action(self) -> str:
        return self.decision.action if self.decision else "stopped" if self.is_stopped else "none"

    @property
    def merit(self) -> tuple[bool, float, bool, int]:
        overall = self.score.overall if self.score else None
        return self.fault is None, -1 if overall is None else overall, self.action == "accept", self.index

    def as_json(self) -> dict[str, Any]:
        judged = {"score": self.score and self.score.as_json(), "failures": [each.as_json() for each in self.failures]}
        return asdict(replace(self, score=None, failures=[])) | judged | {"action": self.action}


@dataclass
class Trace:
    instruction: str
    setup: dict[str, Any]
    rewritten: str | None = None
    description: str | None = None
    rounds: list[Round] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    @property
    def best(self) -> Round:
        return max(self.rounds, key=lambda each: each.merit)

    @property
    def has_winner(self) -> bool:
        """Whether the judge scored or accepted the best round. If not, that is only the latest sound one."""
        return bool(self.rounds and ((self.best.score and self.best.score.overall) or self.best.action == "accept"))

    def as_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "pack_version": VERSION,
            **{name: getattr(self, name) for name in ("instruction", "rewritten", "description")},
            "warnings": list(map(str, self.warnings)),
            "best": self.best.index,
            "rounds": [each.as_json() for each in self.rounds],
            **self.setup,
        }


def reflect(
    critic: Critic,
    edit: Edit,
    source: Image.Image,
    instruction: str,
    rounds: int = 3,
    think: bool = True,
    before_round: Callable[[Trace], None] = lambda trace: None,
) -> Trace:
    check_text(instruction)
    setup = {"judge": critic.examiner.judge.identity.as_json(), "rubric": {"name": critic.prompts.rubric.name}}
    trace = Trace(instruction, setup)
    try:
        goal = trace.rewritten = critic.think(source, instruction) if think else None
        goal = goal or instruction
        # The description needs no edited image. Asking for it now reveals a broken judge before the slow sampling.
        trace.description = critic.describe(source, goal)
    except NoAnswerError as error:
        raise unusable(error) from None
    starts_from, wording = None, goal
    for index in range(rounds):
        before_round(trace)
        current = Round(index, starts_from, wording, (critic.seed + index) & MAX_SEED)
        try:
            result = edit(starts_from, wording, current.seed)
            trace.rounds.append(current)
            current.fault = fault_of(source, result)
            if current.fault is None:
                _judge(critic, current, source, result, goal, trace.description)
        except Step1XError as error:
            if all(each.fault for each in trace.rounds):
                raise
            current.is_stopped = True
            trace.warnings.append(Notice("scoring.stopped_in_round", round=index + 1, error=error))
            break
        if current.action == "accept":
            break
        refinement = current.decision and current.decision.instruction
        starts_from, wording = (index, refinement) if refinement else (None, goal)
    check_any_sound([each.fault for each in trace.rounds])
    trace.warnings += [
        Notice("scoring.round_unanswered", round=each.index + 1, call=failure.call, failure=failure.words)
        for each in trace.rounds
        for failure in (*each.failures, *(each.score.failures if each.score else ()))
    ]
    warn(*trace.warnings)
    return trace


def unusable(error: NoAnswerError) -> Step1XError:
    return Step1XError(Notice("scoring.unusable_answer", failure=Failure("", error.cause, error.reply).words))


def _judge(critic: Critic, current: Round, source: Image.Image, result: Image.Image, goal: str, hoped: str) -> None:
    current.score = critic.score(source, result, goal)
    try:
        current.comparison = critic.compare(result, goal, hoped)
        current.decision = critic.decide(source, result, goal, current.comparison)
    except NoAnswerError as error:
        current.failures.append(Failure("decide" if current.comparison else "compare", error.cause, error.reply))
