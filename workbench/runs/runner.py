"""Does the rows that a run has not finished yet. A row's files are saved before its line in the journal is."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ...engine.common import atomic
from ...engine.common.notices import Message, tell
from .folder import Run, inside
from .journal import Record
from .pools import in_turn
from .work import MODEL_FILES, MODELS, Outcome, Pool, RunError, Task, Worker

Tasks = Callable[[], Iterator[Task]]
"""It is called several times, so that the rows are never all in RAM."""
_FAULTS_IN_A_ROW = 5
_SHOWN_FAULTS = 20


@dataclass(frozen=True)
class Tally:
    kept: int
    done: int
    failed: int

    def __str__(self) -> str:
        return f"{self.done:,} rows done, {self.kept:,} kept from before, {self.failed:,} failed."


def run_rows(
    run: Run,
    tasks: Tasks,
    worker: Worker,
    pool: Pool,
    skip_failed: bool = False,
    announce: Callable[[list[dict[str, Any]]], None] | None = None,
) -> Tally:
    """`announce` is given the fields of the rows that are about to be done."""
    states, fields = {}, {}
    for task in tasks():
        states[task.id], fields[task.id] = _state(run, task), task.fields if announce else {}
    counts = Counter(states.values())
    # Failed rows come last, so that rows which always fail cannot keep the others from being done.
    wanted = [state for state in (("new",) if skip_failed else ("new", "failed")) if counts[state]]
    total, done, streak, failed = sum(counts[state] for state in wanted), 0, 0, 0
    if not total:
        if {MODELS, MODEL_FILES} & run.settings.keys():  # only a worker that has started knows whether they differ
            list(in_turn(worker, iter(()), run.hold_to))
        return Tally(counts["done"], 0, counts["failed"])
    if announce:
        announce([fields[identity] for identity, state in states.items() if state in wanted])

    def having(state: str) -> Iterator[Task]:
        return (task for task in tasks() if states.get(task.id) == state)

    outcomes: Any = pool(worker, chain.from_iterable(map(having, wanted)), run.hold_to)
    interval = 0.2 if sys.stderr.isatty() else 30
    with closing(outcomes), tqdm(total=total, unit="row", smoothing=0.05, mininterval=interval) as bar:
        for task, outcome in outcomes:
            before = run.journal.get(task.id)
            _keep(run, task, outcome)
            bar.update()
            done, failed = done + (outcome.error is None), failed + (outcome.error is not None)
            if outcome.error is None:
                streak = 0
                continue
            if failed <= _SHOWN_FAULTS:
                tell([Message("error", f"{task.id}: {outcome.error}")])
            streak += not (outcome.is_rows_fault or (before and before.error == outcome.error))
            if streak == _FAULTS_IN_A_ROW:
                raise RunError(f"{outcome.error} Stopped after {streak} failures in a row; finished rows are kept.")
    return Tally(counts["done"], done, failed + counts["failed"] * skip_failed)


def _state(run: Run, task: Task) -> str:
    record = run.journal.get(task.id)
    if record is None or record.stamp != task.stamp:
        return "new"
    if record.error is not None:
        return "failed"
    return "done" if all(_is_there(inside(run.folder, name)) for name in record.files) else "new"


def _is_there(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0


def _keep(run: Run, task: Task, outcome: Outcome) -> None:
    for name, data in outcome.files.items():
        atomic.write_bytes(inside(run.folder, name), data)
    run.journal.append(Record(task.id, task.stamp, task.fields, outcome.values, list(outcome.files), outcome.error))
