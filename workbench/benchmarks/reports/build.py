"""Collects the scores in one or more folders into a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....engine.common.errors import Step1XError
from ..benchmark import Benchmark
from ..results import scorings_in
from ..scores import Scored, exported_by, load_scored
from .report import Report


def scored_in(benchmark: Benchmark, folder: Path) -> list[Scored]:
    """The scores that this pack saved, followed by those in official score files that another tool wrote."""
    runs = scorings_in(folder, benchmark)
    exported = {file.resolve() for run in runs for file in exported_by(run, run.folder.parents[2])}
    ours = [load_scored(run) for run in runs]
    theirs = benchmark.read_official(folder, lambda file: file.resolve() not in exported)
    return ours + [replace(each, title=f"{each.name}, from official files") if ours else each for each in theirs]


def build_report(benchmark: Benchmark, paths: Sequence[Path], human_ranks: Path | None = None) -> Report:
    runs, extra = [], []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise Step1XError(f"{path} does not exist. Name a folder of results.")
        found = scored_in(benchmark, path) if path.is_dir() else []
        summaries = [] if found else benchmark.read_summaries(path)
        if not (found or summaries):
            raise Step1XError(f"{path} has no scores. Run `step1x bench score {benchmark.name} {path}` first.")
        runs += [(path, run) for run in found]
        extra += summaries
    named = _with_unique_names(runs)
    extra += benchmark.rank_tables(named, human_ranks)
    findings = benchmark.tabulate(named)
    return Report(benchmark.name, benchmark.title, named, replace(findings, tables=findings.tables + extra))


def _with_unique_names(runs: Sequence[tuple[Path, Scored]]) -> list[Scored]:
    """Runs that share a name get their folder's name added, and then a number if that is not enough."""
    counts, named = Counter(run.name for _, run in runs), list[Scored]()
    for path, run in runs:
        title = run.name if counts[run.name] == 1 else f"{run.name} in {path.resolve().name}"
        named.append(replace(run, title=f"{title} #{len(named) + 1}" if title in (r.name for r in named) else title))
    return named
