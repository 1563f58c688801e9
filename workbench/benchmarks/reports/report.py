"""A report's contents, and their JSON, CSV and terminal forms."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from ...runs.journal import Record
from ...tables.writing import csv_bytes
from ..scores import Scored
from .estimates import Cell

FORMAT_VERSION = 1


@dataclass(frozen=True)
class TableRow:
    name: str
    cells: list[Cell]
    is_published: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[TableRow]
    note: str = ""
    digits: int = 3
    radar_top: float | None = None
    """If set, a radar chart is drawn with this value at its rim. With 0, the rim is each column's highest value."""
    is_headline: bool = False

    @property
    def has_values(self) -> bool:
        return any(
            cell.n or cell.failed or cell.value is not None for r in self.rows if not r.is_published for cell in r.cells
        )

    def shown(self, value: float | None) -> str:
        return "–" if value is None else f"{value:.{self.digits}f}"


def published(name: str, *values: float | None) -> TableRow:
    return TableRow(name, [Cell(value) for value in values], is_published=True)


@dataclass(frozen=True)
class Findings:
    tables: list[Table]
    summary: dict[str, Any] = field(default_factory=dict)
    """The main figures, in the benchmark's own terms."""
    files: dict[str, Any] = field(default_factory=dict)
    """The summaries that the official scripts write, by file name. They are saved as JSON next to the report."""
    merit: Callable[[Scored], Callable[[Record], float | None]] | None = None
    """For a run, gives the function that ranks its rows for the gallery of best and worst results."""


@dataclass(frozen=True)
class Report:
    benchmark: str
    title: str
    runs: list[Scored]
    findings: Findings

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.findings.tables if table.has_values]

    def as_json(self) -> dict[str, Any]:
        tables = [{key: asdict(table)[key] for key in ("title", "note", "columns", "rows")} for table in self.tables]
        head = {"version": FORMAT_VERSION, "benchmark": self.benchmark, "runs": [about(run) for run in self.runs]}
        return head | self.findings.summary | {"tables": tables}

    def as_csv(self) -> bytes:
        rows = (
            [table.title, row.name, row.is_published, column, *asdict(cell).values()]
            for table in self.tables
            for row in table.rows
            for column, cell in zip(table.columns, row.cells, strict=True)
        )
        return csv_bytes(["table", "run", "published", "column", "value", "low", "high", "n", "failed"], rows)

    def as_text(self) -> str:
        headlines = [table for table in self.tables if table.is_headline]
        blocks = [table_text(table) for table in headlines or self.tables]
        for each in map(about, self.runs):
            unscored = f", {each['unscored']:,} not scored yet" if each["unscored"] else ""
            blocks.append(f"{each['name']}: {each['scored']:,} rows scored, {each['failed']:,} failed{unscored}.")
        return "\n".join(blocks)


def about(run: Scored) -> dict[str, Any]:
    causes = Counter(record.error[:300] for record in run.records if record.error is not None)
    return {
        "name": run.name,
        "scored": len(run.records) - causes.total(),
        "failed": causes.total(),
        "unscored": run.unscored,
        "causes": dict(causes.most_common(20)),
        "settings": run.settings,
    }


def table_text(table: Table) -> str:
    rows = [
        [row.name + " (published)" * row.is_published, *(table.shown(c.value) for c in row.cells)] for row in table.rows
    ]
    grid = [["", *table.columns], *rows]
    if len(table.columns) > 8:
        grid = [list(line) for line in zip(*grid, strict=True)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in grid]
    return "\n".join([table.title, *lines, ""])
