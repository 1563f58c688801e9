"""Score an editor's results on a benchmark."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from .. import atomic
from ..errors import Step1XError
from ..imaging.files import encoded, read_photo
from ..runs.folder import Run, inside
from ..runs.names import is_plain, short_hash
from ..runs.pools import in_threads
from ..runs.runner import Tally, run_rows
from ..runs.work import Check, Outcome, PlainWorker, RowError, Task
from .benchmark import SCORES, Tools
from .editing import stamp_of
from .results import Results, Scored, load_scored
from .rows import Row, contents_of

PREVIEW = (320, 320)
NO_RESULT = "There is no result for this row."


def preview_name(identity: str) -> str:
    return f"sources/{short_hash(identity)}.jpg"


def small(picture: Image.Image) -> Image.Image:
    return ImageOps.contain(picture, PREVIEW) if max(picture.size) > max(PREVIEW) else picture


@dataclass(frozen=True)
class ScoreWorker(PlainWorker):
    results: Results
    tools: Tools

    def work(self, job: Row, check: Check) -> Outcome:
        benchmark, file = self.results.benchmark, self.results.find(job.fields)
        if file is None:
            edit = self.results.run and self.results.run.journal.get(job.id)
            raise RowError(f"The edit failed. {edit.error}" if edit and edit.error else NO_RESULT)
        try:
            result = read_photo(file).rgb
        except Step1XError as error:
            raise RowError(str(error)) from None
        values, name = benchmark.score(job, result, self.tools, check), preview_name(job.id)
        # So that a report needs no dataset.
        return Outcome(values, {name: encoded(small(benchmark.source(job)), name)})


def _setup(tools: Tools) -> dict[str, Any]:
    judging = tools.scorer or tools.questioner
    models = {name: model.name for name, model in (("clip", tools.clip), ("dino", tools.dino)) if model}
    return (judging.setup if judging else {}) | models


def score_results(
    results: Results,
    rows: Callable[[], Iterator[Row]],
    tools: Tools,
    output: Path,
    label: str | None = None,
    skip_failed: bool = False,
    masks: bool = False,
) -> tuple[Run, Tally]:
    """`masks` says that another tool's editor was given them. Our own runs know."""
    benchmark = results.benchmark
    label = label or benchmark.label_for(tools)
    if not is_plain(label):
        raise Step1XError(f"The label {label!r} cannot be a folder's name. Choose a plainer one.")
    run = Run(inside(output, f"{SCORES}/{results.editor}/{label}"))
    optional = {"tools": sorted(name for name in benchmark.may_use if getattr(tools, name))}
    run.hold_to({"benchmark": benchmark.name} | _setup(tools) | optional, "keep both scorings with another --label")
    count = len(run.journal) + sum(run.journal.get(row.id) is None for row in rows())
    made_by = (
        results.run.settings if results.run else {"masks": masks or run.manifest.get("run", {}).get("masks", False)}
    )
    run.note(results=_relative(results.root, run.folder), run=made_by, rows=max(count, run.manifest.get("rows", 0)))

    def task(row: Row) -> Task:
        file = results.find(row.fields)
        try:
            stamp = stamp_of(row, repr(sorted(row.fields.items())), contents_of(file) if file else b"")
        except RowError:
            stamp = ""  # the worker says why
        return Task(row.id, stamp, row.fields, partial(_same, row))

    judging = tools.scorer or tools.questioner
    pool = in_threads(judging.examiner.judge.concurrency if judging else 1)
    return run, run_rows(run, lambda: map(task, rows()), ScoreWorker(results, tools), pool, skip_failed)


def _same(row: Row) -> Row:
    return row


def _relative(target: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:  # another drive
        return str(target.resolve())


def export(run: Run, output: Path, files_for: Callable[[Scored], dict[str, bytes]]) -> list[Path]:
    """Write the benchmark's official score files. Returns any that another tool wrote, which are left as they are."""
    files, before = files_for(load_scored(run)), run.manifest.get("exported", [])
    theirs = [name for name in files if name not in before and inside(output, name).exists()]
    run.note(exported=sorted({*before, *files} - {*theirs}))
    for name in files.keys() - theirs:
        atomic.write_bytes(inside(output, name), files[name])
    return [inside(output, name) for name in theirs]
