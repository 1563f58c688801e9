"""Counts a run's calls to API judges, over all its nodes and list items, and asks before there are too many."""

import math
import threading
from dataclasses import dataclass, field
from functools import lru_cache

from comfy_execution.utils import get_executing_context

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ...engine.scoring.judges.judge import Check, Judge
from . import agreement

_ROUNDED_TO = 100  # so that a retry, or one more image, does not bring the next question


@dataclass
class _Run:
    made: int = 0
    agreed: dict[str, float] = field(default_factory=dict)
    """The limit for each judge that the user was asked about."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    """A judge is called from several threads. They all wait while one of them asks."""


@lru_cache(maxsize=1)
def _run(prompt_id: str) -> _Run:
    return _Run()


@dataclass(frozen=True)
class RunAllowance:
    run: _Run
    judge: str
    ask_after: int

    def expect(self, calls: int, check: Check) -> None:
        with self.run.lock:
            self._make_room(calls, check)

    def spend(self, check: Check) -> None:
        with self.run.lock:
            self._make_room(1, check)
            self.run.made += 1

    def _make_room(self, calls: int, check: Check) -> None:
        needed = self.run.made + calls
        if not calls or needed <= max(self.ask_after, self.run.agreed.get(self.judge, 0)):
            return
        limit = _ROUNDED_TO * math.ceil(needed / _ROUNDED_TO)
        question = {"kind": "calls", "judge": self.judge, "made": self.run.made, "needed": needed, "limit": limit}
        answer = agreement.ask(question, Notice("editor.calls_declined", judge=self.judge), check)
        if answer == "nobody":
            raise Step1XError(Notice("editor.calls_not_agreed", needed=needed, judge=self.judge))
        self.run.agreed[self.judge] = math.inf if answer == "all" else limit


def allowance_for(judge: Judge) -> RunAllowance | None:
    """A judge that runs inside ComfyUI costs nothing, and has no limit."""
    running, ask_after = get_executing_context(), getattr(judge, "ask_after", None)
    if running is None or ask_after is None:
        return None
    return RunAllowance(_run(running.prompt_id), judge.identity.name, ask_after)
