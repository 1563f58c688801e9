"""The geometry of a table's radar chart."""

import math
from dataclasses import dataclass

from .report import Table

RADIUS = 130
_FEWEST, _MOST = 3, 24


@dataclass(frozen=True)
class Spoke:
    label: str
    x: float
    y: float

    @property
    def anchor(self) -> str:
        return "middle" if abs(self.x) < 10 else "start" if self.x > 0 else "end"


@dataclass(frozen=True)
class Radar:
    spokes: list[Spoke]
    rings: list[str]
    shapes: list[tuple[str, bool, str]]
    """Each row's name, whether it is published, and its corners."""
    rim: str


def radar_of(table: Table) -> Radar | None:
    """Uses only the columns that every run has, because a missing value would look like a score of 0."""
    rows = [row for row in table.rows if any(cell.value is not None for cell in row.cells)]
    columns = [i for i in range(len(table.columns)) if all(row.cells[i].value is not None for row in rows)]
    if table.radar_top is None or not rows or not _FEWEST <= len(columns) <= _MOST:
        return None
    angles = [2 * math.pi * turn / len(columns) for turn in range(len(columns))]
    spokes = [
        Spoke(table.columns[i], RADIUS * math.sin(a), -RADIUS * math.cos(a))
        for i, a in zip(columns, angles, strict=True)
    ]
    values = [[max(0, row.cells[i].value or 0) for i in columns] for row in rows]
    tops = [table.radar_top or max(column) or 1 for column in zip(*values, strict=True)]

    def corners(shares: list[float]) -> str:
        return " ".join(f"{s.x * share:.1f},{s.y * share:.1f}" for s, share in zip(spokes, shares, strict=True))

    shapes = [
        (row.name, row.is_published, corners([value / top for value, top in zip(own, tops, strict=True)]))
        for row, own in zip(rows, values, strict=True)
    ]
    rim = f"{table.radar_top:g}" if table.radar_top else "the highest on each axis"
    return Radar(spokes, [corners([step / 4] * len(spokes)) for step in range(1, 5)], shapes, rim)
