"""A report as one HTML page, with its tables beside it as JSON, CSV, Markdown and LaTeX."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ...engine.imaging.photos.reading import read_photo
from ..runs.journal import Record
from ..tables.writing import json_bytes
from .benchmark import Benchmark
from .freshness import result_of
from .grading import preview_name, small
from .reports.duels import Duel
from .reports.for_papers import as_latex, as_markdown
from .reports.pages import data_url, render
from .reports.radar import radar_of
from .reports.report import Report, about, costs_of
from .scores import Scored

_SHOWN = 6


def write_report(report: Report, benchmark: Benchmark, page: Path) -> None:
    runs = [about(run) | {"galleries": _galleries(report, benchmark, run)} for run in report.runs]
    for run in runs:
        run["settings_text"] = json.dumps(run["settings"], ensure_ascii=False, indent=1)
        run["costs"] = costs_of(run)
    tables = [(table, radar_of(table)) for table in report.tables]
    duels = [(duel, _contrasts(benchmark, duel)) for duel in report.duels]
    beside = {
        "CSV": (page.with_suffix(".csv"), report.as_csv()),
        "JSON": (page.with_suffix(".json"), json_bytes(report.as_json())),
        # report.md or report.tex may be the user's own paper
        "Markdown": (page.with_name(f"{page.stem}_tables.md"), as_markdown(report).encode(errors="replace")),
        "LaTeX": (page.with_name(f"{page.stem}_tables.tex"), as_latex(report).encode(errors="replace")),
    }
    for file, data in beside.values():
        _check_replaceable(file, data[:24])
    # These names start with the report's name, so that the authors' own summary.json is never replaced.
    beside |= {
        name: (page.with_name(f"{page.stem}_{name}"), json_bytes(each)) for name, each in report.findings.files.items()
    }
    links = {label: quote(os.fsencode(file.name)) for label, (file, _) in beside.items()}
    html = render("report.html", report=report, tables=tables, runs=runs, duels=duels, links=links)
    _check_replaceable(page, html[: html.index(b"<title>")])
    files = {page: html} | dict(beside.values())
    for file, data in files.items():
        atomic.write_bytes(file, data)


def _check_replaceable(file: Path, opening: bytes) -> None:
    """Only an earlier report may be overwritten. It is recognised by starting with the same bytes as the new one."""
    if file.exists():
        with file.open("rb") as stream:
            if stream.read(len(opening)) != opening:
                raise Step1XError(f"{file} already exists and is not a report. Give the page another name with -o.")


def _galleries(report: Report, benchmark: Benchmark, run: Scored) -> dict[str, list[dict[str, Any]]]:
    if report.findings.merit is None:
        return {}
    merit = report.findings.merit(run)
    merits = [(value, r.id, r) for r in run.records if r.error is None and (value := merit.of(r)) is not None]
    ranked = [record for *_, record in sorted(merits, key=lambda entry: entry[:2], reverse=True)]
    count = min(_SHOWN, (len(ranked) + 1) // 2)
    ends = {"Best": ranked[:count], "Worst": ranked[count:][::-1][:count]}
    return {title: [_item(benchmark, run, record) for record in records] for title, records in ends.items() if records}


def _contrasts(benchmark: Benchmark, duel: Duel) -> dict[str, list[list[dict[str, Any]]]]:
    return {
        name: [[_item(benchmark, duel.ahead, pair.ahead), _item(benchmark, duel.behind, pair.behind)] for pair in pairs]
        for name, pairs in duel.most_different.items()
        if pairs
    }


def _item(benchmark: Benchmark, run: Scored, record: Record) -> dict[str, Any]:
    result = result_of(benchmark, run, record)
    beside = result and benchmark.source_beside(result)
    values = record.values
    words = [record.fields.get("question"), values.get("reply"), *values.get("reasons", {}).values()]
    return {
        "id": record.id,
        "editor": run.name,
        "instruction": record.fields["instruction"],
        "pictures": [_preview(run.folder / preview_name(record.id) if run.folder else beside), _preview(result)],
        "numbers": ", ".join(f"{name} {value:.3g}" for name, value in values.items() if isinstance(value, int | float)),
        "words": [text[:600] for text in words if text],
    }


def _preview(file: Path | None) -> str | None:
    try:
        return data_url(small(read_photo(file).seen())) if file else None
    except Step1XError:
        return None  # the page then says that the image is missing
