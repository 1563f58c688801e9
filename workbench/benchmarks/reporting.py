"""Collects the scores in one or more folders into a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...engine.common.errors import Step1XError
from .benchmark import Benchmark
from .freshness import load_current
from .reports.duels import duels, is_same_editor
from .reports.report import Report, Table
from .results import scorings_in
from .scores import Scored, exported_by


def scored_in(benchmark: Benchmark, folder: Path) -> list[Scored]:
    """The scores that this pack saved, followed by those in official score files that another tool wrote."""
    runs = scorings_in(folder, benchmark)
    exported = {file.resolve() for run in runs for file in exported_by(run, run.folder.parents[2])}
    ours = [load_current(benchmark, run) for run in runs]
    theirs = benchmark.read_official(folder, lambda file: file.resolve() not in exported)
    return ours + [replace(each, title=f"{each.name}, from official files") if ours else each for each in theirs]


def build_report(benchmark: Benchmark, paths: Sequence[Path], human_ranks: Path | None = None) -> Report:
    runs, extra = [], []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise Step1XError(f"{path} does not exist. Name a folder of results.")
        found = scored_in(benchmark, path) if path.is_dir() else []
        summaries = [] if found else list(benchmark.read_summaries(path))
        if not (found or summaries):
            raise Step1XError(f"{path} has no scores. Run `step1x bench score {benchmark.name} {path}` first.")
        runs += [(path, run) for run in found]
        extra += summaries
    named = _with_unique_names(runs)
    judges = list(dict.fromkeys(map(benchmark.judge_of, named)))
    groups = {judge: [run for run in named if benchmark.judge_of(run) == judge] for judge in judges}
    findings, tables, found_duels = benchmark.tabulate(named), [], []
    ranked = max(groups.values(), key=len, default=[])
    ranks = benchmark.rank_tables(ranked, human_ranks)
    for judge, group in groups.items():
        own = benchmark.tabulate(group) if len(groups) > 1 else findings
        tables += [_for_judge(table, judge, len(groups) > 1) for table in own.tables + ranks * (group is ranked)]
        found_duels += [duel for yardstick in own.yardsticks for duel in duels(group, yardstick)]
    others = [table for whole in findings.tables if whole.has_values for table in _published_apart(whole, judges)]
    cautions = _cautions(benchmark, groups)
    compared = [run for duel in found_duels for run in (duel.ahead, duel.behind)]
    rivals = [run for own in groups.values() for run in own if not all(is_same_editor(run, other) for other in own)]
    if findings.yardsticks and (apart := [run.name for run in rivals if not any(run is each for each in compared)]):
        cautions.append(f"These runs are in no comparison, for lack of matching rows or settings: {', '.join(apart)}.")
    findings = replace(findings, tables=tables + extra)
    return Report(benchmark.name, benchmark.title, named, findings, found_duels, others, cautions)


def _for_judge(table: Table, judge: str, is_one_of_several: bool) -> Table:
    rows = [row for row in table.rows if row.judge in ("", judge)]
    title = f"{table.title}, scored by {judge or 'no model'}" if is_one_of_several else table.title
    return replace(table, title=title, rows=rows, judge=judge if table.uses_judge else "")


def _published_apart(table: Table, judges: Sequence[str]) -> list[Table]:
    others = dict.fromkeys(row.judge for row in table.rows if row.judge not in ("", *judges))
    rows = {judge: [row for row in table.rows if row.judge == judge] for judge in others}
    return [
        Table(f"{table.title}, as published with {judge}", table.columns, own, digits=table.digits, judge=judge)
        for judge, own in rows.items()
    ]


def _cautions(benchmark: Benchmark, groups: dict[str, list[Scored]]) -> list[str]:
    said, again = [], f"Score its folder again with `step1x bench score {benchmark.name}`."
    if len(groups) > 1:
        each = "; ".join(f"{', '.join(r.name for r in own)} by {judge or 'no model'}" for judge, own in groups.items())
        said.append(f"Scores from different judges cannot be compared, so each judge has its own tables: {each}.")
    for run in (run for group in groups.values() for run in group):
        if run.outdated:
            rows = ", ".join(run.outdated[:5]) + " and others" * (len(run.outdated) > 5)
            count = f"{len(run.outdated):,} scores are" if len(run.outdated) > 1 else "1 score is"
            said.append(
                f"In {run.name}, {count} out of date and left out, because the result or its row has changed: "
                f"{rows}. {again}"
            )
        if run.unchecked:
            said.append(
                f"In {run.name}, {run.unchecked:,} results may have changed since they were scored. That cannot be "
                "checked, because an earlier version scored them and their table is no longer where it was."
            )
    return said


def _with_unique_names(runs: Sequence[tuple[Path, Scored]]) -> list[Scored]:
    """Runs that share a name get their folder's name added, and then a number if that is not enough."""
    counts, named = Counter(run.name for _, run in runs), list[Scored]()
    for path, run in runs:
        folder = path.resolve().parent if path.resolve().name == run.editor else path.resolve()
        title = run.name if counts[run.name] == 1 else f"{run.name} in {folder.name}"
        named.append(replace(run, title=f"{title} #{len(named) + 1}" if title in (r.name for r in named) else title))
    return named
