"""The tables of a user's own benchmark: plain means over rows."""

from collections.abc import Sequence

from ..reports.duels import Yardstick
from ..reports.estimates import Value, having, mean, value_of
from ..reports.report import Findings, Table, TableRow
from ..scores import Scored

_JUDGED = ("sc", "pq", "overall")
_MEASURED = ("l1", "l2", "psnr", "ssim", "region_accuracy", "clip_i", "dino", "clip_t", "drift", "cast", "changed")
_NOTE = "Against each row's target, or its source if it has none. An infinite PSNR is left out of the mean."
_YARDSTICKS = {
    "overall": Yardstick("overall score", value_of("overall")),
    "ssim": Yardstick(
        "SSIM",
        value_of("ssim"),
        caveat="In a row without a target, SSIM rewards an editor that changes nothing. Score such rows with --judge.",
    ),
}


def _present(runs: Sequence[Scored], names: Sequence[str]) -> list[str]:
    return [
        name for name in names if any(record.values.get(name) is not None for run in runs for record in run.records)
    ]


def _merit(run: Scored) -> Value:
    return value_of("overall" if _present([run], ["overall"]) else "ssim")


def tabulate(runs: Sequence[Scored]) -> Findings:
    tables = []
    for title, names, note, digits in (("VIEScore", _JUDGED, "", 3), ("Metrics", _MEASURED, _NOTE, 4)):
        columns = _present(runs, names)
        rows = [TableRow(run.name, [mean(run.records, value_of(name)) for name in columns]) for run in runs]
        tables.append(Table(title, columns, rows, note, digits, is_headline=True, uses_judge=names == _JUDGED))
    main = "overall" if _present(runs, ["overall"]) else "ssim"
    for field in ("category", "language"):
        kinds = sorted({record.fields[field] for run in runs for record in run.records})
        rows = [TableRow(r.name, [mean(having(r.records, **{field: k}), value_of(main)) for k in kinds]) for r in runs]
        if len(kinds) > 1:
            tables.append(Table(f"{main} by {field}", kinds, rows, radar_top=10 if main == "overall" else 1))
    names_found = _present(runs, (*_JUDGED, *_MEASURED))
    summary = {run.name: {name: mean(run.records, value_of(name)).value for name in names_found} for run in runs}
    return Findings(tables, {"headlines": summary}, merit=_merit, yardsticks=[_YARDSTICKS[main]])
