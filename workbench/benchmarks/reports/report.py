"""A report's contents, and their JSON, CSV and terminal forms."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ....engine.common.version import VERSION
from ....engine.scoring.judges.usage import Usage
from ...tables.writing import csv_bytes
from ..scores import Scored
from .duels import FEWEST, Duel, Yardstick
from .estimates import Cell, Value

FORMAT_VERSION = 1


@dataclass(frozen=True)
class TableRow:
    name: str
    cells: list[Cell]
    is_published: bool = False
    judge: str = ""
    """What a published row was scored by, as `Benchmark.judge_of` names it. Empty if the figures need no model."""
    source: str = ""
    digits: int | None = None
    """Set if the source gives fewer digits than the table shows."""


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
    judge: str = ""
    uses_judge: bool = True
    corner: str = "Editor"
    """What the rows are."""

    @property
    def has_values(self) -> bool:
        return any(
            cell.n or cell.failed or cell.value is not None for r in self.rows if not r.is_published for cell in r.cells
        )

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(row.source for row in self.rows if row.source))

    @property
    def credits(self) -> str:
        return " ".join(f"[{number}] As published in {source}." for number, source in enumerate(self.sources, 1))

    def label(self, row: TableRow) -> str:
        return f"{row.name} [{self.sources.index(row.source) + 1}]" if row.source else row.name

    def shown(self, value: float | None, row: TableRow | None = None) -> str:
        return "–" if value is None else f"{value:.{(row and row.digits) or self.digits}f}"


def published(name: str, *values: float | None, judge: str, source: str) -> TableRow:
    return TableRow(name, [Cell(value) for value in values], True, judge, source)


@dataclass(frozen=True)
class Findings:
    tables: list[Table]
    summary: dict[str, Any] = field(default_factory=dict)
    """The main figures, in the benchmark's own terms."""
    files: dict[str, Any] = field(default_factory=dict)
    """The summaries that the official scripts write, by file name. They are saved as JSON next to the report."""
    merit: Callable[[Scored], Value] | None = None
    """For a run, gives the value that ranks its rows for the gallery of best and worst results."""
    yardsticks: Sequence[Yardstick] = ()
    """The editors are compared once by each of these."""


@dataclass(frozen=True)
class Report:
    benchmark: str
    title: str
    runs: list[Scored]
    findings: Findings
    duels: list[Duel] = field(default_factory=list)
    published: list[Table] = field(default_factory=list)
    """Published rows from judges that scored none of the runs."""
    cautions: list[str] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.findings.tables if table.has_values]

    @property
    def differences(self) -> list[Table]:
        note = (
            f"The mean difference on the rows that both editors have. An interval needs {FEWEST} rows on which they "
            "differ. One interval in twenty misses the true difference."
        )
        tables = []
        for duel in (duel for duel in self.duels if len(duel.categories) > 1):
            rows = [TableRow(name.replace("_", " "), [cell]) for name, cell in duel.categories.items()]
            rows += [TableRow("Overall", [duel.overall])] * duel.yardstick.has_one_scale
            title, column = f"{duel.ahead.name} minus {duel.behind.name}, in {duel.yardstick.name}", "Difference"
            tables.append(Table(title, [column], rows, note, corner="Category"))
        return tables

    @property
    def every_table(self) -> list[Table]:
        return self.tables + self.differences + self.published

    @property
    def opening(self) -> list[str]:
        return [f"{duel.sentence} {duel.details}".strip() for duel in self.duels] + self.cautions

    def as_json(self) -> dict[str, Any]:
        def listed(tables: list[Table]) -> list[dict[str, Any]]:
            return [
                {key: own[key] for key in ("title", "note", "judge", "columns", "rows")} for own in map(asdict, tables)
            ]

        return {
            "version": FORMAT_VERSION,
            "benchmark": self.benchmark,
            "pack_version": VERSION,  # not first, because an earlier report is recognised by its opening
            "runs": [about(run) for run in self.runs],
            **self.findings.summary,
            "tables": listed(self.tables),
            "published": listed(self.published),
            "comparisons": [duel.as_json() for duel in self.duels],
            "cautions": self.cautions,
        }

    def as_csv(self) -> bytes:
        rows = (
            [table.title, row.name, row.is_published, column, *asdict(cell).values(), table.judge, row.source]
            for table in self.every_table
            for row in table.rows
            for column, cell in zip(table.columns, row.cells, strict=True)
        )
        header = ["table", "run", "published", "column", "value", "low", "high", "n", "failed", "judge", "source"]
        return csv_bytes(header, rows)

    def as_text(self) -> str:
        headlines = [table for table in self.tables if table.is_headline]
        blocks = [f"{text}\n" for text in self.opening] + [table_text(table) for table in headlines or self.tables]
        for each in map(about, self.runs):
            unscored = f", {each['unscored']:,} not scored yet" if each["unscored"] else ""
            counts = f"{each['name']}: {each['scored']:,} rows scored, {each['failed']:,} failed{unscored}."
            blocks.append(" ".join([counts, *costs_of(each)]))
        return "\n".join(blocks)


def about(run: Scored) -> dict[str, Any]:
    causes = Counter(record.error[:300] for record in run.records if record.error is not None)
    return {
        "name": run.name,
        "scored": len(run.records) - causes.total(),
        "failed": causes.total(),
        "unscored": run.unscored,
        "out_of_date": list(run.outdated),
        "seconds_per_edit": run.seconds,
        "usage": run.usage and asdict(run.usage),
        "causes": dict(causes.most_common(20)),
        "settings": run.settings,
    }


def costs_of(about_run: dict[str, Any]) -> list[str]:
    seconds, usage = about_run["seconds_per_edit"], about_run["usage"]
    said = [] if seconds is None else [f"The median edit took {seconds:.{1 if seconds >= 1 else 2}f} seconds."]
    return said + ([f"Scoring made {Usage(**usage)}"] if usage else [])


def table_text(table: Table) -> str:
    rows = [[table.label(row), *(table.shown(cell.value, row) for cell in row.cells)] for row in table.rows]
    grid = [["", *table.columns], *rows]
    if len(table.columns) > 8:
        grid = [list(line) for line in zip(*grid, strict=True)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in grid]
    return "\n".join([table.title, *lines, *filter(None, [table.credits]), ""])
