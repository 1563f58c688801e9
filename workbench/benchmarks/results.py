"""Find editors' results, and their scores, in a folder that this pack or another tool wrote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import Step1XError
from ..hashes import short_hash
from ..runs.folder import MANIFEST, Run, inside
from ..runs.journal import Record
from ..runs.names import is_plain
from ..runs.rows import Row
from ..runs.work import RowError
from .benchmark import DEFAULT_LABEL, SCORES, Benchmark
from .editing import data_of, selections_of
from .selection import Selection, selected

_BULKY = ("passes", "failures")


@dataclass(frozen=True)
class Results:
    benchmark: Benchmark
    root: Path
    editor: str
    run: Run | None
    """If this pack made them."""

    def find(self, fields: dict[str, Any]) -> Path | None:
        return self.benchmark.find_result(self.root, self.editor, fields)

    def current(self, row: Row) -> Path:
        """Its result, unless that is missing or was made from something else."""
        edit = self.run.journal.get(row.id) if self.run else None
        if edit and edit.error:
            raise RowError(f"The edit failed. {edit.error}")
        if edit and edit.stamp != self.benchmark.stamp(row):
            raise RowError("The row has changed since it was edited. Run `step1x bench run` again.")
        if (file := self.find(row.fields)) is None:
            raise RowError("There is no result for this row.")
        return file

    def dataset(self, data: Path | None) -> Callable[[], Iterator[Row]]:
        return partial(self.benchmark.rows, self.benchmark.locate(data or (data_of(self.run) if self.run else None)))

    def asked_for(self, rows: Callable[[], Iterator[Row]], selection: Selection) -> Callable[[], Iterator[Row]]:
        """Those of `selection`, among the rows that the run was asked for."""
        planned = selections_of(self.run) if self.run else []
        return selected(selected(rows, planned or [Selection()]), [selection])


def results_in(benchmark: Benchmark, folder: Path, name: str | None = None) -> list[Results]:
    """`folder` holds one or more editors' results, or is itself one editor's."""
    if not folder.is_dir():
        raise Step1XError(f"{folder} is not a folder. Name the one that holds the results.")
    if Run.exists(folder):
        run = _checked(Run(folder), benchmark)
        if "name" not in run.settings:
            raise Step1XError(f"{folder} holds scores, not results. Name the run's own folder.")
        if name in (None, run.settings["name"]):
            return [Results(benchmark, folder, run.settings["name"], run)]
    root, editors, own = folder, benchmark.editors(folder), folder.resolve()
    if set(editors) <= set(benchmark.categories) and own.name in benchmark.editors(own.parent):
        return results_in(benchmark, own.parent, own.name)
    if not editors or (name and name not in editors):
        example = benchmark.result_path(name or "NAME", _EXAMPLE)
        raise Step1XError(f"{folder} has no results{f' called {name}' if name else ''}. One would be at {example}.")
    if odd := [editor for editor in ([name] if name else editors) if not is_plain(editor)]:
        raise Step1XError(f"The folder name {odd[0]!r} cannot name an editor. Give it a plainer one.")
    return [Results(benchmark, root, editor, None) for editor in ([name] if name else editors)]


_EXAMPLE = {"category": "CATEGORY", "language": "en", "key": "KEY", "instructions": "original"}


def _checked(run: Run, benchmark: Benchmark) -> Run:
    if (found := run.settings.get("benchmark")) != benchmark.name:
        raise Step1XError(f"{run.folder} is a run of {found}, not of {benchmark.name}. Name that, or another folder.")
    return run


@dataclass(frozen=True)
class Scored:
    """One editor's results, scored one way."""

    editor: str
    label: str
    records: list[Record]
    root: Path
    """Where the results are, if they are still there."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Empty for another tool's scores."""
    folder: Path | None = None
    """Of the scoring, if this pack did it."""
    unscored: int = 0
    """Rows that a scoring which was stopped has not reached."""
    title: str = ""

    @property
    def name(self) -> str:
        return self.title or (self.editor if self.label == DEFAULT_LABEL else f"{self.editor} ({self.label})")


def load_scored(run: Run) -> Scored:
    records = [replace(r, values={k: v for k, v in r.values.items() if k not in _BULKY}) for r in run.journal]
    gone = set(run.manifest.get("gone", ()))
    records = [record for record in records if record.id not in gone]
    editor, root = run.folder.parent.name, run.folder / run.manifest.get("results", "")
    settings = run.settings | {"run": run.manifest.get("run", {})}
    unscored = max(0, run.manifest.get("rows", 0) - len(run.journal))
    return Scored(editor, run.folder.name, records, root.resolve(), settings, run.folder, unscored)


def exported_by(run: Run, output: Path) -> set[Path]:
    """The official score files that a scoring wrote, and that nothing has changed since."""
    files = {inside(output, name): hashes for name, hashes in run.manifest.get("exported", {}).items()}
    return {file for file, hashes in files.items() if file.is_file() and short_hash(file.read_bytes()) in hashes}


def scorings_in(folder: Path, benchmark: Benchmark | None = None) -> list[Run]:
    """`folder` holds one or more editors' results, or is itself one editor's."""
    beside = folder.resolve().parent / SCORES / folder.resolve().name
    files = sorted(folder.glob(f"{SCORES}/*/*/{MANIFEST}")) or sorted(beside.glob(f"*/{MANIFEST}"))
    runs = [Run(file.parent) for file in files]
    return [_checked(run, benchmark) if benchmark else run for run in runs if len(run.journal)]
