"""Writes a dataset's outputs: the training files, a table of how many triplets were kept, and a contact sheet."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from ....engine.common import atomic
from ....engine.common.hashes import short_hash
from ...benchmarks.grading import small
from ...benchmarks.reports.estimates import Cell
from ...benchmarks.reports.pages import data_url, render
from ...benchmarks.reports.report import Table, TableRow, table_text
from ...runs.rows import Row
from ...runs.work import RowError
from .dataset import Dataset
from .filtering import verdicts

SHEET = "contact_sheet.html"
_KEPT_SHOWN, _DROPPED_SHOWN = 9, 3


def publish(dataset: Dataset) -> dict[str, dict[str, int]]:
    """Writes the training files and the contact sheet, and returns each category's counts."""
    rows = list(dataset.triplets())
    found = verdicts(dataset, rows)
    dataset.publish(row for row in rows if found[row.id] is None)
    groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(rows, key=lambda row: short_hash(row.id)):
        groups[row.fields["category"]][found[row.id] or "kept"].append(row)
    counts = {
        category: {verdict: len(own) for verdict, own in sorted(groups[category].items())}
        for category in sorted(groups)
    }
    sheet = {
        category: [
            _item(row, verdict)
            for verdict in sorted(groups[category], key=lambda verdict: verdict != "kept")
            for row in groups[category][verdict][: _KEPT_SHOWN if verdict == "kept" else _DROPPED_SHOWN]
        ]
        for category in counts
    }
    page = render(
        "contact_sheet.html", Path(__file__).parent.with_name("templates"), table=keep_rates(counts), sheet=sheet
    )
    atomic.write_bytes(dataset.root / SHEET, page)
    return counts


def keep_rates(counts: dict[str, dict[str, int]]) -> Table:
    total = sum(map(Counter, counts.values()), Counter[str]())
    reasons, rows = sorted(total.keys() - {"kept"}), []
    for name, own in [*counts.items(), *([("all", total)] if len(counts) > 1 else [])]:
        made, kept = sum(own.values()), own.get("kept", 0)
        rows.append(TableRow(name, list(map(Cell, [made, kept, 100 * kept / made, *(own.get(r, 0) for r in reasons)]))))
    return Table("Triplets", ["made", "kept", "kept %", *reasons], rows, digits=0)


def as_text(counts: dict[str, dict[str, int]]) -> str:
    return table_text(keep_rates(counts))


def _item(row: Row, verdict: str) -> dict[str, Any]:
    try:
        pictures = [data_url(small(row.photo(role).seen())) for role in ("source", "target")]
    except RowError:
        pictures = []
    return {"id": row.id, "verdict": verdict, "pictures": pictures, "score": row.fields.get("score"), **row.fields}
