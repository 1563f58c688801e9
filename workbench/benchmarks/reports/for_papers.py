"""A report's tables as Markdown and as LaTeX, to paste into a paper or a model's page."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from ....engine.common.version import VERSION
from .estimates import Cell
from .report import Report, Table, TableRow

_ORIGIN = f"Tables from `step1x bench report`, version {VERSION}."
_MARKDOWN_OPENING = f"<!-- {_ORIGIN} -->\n"
_LATEX_OPENING = f"% {_ORIGIN} They need \\usepackage{{booktabs}}.\n"
_MOST_COLUMNS = 5
_LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, [ and * would be taken as options of the line break before it
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
}


def as_markdown(report: Report) -> str:
    blocks = [f"{_MARKDOWN_OPENING}# {_markdown(report.title)}", *map(_markdown, report.opening)]
    for table in _tables(report):
        head, *rows = _grid(table, _markdown)
        lines = [f"| {' | '.join(row)} |" for row in (head, [":--", *["--:"] * (len(head) - 1)], *rows)]
        blocks += [f"## {_markdown(table.title)}", "\n".join(lines), _markdown(_caption(table))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(report: Report) -> str:
    blocks = [_LATEX_OPENING + "".join(f"% {_one_line(text)}\n" for text in report.opening)]
    for table in _tables(report):
        head, *rows = (" & ".join(row) + r" \\" for row in _grid(table, _latex))
        caption = _latex(f"{report.title}: {table.title}. {_caption(table)}")
        columns = "l" + "r" * head.count(" & ")
        lines = [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *rows, r"\bottomrule"]
        blocks.append("\n".join([*lines, r"\end{tabular}", r"\end{table}", ""]))
    return "\n".join(blocks)


def _tables(report: Report) -> list[Table]:
    """The caption names the judge, so a run's label is left out of its name unless that tells it from another."""
    counts = Counter(run.editor for run in report.runs)
    names = {run.name: run.editor for run in report.runs if counts[run.editor] == 1}

    def short(text: str) -> str:
        return reduce(lambda text, name: text.replace(name, names[name]), names, text)

    return [
        replace(table, title=short(table.title), rows=[replace(row, name=short(row.name)) for row in table.rows])
        for table in report.every_table
    ]


def _grid(table: Table, escaped: Callable[[str], str]) -> list[list[str]]:
    grid = [[table.corner, *(column.replace("_", " ") for column in table.columns)]]
    grid += [[_label(table, row), *(_figure(table, row, cell) for cell in row.cells)] for row in table.rows]
    if len(table.columns) > _MOST_COLUMNS:
        grid = [list(line) for line in zip(*grid, strict=True)]
        grid[0][0] = ""
    return [[escaped(text) for text in line] for line in grid]


def _label(table: Table, row: TableRow) -> str:
    """Beside published rows, which cover the whole benchmark, a run's own row says how much of it that covers."""
    counts = {cell.n for cell in row.cells if cell.n}
    return table.label(row) + (f" ({min(counts):,} edits)" if table.sources and len(counts) == 1 else "")


def _figure(table: Table, row: TableRow, cell: Cell) -> str:
    value = table.shown(cell.value, row)
    if cell.value is None or cell.low is None or cell.high is None:
        return value
    if math.isclose(cell.high - cell.value, cell.value - cell.low, abs_tol=1e-9):
        return f"{value} ± {table.shown(cell.high - cell.value)}"
    return f"{value} ({table.shown(cell.low)} to {table.shown(cell.high)})"


def _caption(table: Table) -> str:
    """Has all that a reader needs when the table stands alone."""
    counts = {row.name: sorted({cell.n for cell in row.cells if cell.n}) for row in table.rows}
    spans = {name: f"{own[0]:,}" + f" to {own[-1]:,}" * (len(own) > 1) for name, own in counts.items() if own}
    each = [*{*spans.values()}] if len({*spans.values()}) == 1 else [f"{n} for {name}" for name, n in spans.items()]
    has_intervals = any(cell.low is not None for row in table.rows for cell in row.cells)
    parts = [
        f"Scored by {table.judge}." * bool(table.judge),
        "Intervals are 95% confidence intervals." * has_intervals,
        f"Each figure covers this many edits: {'; '.join(each)}." * bool(each),
        table.note,
        table.credits,
    ]
    return " ".join(filter(None, parts))


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f]+", " ", text)


def _markdown(text: str) -> str:
    """Keeps a name from becoming markup, a link or a new cell."""
    return re.sub(r"[\\`*_\[\]<>|&~$#]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX))
