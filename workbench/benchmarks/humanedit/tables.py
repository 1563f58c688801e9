"""HumanEdit's tables: plain means over rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...runs.journal import Record
from ..reports.duels import Yardstick
from ..reports.estimates import SCALES, Cell, Value, having, mean, value_of
from ..reports.report import Findings, Table, TableRow, published
from ..scores import Scored
from .dataset import METRICS, TYPES

_SUBSETS = {"full": None, "core": "core", "mask": "mask"}
_UNEDITED = "Unedited input"
_theirs = partial(published, judge="clip-vit-base-patch32 and dino-vits16", source="arXiv 2412.04280")
# Tables 3 to 5 of the paper, by whether masks were given.
_PUBLISHED = {
    (False, "full"): [
        _theirs("InstructPix2Pix", 0.1601, 0.0551, 0.7716, 0.5335, 0.2591),
        _theirs("MGIE", 0.1240, 0.0535, 0.8697, 0.7221, 0.2661),
        _theirs("MagicBrush", 0.0807, 0.0298, 0.8915, 0.7963, 0.2676),
    ],
    (False, "core"): [
        _theirs("InstructPix2Pix", 0.1625, 0.0570, 0.7627, 0.5349, 0.2533),
        _theirs("MGIE", 0.1294, 0.0610, 0.8670, 0.7359, 0.2589),
        _theirs("MagicBrush", 0.0760, 0.0283, 0.8946, 0.8121, 0.2619),
    ],
    (True, "full"): [
        _theirs("GLIDE", 0.0391, 0.0120, 0.9388, 0.8800, 0.2676),
        _theirs("Meissonic", 0.0627, 0.0177, 0.9324, 0.8806, 0.2710),
    ],
    (True, "core"): [
        _theirs("GLIDE", 0.0379, 0.0113, 0.9413, 0.8961, 0.2656),
        _theirs("Meissonic", 0.0608, 0.0166, 0.9348, 0.8943, 0.2694),
    ],
    (True, "mask"): [
        _theirs("GLIDE", 0.0377, 0.0117, 0.9343, 0.8687, 0.2665),
        _theirs("Meissonic", 0.0604, 0.0166, 0.9303, 0.8783, 0.2715),
    ],
}
_NOTE = (
    "Lower is better for L1 and L2. Four of the five metrics reward leaving the image alone, so compare with the "
    "unedited input, on the same rows. Published figures are on whole subsets."
)


def _own(records: Sequence[Record]) -> list[Cell]:
    return [mean(records, value_of(metric)) for metric in METRICS]


def _unedited(records: Sequence[Record], metric: str) -> Cell:
    value = Value(lambda record: record.values["unedited"][metric], SCALES[metric])
    return mean([r for r in records if r.error is None], value)


def _rows(runs: Sequence[Scored], **wanted: str | None) -> list[TableRow]:
    rows = []
    baselines: dict[tuple[Cell, ...], str] = {}
    for run in runs:
        if records := having(run.records, **wanted):
            rows.append(TableRow(run.name, _own(records)))
            baselines.setdefault(tuple(_unedited(records, metric) for metric in METRICS), run.name)
    names = (_UNEDITED if len(baselines) == 1 else f"{_UNEDITED}, on the rows of {name}" for name in baselines.values())
    return rows + [TableRow(name, list(cells)) for name, cells in zip(names, baselines, strict=True)]


def _had_masks(run: Scored) -> bool:
    return bool(run.settings["run"].get("masks"))


def tabulate(runs: Sequence[Scored]) -> Findings:
    tables, columns = [], list(METRICS.values())
    for masks, kind in ((False, "Without masks"), (True, "With masks")):
        alike = [run for run in runs if _had_masks(run) == masks]
        for name, subset in _SUBSETS.items():
            rows = _rows(alike, subset=subset) + _PUBLISHED.get((masks, name), [])
            tables.append(Table(f"{kind}, {name} set", columns, rows, "" if subset else _NOTE, 4, is_headline=True))
        by_type = [
            TableRow(r.name, [mean(having(r.records, category=t), value_of("dino")) for t in TYPES]) for r in alike
        ]
        tables.append(Table(f"{kind}: DINO by type", list(TYPES), by_type, digits=4, radar_top=1))
        tables += [Table(f"{kind}: {each}", columns, _rows(alike, category=each), digits=4) for each in TYPES]

    def figures(records: Sequence[Record]) -> dict[str, Any]:
        return dict(zip(METRICS, (cell.value for cell in _own(records)), strict=True))

    summary = {run.name: {name: figures(having(run.records, subset=s)) for name, s in _SUBSETS.items()} for run in runs}
    caveat = "This measure rewards an editor that changes little, so look at the unedited input's figures too."
    yardstick = Yardstick("DINO similarity to the target", value_of("dino"), caveat=caveat, footing=_had_masks)
    return Findings(tables, {"headlines": summary}, merit=lambda run: yardstick.value, yardsticks=[yardstick])
