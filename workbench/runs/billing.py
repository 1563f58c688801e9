"""Says how many calls a run will make to a judge's service, and afterwards what they used."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from ...engine.common.notices import note
from ...engine.scoring.judges.examiner import ATTEMPTS
from ...engine.scoring.judges.judge import Judge
from ...engine.scoring.judges.usage import Meter, Usage
from .folder import Run

Fields = dict[str, Any]


@contextmanager
def billed(
    run: Run, judge: Judge | None, calls: Callable[[Fields], int]
) -> Iterator[Callable[[list[Fields]], None] | None]:
    """Yields the `announce` for `run_rows`. A judge that runs on this machine has no meter, and nothing is said."""
    meter: Meter | None = getattr(judge, "meter", None)
    if judge is None or meter is None:
        yield None
        return

    def announce(rows: list[Fields]) -> None:
        note(
            f"{len(rows):,} rows take {sum(map(calls, rows)):,} calls to the judge {judge.identity.name!r}. Cached "
            f"replies are not asked for again, and a call with an unusable reply is made up to {ATTEMPTS} times. "
            "Press Ctrl-C to stop; finished rows are kept."
        )

    try:
        yield announce
    finally:
        if (usage := meter.take()).calls:
            note(f"Made {usage}")
            run.note(usage=asdict(Usage(**run.manifest.get("usage", {})) + usage))
