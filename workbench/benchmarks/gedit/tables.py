"""GEdit-Bench's tables. The headline score is the unweighted mean of the 11 group means."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ...runs.journal import Record
from ...tables.reading import WrongColumnsError, read_table
from ..reports.estimates import Cell, Value, having, mean, sum_of_means, value_of
from ..reports.report import Findings, Table, TableRow, published
from ..scores import Scored
from .dataset import GROUPS, INTERSECTION, LANGUAGES

_SCORES = {"sc": "SC", "pq": "PQ", "overall": "Overall"}
_SETS = {"full": None, INTERSECTION: INTERSECTION}
# SC, PQ and overall scores on the full set, from version 5 of the paper. Some editors have only the last one here.
_PUBLISHED = {
    "en": [
        published("Step1X-Edit v1.0, by GPT-4.1", 7.131, 6.998, 6.444),
        published("Step1X-Edit v1.1, by GPT-4.1", 7.658, 7.354, 6.969),
        published("GPT-4o, by GPT-4.1", 7.743, 8.133, 7.494),
        published("OmniGen, by GPT-4.1", None, None, 5.005),
        published("MagicBrush, by GPT-4.1", None, None, 4.185),
        published("InstructPix2Pix, by GPT-4.1", None, None, 3.219),
        published("Step1X-Edit v1.0, by Qwen2.5-VL-72B", 7.388, 7.279, 7.067),
        published("Step1X-Edit v1.1, by Qwen2.5-VL-72B", 7.652, 7.408, 7.346),
        published("GPT-4o, by Qwen2.5-VL-72B", 7.847, 7.705, 7.692),
    ],
    "cn": [
        published("Step1X-Edit v1.0, by GPT-4.1", 7.299, 7.142, 6.658),
        published("Step1X-Edit v1.1, by GPT-4.1", 7.647, 7.398, 6.983),
        published("GPT-4o, by GPT-4.1", 7.518, 8.023, 7.301),
    ],
}
_NOTE = (
    "The mean of the 11 group means, so it needs a scored row in every group. Failed rows are left out, not scored 0."
)
_COMPARING = (
    " The published figures are StepFun's (arXiv 2504.17761v5), on all 606 rows. They are comparable only if you use "
    "the same judge and the published rubric. Even with GPT-4.1, differences of 0.1 to 0.5 have been reported."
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
            rows, note = (heads, _NOTE) if subset else (heads + _PUBLISHED[language], _NOTE + _COMPARING)
            tables.append(Table(title, list(_SCORES.values()), rows, note, is_headline=is_whole))
            top, is_headline = None if subset else 10, not (is_whole or subset)
            tables.append(Table(f"{title}: overall by group", list(GROUPS), groups, "", 2, top, is_headline))
    return Findings(tables, {"headlines": summary}, merit=lambda run: value_of("overall"))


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
