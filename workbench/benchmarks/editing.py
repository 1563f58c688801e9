"""Run an editor over a benchmark's rows."""

import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.common.errors import Step1XError
from ...engine.common.options import DEFAULTS
from ...engine.imaging.files import encoded
from ..api.plan import Plan, recorded
from ..client.graphs import Request
from ..runs.editors import RowEditor
from ..runs.folder import Run, writing_in
from ..runs.names import is_plain, seed_for
from ..runs.rows import Row
from ..runs.runner import Tally, run_rows
from ..runs.work import Check, Outcome, Pool, Task
from .benchmark import Benchmark
from .scores import SCORES
from .selection import RowFilter, selected

_SETTINGS_VERSION = 2


@dataclass(frozen=True)
class EditWorker:
    benchmark: Benchmark
    editor: RowEditor
    name: str
    plan: Plan
    masks: bool = False
    _preparing: dict[str, float] = field(default_factory=dict, init=False)
    """The seconds already spent on each row."""

    def start(self) -> dict[str, Any]:
        return self.editor.start()

    def stop(self) -> None:
        self.editor.stop()

    def prepare(self, job: Row) -> None:
        request, began = self._request(job), time.perf_counter()
        self.editor.prepare(request)
        self._preparing[job.id] = time.perf_counter() - began

    def work(self, job: Row, check: Check) -> Outcome:
        request, pictures = self._request(job), self.benchmark.beside_result(self.name, job)
        began = time.perf_counter() - self._preparing.pop(job.id, 0)
        pictures[self.benchmark.result_path(self.name, job.fields)], warnings = self.editor.edit(request)
        seconds = round(time.perf_counter() - began, 3)
        files = {path: encoded(picture, path) for path, picture in pictures.items()}
        return Outcome({"seed": request.options.seed, "warnings": warnings, "seconds": seconds}, files)

    def _request(self, row: Row) -> Request:
        source = self.benchmark.source(row)
        mask = self.benchmark.mask(row, source) if self.masks else None
        options = replace(self.plan.options, seed=seed_for(row.seed_key or row.id, self.plan.options.seed))
        return replace(self.plan, options=options).request(np.asarray(source), row.instruction, mask)


def selections_of(run: Run) -> list[RowFilter]:
    return [
        RowFilter(**each | {"categories": tuple(each["categories"])}) for each in run.manifest.get("selections", [])
    ]


def run_benchmark(
    root: Path,
    worker: EditWorker,
    settings: dict[str, Any],
    data: Path | None,
    selection: RowFilter,
    pool: Pool,
    skip_failed: bool = False,
) -> Tally:
    """`settings` describe the editor. A resumed run may add rows, because each row's result is independent."""
    benchmark, name = worker.benchmark, worker.name
    if not is_plain(name) or name.lower() == SCORES:
        raise Step1XError(
            f"The name {name!r} cannot be used for a folder of results. Choose a plainer one with --name."
        )
    with writing_in(root):
        run = Run(root)
        theirs = {editor.casefold() for editor in benchmark.editors(root)}
        if name != run.settings.get("name") and name.casefold() in theirs:
            raise Step1XError(f"{root} has results called {name} from another tool. Use another folder or --name.")
        ours = {"benchmark": benchmark.name, "name": name, "seed": worker.plan.options.seed, "masks": worker.masks}
        _hold_to(run, ours | settings)
        data = data or data_of(run)
        place = benchmark.locate(data)
        rows = selected(lambda: benchmark.rows(place), [selection])
        selections = dict.fromkeys([*selections_of(run), selection])
        run.note(data=data and str(data.absolute()), selections=[asdict(each) for each in selections])
        return run_rows(
            run,
            lambda: (Task(row.id, benchmark.stamp(row), row.fields, row.fetched) for row in rows()),
            worker,
            pool,
            skip_failed,
        )


def settings_of(plan: Plan) -> dict[str, Any]:
    """A run's "editor" settings. The seed stands beside them, because another editor's workflow has one too."""
    return {"version": _SETTINGS_VERSION} | {name: value for name, value in plan.recorded().items() if name != "seed"}


def _hold_to(run: Run, settings: dict[str, Any]) -> None:
    """Settings that mean the same stay in their stored form, because each scoring of the run has a copy of them."""
    if (stored := run.settings.get("editor")) and "workflow" not in stored:
        if _as_of_today(stored) == settings["editor"]:
            settings = settings | {"editor": stored}
        else:  # so that the error names only what really differs
            run.settings["editor"] = _as_of_today(stored)
    run.hold_to(settings)


def _as_of_today(stored: dict[str, Any]) -> dict[str, Any]:
    """An option that came after the run was begun had its default. Version 1 had no number, and nested some options."""
    flat = (
        stored
        | stored.get("choosing", {})
        | {f"mask_{name}": value for name, value in stored.get("masking", {}).items()}
    )
    known = recorded(DEFAULTS) | flat | {"version": _SETTINGS_VERSION}
    return {
        name: value for name, value in known.items() if name not in ("seed", "masking", "choosing", "encoder_thinks")
    }


def data_of(run: Run) -> Path | None:
    return Path(run.manifest["data"]) if run.manifest.get("data") else None
