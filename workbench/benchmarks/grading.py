"""Score an editor's results on a benchmark."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash, weights_glance
from ...engine.imaging.files import encoded
from ...engine.imaging.photos.reading import read_photo
from ..runs.billing import run_judged
from ..runs.folder import Run, inside
from ..runs.names import is_plain
from ..runs.rows import Row, contents_of
from ..runs.runner import Tally
from ..runs.work import MODEL_FILES, Check, Outcome, PlainWorker, RowError, Task, as_rows_fault
from .benchmark import Benchmark, Tools
from .results import EditorResults
from .scores import RESULT, SCORES, Scored, exported_by, load_scored

PREVIEW = (320, 320)


def preview_name(identity: str) -> str:
    return f"sources/{short_hash(identity)}.jpg"


def small(picture: Image.Image) -> Image.Image:
    return ImageOps.contain(picture, PREVIEW) if max(picture.size) > max(PREVIEW) else picture


@dataclass(frozen=True)
class ScoreWorker(PlainWorker):
    results: EditorResults
    tools: Tools

    def work(self, job: Row, check: Check) -> Outcome:
        benchmark, file = self.results.benchmark, self.results.current(job)
        with as_rows_fault():
            result = read_photo(file, contents := contents_of(file)).seen()
        values, name = benchmark.score(job, result, self.tools, check), preview_name(job.id)
        values[RESULT] = {"file": file.relative_to(self.results.root).as_posix(), "hash": short_hash(contents)}
        # A small copy of the source is saved, so that a report can be made without the dataset.
        return Outcome(values, {name: encoded(small(benchmark.source(job)), name)})


def score_stamp(benchmark: Benchmark, row: Row, result: bytes) -> str:
    return short_hash(benchmark.stamp(row, tuple(row.pictures)), repr(sorted(row.fields.items())), result)


def _setup(tools: Tools) -> dict[str, Any]:
    judging = tools.scorer or tools.questioner
    setup = judging.setup if judging else {}
    for name, model in (("clip", tools.clip), ("dino", tools.dino)):
        if model:
            setup[name] = model.name
            if isinstance(model.source, Path):
                setup[f"{name}_weights"] = weights_glance(model.source)
    return setup


def score_results(
    results: EditorResults,
    dataset: Callable[[], Iterator[Row]],
    rows: Callable[[], Iterator[Row]],
    tools: Tools,
    output: Path,
    label: str | None = None,
    skip_failed: bool = False,
    masks: bool = False,
) -> tuple[Run, Tally]:
    """Set `masks` if another tool made the results with masks. This pack's own runs have that in their settings."""
    benchmark = results.benchmark
    label = label or benchmark.label_for(tools)
    if not is_plain(label):
        raise Step1XError(f"The label {label!r} cannot be a folder's name. Choose a plainer one.")
    run = Run(inside(output, f"{SCORES}/{results.editor}/{label}"))
    _hold_settings(run, results, tools)
    gone = {record.id for record in run.journal} - {row.id for row in dataset()}
    count = len(run.journal) + sum(run.journal.get(row.id) is None for row in rows())
    made_by = (
        results.run.settings if results.run else {"masks": masks or run.manifest.get("run", {}).get("masks", False)}
    )
    planned = max(count, run.manifest.get("rows", 0))
    run.note(results=_relative(results.root, run.folder), run=made_by, rows=planned, gone=sorted(gone))

    def task(row: Row) -> Task:
        try:
            result = contents_of(results.current(row))
            stamp = score_stamp(benchmark, row, result)
        except RowError:
            stamp = ""  # the worker meets the same error, and records it
        return Task(row.id, stamp, row.fields, lambda: row)

    def calls(fields: dict[str, Any]) -> int:
        needs = benchmark.needs(Row("", fields, {})) | benchmark.may_use
        if tools.scorer and "scorer" in needs:
            return 2 * tools.scorer.passes
        return 1 + (tools.questioner.template is not None) if tools.questioner and "questioner" in needs else 0

    judging = tools.scorer or tools.questioner
    judge = judging.examiner.judge if judging else None
    return run, run_judged(run, lambda: map(task, rows()), ScoreWorker(results, tools), judge, calls, skip_failed)


def _hold_settings(run: Run, results: EditorResults, tools: Tools) -> None:
    benchmark = results.benchmark
    done = (Row(record.id, record.fields, {}) for record in run.journal if record.error is None)
    if not ({need for row in done for need in benchmark.needs(row)} | benchmark.may_use) & {"scorer", "questioner"}:
        # No finished row has used a judge, so the judge and the rubric may still change.
        run.manifest["settings"] = {k: v for k, v in run.settings.items() if k not in ("judge", "rubric")}
    settings: dict[str, Any] = {
        "benchmark": benchmark.name,
        "tools": sorted(name for name in benchmark.may_use if getattr(tools, name)),
    }
    if results.run:  # which may gain its files' hashes when it is resumed, without any result changing
        settings["run"] = {name: value for name, value in results.run.settings.items() if name != MODEL_FILES}
    run.hold_to(settings | _setup(tools), "keep both scorings with another --label")


def _relative(target: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:  # Windows has no relative path to another drive
        return str(target.resolve())


def export(run: Run, output: Path, files_for: Callable[[Scored], dict[str, bytes]]) -> list[Path]:
    """Writes the benchmark's official score files. Files from another tool are not overwritten, and are returned."""
    files, ours = files_for(load_scored(run)), exported_by(run, output)
    theirs = [name for name in files if inside(output, name).exists() and inside(output, name) not in ours]
    written = {name: data for name, data in files.items() if name not in theirs}
    # The old and the new hashes are both recorded before anything is written. If the command is killed part-way,
    # the next one still recognises every file as this pack's.
    notes = {name: {short_hash(data)} for name, data in written.items()}
    for file in ours:
        notes.setdefault(file.relative_to(output).as_posix(), set()).add(short_hash(file.read_bytes()))
    run.note(exported={name: sorted(hashes) for name, hashes in sorted(notes.items())})
    for file in ours - {inside(output, name) for name in written}:
        file.unlink()  # none of its rows has a score any longer
    for name, data in written.items():
        atomic.write_bytes(inside(output, name), data)
    return [inside(output, name) for name in theirs]
