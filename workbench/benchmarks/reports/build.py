"""The benchmarks, each with its tables and its official score files."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Step1XError
from . import custom_tables, gedit_files, gedit_tables, humanedit_tables, i2ebench_files, i2ebench_tables
from .benchmark import Benchmark
from .custom import Custom
from .gedit import GEdit
from .humanedit import HumanEdit
from .i2ebench import I2EBench
from .report import Findings, Report
from .results import Scored, exported_by, load_scored, scorings_in


@dataclass(frozen=True)
class Suite:
    benchmark: Benchmark
    tabulate: Callable[[Sequence[Scored]], Findings]
    official_files: Callable[[Scored], dict[str, bytes]] = lambda scored: {}
    read_official: Callable[[Path, Callable[[Path], bool]], Iterable[Scored]] = lambda folder, wanted: ()


SUITES = {
    suite.benchmark.name: suite
    for suite in (
        Suite(GEdit(), gedit_tables.tabulate, gedit_files.official_files, gedit_files.read_official),
        Suite(HumanEdit(), humanedit_tables.tabulate),
        Suite(I2EBench(), i2ebench_tables.tabulate, i2ebench_files.official_files, i2ebench_files.read_official),
        Suite(Custom(), custom_tables.tabulate),
    )
}


def scored_in(suite: Suite, folder: Path) -> list[Scored]:
    """This pack's scorings, and then any official files that it did not write itself."""
    runs = scorings_in(folder, suite.benchmark)
    exported = {file.resolve() for run in runs for file in exported_by(run, run.folder.parents[2])}
    ours, theirs = (
        [load_scored(run) for run in runs],
        suite.read_official(folder, lambda f: f.resolve() not in exported),
    )
    return ours + [replace(each, title=f"{each.name}, from official files") if ours else each for each in theirs]


def build_report(suite: Suite, paths: Sequence[Path], human_ranks: Path | None = None) -> Report:
    benchmark, runs, extra = suite.benchmark, [], []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise Step1XError(f"{path} does not exist. Name a folder of results.")
        found = scored_in(suite, path) if path.is_dir() else []
        means = list(gedit_tables.group_mean_tables(path)) if isinstance(benchmark, GEdit) and not found else []
        if not (found or means):
            raise Step1XError(f"{path} has no scores. Run `step1x bench score {benchmark.name} {path}` first.")
        runs += [(path, run) for run in found]
        extra += means
    counts, named = Counter(run.name for _, run in runs), list[Scored]()
    for path, run in runs:
        title = run.name if counts[run.name] == 1 else f"{run.name} in {path.resolve().name}"
        named.append(replace(run, title=f"{title} #{len(named) + 1}" if title in (r.name for r in named) else title))
    if isinstance(benchmark, I2EBench):
        from .i2ebench_ranks import rank_tables

        extra += rank_tables(named, human_ranks)
    elif human_ranks:
        raise Step1XError("--human-ranks is for i2ebench. Leave it out.")
    findings = suite.tabulate(named)
    return Report(benchmark.name, benchmark.title, named, replace(findings, tables=findings.tables + extra))
