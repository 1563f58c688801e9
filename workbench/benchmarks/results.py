"""Find editors' results, and their scores, in a folder that this pack or another tool wrote."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...engine.common.errors import Step1XError
from ..runs.folder import MANIFEST, Run
from ..runs.names import is_plain, safe_name
from ..runs.rows import Row
from ..runs.work import RowError
from .benchmark import Benchmark
from .editing import data_of, selections_of
from .flat_folder import has_images, is_flat, match_files
from .scores import SCORES
from .selection import RowFilter, selected


@dataclass(frozen=True)
class EditorResults:
    benchmark: Benchmark
    root: Path
    editor: str
    run: Run | None
    """None if another tool made the results."""
    flat: Mapping[str, Path] | None = None
    """For a folder that has the results directly in it: each row's file, by the row's id."""

    def file_for(self, row: Row) -> Path | None:
        if self.flat is not None:
            return self.flat.get(row.id)
        return self.benchmark.find_result(self.root, self.editor, row.fields)

    def current(self, row: Row) -> Path:
        """The row's result file. Raises `RowError` if the result is missing, or the row has changed since the edit."""
        edit = self.run.journal.get(row.id) if self.run else None
        if edit and edit.error:
            raise RowError(f"The edit failed. {edit.error}")
        if edit and edit.stamp != self.benchmark.stamp(row):
            raise RowError("The row has changed since it was edited. Run `step1x bench run` again.")
        if (file := self.file_for(row)) is None:
            raise RowError("There is no result for this row.")
        return file

    def matched(self, rows: Callable[[], Iterator[Row]]) -> "EditorResults":
        """Finds a flat folder's file for each of these rows."""
        return self if self.flat is None else replace(self, flat=match_files(self.root, rows()))

    def dataset(self, data: Path | None) -> Callable[[], Iterator[Row]]:
        return partial(self.benchmark.rows, self.benchmark.locate(data or (data_of(self.run) if self.run else None)))

    def asked_for(self, rows: Callable[[], Iterator[Row]], selection: RowFilter) -> Callable[[], Iterator[Row]]:
        """The rows that pass `selection` and that the run was also asked to edit."""
        planned = selections_of(self.run) if self.run else []
        return selected(selected(rows, planned or [RowFilter()]), [selection])


def results_in(benchmark: Benchmark, folder: Path, name: str | None = None) -> list[EditorResults]:
    """`folder` may contain the result folders of one or more editors, or be one editor's result folder."""
    if not folder.is_dir():
        raise Step1XError(f"{folder} is not a folder. Name the folder that contains the results.")
    if Run.exists(folder):
        run = _checked(Run(folder), benchmark)
        if "name" not in run.settings:
            raise Step1XError(f"{folder} contains scores, not results. Name the run's own folder.")
        if name in (None, run.settings["name"]):
            return [EditorResults(benchmark, folder, run.settings["name"], run)]
    editors, own = benchmark.editors(folder), folder.resolve()
    if is_flat(folder):  # its subfolders without images, such as logs, are not editors
        editors = [editor for editor in editors if not (folder / editor).is_dir() or has_images(folder / editor)]
    is_renamed = not editors and name not in (None, own.name) and is_flat(folder) and not Run.exists(own.parent)
    if set(editors) <= set(benchmark.categories) and own.name in benchmark.editors(own.parent) and not is_renamed:
        return results_in(benchmark, own.parent, own.name)
    if not editors and is_flat(folder):
        if not is_plain(editor := name or safe_name(own.name)):
            raise Step1XError(f"{editor!r} cannot be used as an editor's name. Give a plainer one with --name.")
        return [EditorResults(benchmark, folder, editor, None, {})]
    if not editors or (name and name not in editors):
        example = benchmark.result_path(name or "NAME", _EXAMPLE)
        raise Step1XError(f"{folder} has no results{f' called {name}' if name else ''}. One would be at {example}.")
    editors = [name] if name else editors
    if odd := [editor for editor in editors if not is_plain(editor)]:
        raise Step1XError(
            f"The folder name {odd[0]!r} cannot be used as an editor's name. Give the folder a plainer name."
        )
    return [EditorResults(benchmark, folder, editor, None) for editor in editors]


_EXAMPLE = {"category": "CATEGORY", "language": "en", "key": "KEY", "instructions": "original"}


def _checked(run: Run, benchmark: Benchmark) -> Run:
    if (found := run.settings.get("benchmark")) != benchmark.name:
        raise Step1XError(
            f"{run.folder} is a run of {found}, not of {benchmark.name}. Name that benchmark, or another folder."
        )
    return run


def scorings_in(folder: Path, benchmark: Benchmark | None = None) -> list[Run]:
    """`folder` may contain the result folders of one or more editors, or be one editor's result folder."""
    beside = folder.resolve().parent / SCORES / folder.resolve().name
    files = sorted(folder.glob(f"{SCORES}/*/*/{MANIFEST}")) or sorted(beside.glob(f"*/{MANIFEST}"))
    runs = [Run(file.parent) for file in files]
    return [_checked(run, benchmark) if benchmark else run for run in runs if len(run.journal)]
