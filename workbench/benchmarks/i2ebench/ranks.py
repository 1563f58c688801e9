"""I2EBench's rank alignment: whether the scores order the editors as people do."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from scipy.stats import rankdata

from ....engine.common.errors import Step1XError
from ....engine.scoring.metrics.correlation import pearson
from ...tables.reading import folded, read_table
from ..reports.estimates import Cell
from ..reports.report import Table, TableRow
from ..scores import Scored
from .dataset import DIMENSIONS, SUFFIXES
from .tables import official_score

_REQUIRED = {"dimension": ("dataset", "task", "category"), "editor": ("model",), "rank": ()}


def _points(runs: Sequence[Scored], wording: str, dimension: str) -> dict[str, float]:
    """Of M editors, the best gets M points and the worst gets 1. Tied editors get the mean of their points."""
    scores = {run.name: score for run in runs if (score := official_score(run, wording, dimension)) is not None}
    return dict(zip(scores, map(float, rankdata(list(scores.values()))), strict=True))


def _peoples_ranks(file: Path, runs: Sequence[Scored]) -> dict[str, dict[str, float]]:
    dimensions, editors = {folded(d): d for d in DIMENSIONS}, {folded(run.name): run.name for run in runs}
    ranks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line in read_table(file, _REQUIRED):
        dimension, rank = dimensions.get(folded(line.text("dimension"))), line.number("rank")
        if dimension is None:
            raise line.error(f"{line.text('dimension')[:40]!r} is not a dimension. Use {', '.join(DIMENSIONS)}.")
        if rank is not None and (editor := editors.get(folded(line.text("editor")))):
            ranks[dimension][editor].append(rank)
    if not any(len(ranked) >= 3 for ranked in ranks.values()):
        raise Step1XError(
            f"{file} ranks fewer than three of these editors: {', '.join(editors.values())}. Check the names in it."
        )
    return {dimension: {editor: fmean(own) for editor, own in ranked.items()} for dimension, ranked in ranks.items()}


def rank_tables(runs: Sequence[Scored], human_ranks: Path | None) -> list[Table]:
    tables, alignment = [], []
    people = _peoples_ranks(human_ranks, runs) if human_ranks else {}
    for wording in SUFFIXES if len(runs) > 1 else ():
        points = [_points(runs, wording, dimension) for dimension in DIMENSIONS]
        rows = [TableRow(run.name, [Cell(each.get(run.name)) for each in points]) for run in runs]
        note = f"{len(runs)} for the best of these editors, and 1 for the worst."
        tables.append(Table(f"{wording.title()} instructions, rank points", list(DIMENSIONS), rows, note, 1))
        cells = []
        for dimension in DIMENSIONS:
            ranked = people.get(dimension, {})
            ours = _points([run for run in runs if run.name in ranked], wording, dimension)
            cells.append(Cell(pearson(list(ours.values()), [-ranked[name] for name in ours])))
        alignment.append(TableRow(wording, cells))
    note = "Pearson's r, across editors, between rank points and people's mean rank."
    return [*tables, Table("Rank alignment", list(DIMENSIONS), alignment, note, is_headline=True)]
