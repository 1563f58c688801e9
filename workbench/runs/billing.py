"""Does a run's rows with a judge. It says how many calls they will make, and afterwards what those used."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ...engine.common.notices import note
from ...engine.scoring.judges.examiner import ATTEMPTS
from ...engine.scoring.judges.judge import Judge
from ...engine.scoring.judges.usage import Meter, Usage
from .folder import Run
from .pools import in_threads
from .runner import Tally, Tasks, run_rows
from .work import Worker

Fields = dict[str, Any]


def run_judged(
    run: Run, tasks: Tasks, worker: Worker, judge: Judge | None, calls: Callable[[Fields], int], skip_failed: bool
) -> Tally:
    """`calls` says how many calls a row takes. A judge that runs on this machine has no meter, and nothing is said."""
    pool = in_threads(judge.concurrency if judge else 1)
    meter: Meter | None = getattr(judge, "meter", None)
    if judge is None or meter is None:
        return run_rows(run, tasks, worker, pool, skip_failed)

    def announce(rows: list[Fields]) -> None:
        note(
            f"{len(rows):,} rows take {sum(map(calls, rows)):,} calls to the judge {judge.identity.name!r}. Cached "
            f"replies are not asked for again, and a call with an unusable reply is made up to {ATTEMPTS} times. "
            "Press Ctrl-C to stop; finished rows are kept."
        )

    try:
        return run_rows(run, tasks, worker, pool, skip_failed, announce)
    finally:
        if (usage := meter.take()).calls:
            note(f"Made {usage}")
            run.note(usage=asdict(Usage(**run.manifest.get("usage", {})) + usage))
