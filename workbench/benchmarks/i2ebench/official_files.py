"""I2EBench's official score files: EditEval and EditEval_ori."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...runs.journal import Record
from ...tables.reading import Line, read_table
from ...tables.writing import json_bytes
from ..questions import is_right
from ..scores import DEFAULT_LABEL, Scored
from .dataset import DIMENSIONS, QUESTIONS, REGION, STYLE, SUFFIXES, identity


def metric_of(dimension: str) -> str:
    return "VLM_judgement" if dimension in QUESTIONS else {STYLE: "clip_score", REGION: REGION}.get(dimension, "SSIM")


def official_name(scored: Scored) -> str:
    return scored.editor if scored.label == DEFAULT_LABEL else f"{scored.editor}-{scored.label}"


def official_files(scored: Scored) -> dict[str, bytes]:
    files: dict[str, dict[str, Any]] = defaultdict(dict)
    for record in (record for record in scored.records if record.error is None):
        fields, values, dimension = record.fields, record.values, record.fields["category"]
        row = {"image": fields["key"], "dataset": dimension, "prompt": fields["instruction"]}
        row["evaluation"] = {metric_of(dimension): values["reply" if dimension in QUESTIONS else "score"]}
        if dimension in QUESTIONS:
            row |= {"question": fields["question"], "gt": fields["answer"], "final_judgement": values["verdict"]}
        name = f"EditEval{SUFFIXES[fields['instructions']]}/{dimension}/{official_name(scored)}.json"
        files[name][fields["number"] or fields["key"]] = row | ({} if dimension == STYLE else {"type": fields["type"]})
    return {name: json_bytes(rows) for name, rows in files.items()}


def read_official(folder: Path, wanted: Callable[[Path], bool]) -> Iterator[Scored]:
    editors: dict[str, list[Record]] = defaultdict(list)
    for wording, suffix in SUFFIXES.items():
        for dimension in DIMENSIONS:
            for file in sorted(filter(wanted, folder.glob(f"EditEval{suffix}/{dimension}/[!.]*.json"))):
                required = dict.fromkeys(["image", "evaluation", *(["final_judgement"] * (dimension in QUESTIONS))], ())
                lines = read_table(file, required, dict.fromkeys(("prompt", "type", "question"), ()))
                editors[file.stem] += [_record(line, wording, dimension) for line in lines]
    return (Scored(editor, DEFAULT_LABEL, records, folder) for editor, records in sorted(editors.items()))


def _record(line: Line, wording: str, dimension: str) -> Record:
    fields = {"category": dimension, "instructions": wording, "key": line.text("image", required=True)}
    fields |= {"instruction": line.text("prompt"), "type": line.text("type"), "question": line.text("question")}
    if not isinstance(line.cells["evaluation"], dict):
        raise line.error("evaluation is not an object. Check that the file is one of EditEval's.")
    evaluation = Line(line.file, line.place, line.cells["evaluation"])
    values: dict[str, Any]
    if dimension in QUESTIONS:
        values = {"score": float(is_right(line.text("final_judgement"))), "reply": evaluation.text("VLM_judgement")}
    else:
        values = {"score": evaluation.number(metric_of(dimension))}
    error = f"It has no {metric_of(dimension)}." if values["score"] is None else None
    return Record(identity(fields), fields=fields, values=values, error=error)
