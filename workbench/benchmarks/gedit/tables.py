"""GEdit-Bench's tables. The headline score is the unweighted mean of the 11 group means."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from ...runs.journal import Record
from ...tables.reading import WrongColumnsError, read_table
from ..reports.duels import Yardstick
from ..reports.estimates import SCALES, Cell, Value, having, mean, sum_of_means, value_of
from ..reports.report import Findings, Table, TableRow
from ..scores import Scored
from .dataset import GROUPS, INTERSECTION, LANGUAGES
from .published import published_rows

_SCORES = {"sc": "SC", "pq": "PQ", "overall": "Overall"}
_SETS = {"full": None, INTERSECTION: INTERSECTION}
_NOTE = (
    "The mean of the 11 group means, so it needs a scored row in every group. Failed rows are left out, not scored 0."
)
_COMPARING = (
    " Published figures are on all 606 rows. Even with the same judge, differences of 0.1 to 0.5 have been reported."
)


def headline(records: Sequence[Record], value: Value) -> Cell:
    return sum_of_means([having(records, category=group) for group in GROUPS], value, 1 / len(GROUPS))


def tabulate(runs: Sequence[Scored]) -> Findings:
    tables: list[Table] = []
    summary: dict[str, Any] = {run.name: {} for run in runs}
    for language, spoken in LANGUAGES.items():
        for name, subset in _SETS.items():
            heads, groups = [], []
            for run in runs:
                if records := having(run.records, language=language, subset=subset):
                    heads.append(TableRow(run.name, [headline(records, value_of(score)) for score in _SCORES]))
                    cells = [mean(having(records, category=group), value_of("overall")) for group in GROUPS]
                    groups.append(TableRow(run.name, cells))
                    figures: dict[str, Any] = dict(zip(_SCORES, (cell.value for cell in heads[-1].cells), strict=True))
                    figures["groups"] = dict(zip(GROUPS, (cell.value for cell in cells), strict=True))
                    summary[run.name].setdefault(language, {})[name] = figures
            title, is_whole = f"{spoken}, {name} set", any(row.cells[0].value is not None for row in heads)
            rows, note = (heads, _NOTE) if subset else (heads + published_rows(language), _NOTE + _COMPARING)
            tables.append(Table(title, list(_SCORES.values()), rows, note, is_headline=is_whole))
            top, is_headline = None if subset else 10, not (is_whole or subset)
            tables.append(Table(f"{title}: overall by group", list(GROUPS), groups, "", 2, top, is_headline))
    yardsticks = [
        Yardstick(f"{spoken} overall score", Value(partial(_overall_in, language), SCALES["overall"]), by_category=True)
        for language, spoken in LANGUAGES.items()
    ]
    return Findings(tables, {"headlines": summary}, merit=lambda run: value_of("overall"), yardsticks=yardsticks)


def _overall_in(language: str, record: Record) -> float | None:
    return record.values.get("overall") if record.fields["language"] == language else None


def group_mean_tables(path: Path) -> Iterator[Table]:
    """Reads CSV files that have one column for each group's mean and no row scores, as papers publish them."""
    optional = {"model": ("editor", "method", "name"), "table": (), "published_overall": ()}
    for file in [path] if path.is_file() else sorted(path.glob("*.csv")):
        try:
            lines = list(read_table(file, dict.fromkeys(GROUPS, ()), optional))
        except WrongColumnsError:
            if file == path:
                raise
            continue
        for title in dict.fromkeys(line.text("table") for line in lines):
            rows = []
            for line in (line for line in lines if line.text("table") == title):
                means = [number for group in GROUPS if (number := line.number(group)) is not None]
                cells = [
                    Cell(fmean(means) if len(means) == len(GROUPS) else None),
                    Cell(line.number("published_overall")),
                ]
                rows.append(TableRow(line.text("model") or line.place, cells))
            yield Table(
                title or file.stem,
                ["Overall", "As published"],
                rows,
                f"From the group means in {file.name}.",
                is_headline=True,
            )
