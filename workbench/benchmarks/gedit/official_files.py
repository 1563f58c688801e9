"""Writes GEdit-Bench's official CSV score files, and reads those of both versions of the official scripts."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath

from ....engine.common.errors import NoRowsError
from ...runs.journal import Record
from ...tables.reading import Line, read_table
from ...tables.writing import csv_bytes
from ..columns import language_code
from ..scores import Scored
from .dataset import GROUPS, INTERSECTION, fields_of, identity, result_path

# "sementics" is the official scripts' spelling.
_HEADER = (
    "key",
    "edited_image",
    "instruction",
    "sementics_score",
    "quality_score",
    "intersection_exist",
    "instruction_language",
)
_REQUIRED = {name: () for name in _HEADER[3:]} | {"sementics_score": ("semantics_score",)}
_OPTIONAL = {name: () for name in (*_HEADER[:3], "source_image")}
_NAME = re.compile(rf"(?P<editor>.+)_(?P<group>{'|'.join(GROUPS)})_((all|en|cn|zh)_)?(vie|gpt)_score\.csv", re.I)


def official_files(scored: Scored) -> dict[str, bytes]:
    """A row that failed is left out, as the official scripts leave out a missing one."""
    groups = defaultdict(list)
    for record in scored.records:
        if record.error is None and (fields := record.fields)["category"] in GROUPS:
            picture, scores = result_path(scored.editor, fields), (record.values["sc"], record.values["pq"])
            is_shared = INTERSECTION in fields["subsets"]
            groups[fields["category"]].append(
                [fields["key"], picture, fields["instruction"], *scores, is_shared, fields["language"]]
            )
    stem = f"{scored.editor}/{scored.label}/{scored.editor}"
    return {f"{stem}_{group}_all_vie_score.csv": csv_bytes(_HEADER, rows, False) for group, rows in groups.items()}


def read_official(folder: Path, wanted: Callable[[Path], bool]) -> Iterator[Scored]:
    found: dict[tuple[str, Path], dict[str, Record]] = defaultdict(dict)
    for file in sorted(filter(wanted, folder.rglob("*.[cC][sS][vV]"))):
        if (name := _NAME.fullmatch(file.name)) and not file.name.startswith("."):
            # Rows are stored by id, because the first official script repeats rows when it resumes.
            found[name["editor"], file.parent] |= {each.id: each for each in _records(file, name["group"].lower())}
    for (editor, place), records in found.items():
        place = place.resolve().parent if place.name == "eval_results_new" else place.resolve()
        root = next((parent.parent for parent in (place, *place.parents) if parent.name == editor), folder)
        yield Scored(editor, place.name, [records[key] for key in sorted(records)], root)


def _records(file: Path, group: str) -> Iterator[Record]:
    try:
        for line in read_table(file, _REQUIRED, _OPTIONAL):
            key = line.text("key") or PureWindowsPath(line.text("edited_image")).stem or line.place
            language = language_code(line.text("instruction_language", required=True))
            if language not in ("en", "cn"):
                raise line.error(f"instruction_language is {language[:20]!r}. Write en or cn.")
            fields = fields_of(group, language, key, line.text("instruction"), line.flag("intersection_exist"))
            yield _record(line, fields)
    except NoRowsError:  # the official script writes a file without rows for an empty group
        return


def _record(line: Line, fields: dict[str, object]) -> Record:
    sc, pq = line.number("sementics_score"), line.number("quality_score")
    if sc is None or pq is None or not (0 <= sc <= 10 and 0 <= pq <= 10):
        return Record(identity(fields), fields=fields, error="The row's score is empty, or outside 0 to 10.")
    return Record(identity(fields), fields=fields, values={"sc": sc, "pq": pq, "overall": math.sqrt(sc * pq)})
