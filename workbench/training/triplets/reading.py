"""Reads triplets from a dataset folder, a metadata.json, a table or HumanEdit.

A triplet is a `Row` with `source` and `target` images. Its `instruction` may be empty until it is captioned.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.imaging.files import to_png
from ...benchmarks.custom.benchmark import INSTRUCTION, SOURCE, path_in
from ...benchmarks.humanedit.benchmark import HumanEdit
from ...runs.rows import Row, contents_of
from ...runs.work import RowError, as_rows_fault
from ...tables.files import read_json
from ...tables.reading import Line, read_table

FORMAT_VERSION = 1
MANIFEST, TRIPLETS, METADATA = "dataset.json", "triplets.jsonl", "metadata.json"
MAX_TRIPLETS = 500_000
# The publisher's file is a JSON object keyed by the targets' paths. The table reader returns those keys as `id`.
_REQUIRED = {"source": ("ref_image_path", *SOURCE), "target": ("output", "output_image", "after", "edited", "id")}
_OPTIONAL = {"instruction": ("caption", *INSTRUCTION), "instruction_cn": ("chinese",), "category": ("task_type",)}


def read_manifest(root: Path) -> dict[str, Any]:
    manifest = read_json(root / MANIFEST)
    if not isinstance(manifest, dict) or manifest.get("version") != FORMAT_VERSION:
        raise Step1XError(f"{root / MANIFEST} was not written by this version of the pack. Update the pack.")
    return manifest


def read_triplets(path: Path, confined: bool = False) -> Iterator[Row]:
    """With `confined`, images outside the dataset folder are refused. Use it for datasets that may not be trusted."""
    if not path.exists():
        raise Step1XError(f"{path} does not exist. Name a dataset's folder, a metadata.json or a table.")
    if confined:
        _check_links(path)
    if (path / MANIFEST).is_file():
        read_manifest(path)
        if not (path / TRIPLETS).is_file() or not (path / TRIPLETS).stat().st_size:
            raise Step1XError(f"{path} has no kept triplet with an instruction. See its contact_sheet.html for why.")
        path = path / TRIPLETS
    elif (path / METADATA).is_file():
        path = path / METADATA
    elif path.is_dir() and next(path.rglob("*.parquet"), None) is None:
        raise Step1XError(f"{path} has no {MANIFEST} or {METADATA}. Make a dataset of it with `step1x dataset make`.")
    rows = _from_humanedit(path) if path.is_dir() or path.suffix == ".parquet" else _from_table(path, confined)
    for count, row in enumerate(rows, 1):
        if count > MAX_TRIPLETS:
            raise Step1XError(f"{path} has over {MAX_TRIPLETS:,} triplets, which is the limit. Split it.")
        yield row


def _check_links(folder: Path) -> None:
    """Refuses index files that link outside the folder. The images are checked separately, as each one is read."""
    listing = (folder / name for name in (MANIFEST, TRIPLETS, METADATA))
    for file in chain(listing, folder.rglob("*.parquet"), folder.rglob("*.arrow")):
        if not file.resolve().is_relative_to(folder.resolve()):
            raise Step1XError(f"{file.name} is a link that leads outside the dataset's folder. Copy the file there.")


def _from_table(file: Path, confined: bool) -> Iterator[Row]:
    for line in read_table(file, _REQUIRED, _OPTIONAL):
        fields: dict[str, Any] = {name: line.text(name) for name in _OPTIONAL}
        fields["category"] = fields["category"] or "imported"
        fields |= {name: line.cells[name] for name in ("made", "labels") if isinstance(line.cells.get(name), dict)}
        fields["files"] = [line.text(name) for name in _REQUIRED]
        pictures = {name: partial(_picture, line, name, confined) for name in _REQUIRED}
        yield Row(f"{line.place} ({line.text('target')[-80:]})", fields, dict(pictures))


def _picture(line: Line, name: str, confined: bool) -> bytes:
    with as_rows_fault():
        file = path_in(line, name, probe=not confined)
    # Check the path as text first. On Windows, merely accessing a network path sends the user's credentials there.
    root = line.file.parent
    if confined and not (
        file.is_relative_to(root) and "\0" not in str(file) and file.resolve().is_relative_to(root.resolve())
    ):
        raise RowError(f"Its {name} is outside the dataset's folder. Copy it there, or use `step1x train`.")
    return contents_of(file)


def _from_humanedit(path: Path) -> Iterator[Row]:
    benchmark = HumanEdit()
    for row in benchmark.rows(path):
        fields = {"instruction": row.instruction, "instruction_cn": "", "category": row.fields["category"]}
        fields["labels"] = {"instruction": "HumanEdit's annotators"}
        fields["files"] = [row.id]
        source = partial(lambda own: to_png(benchmark.source(own)), row)
        yield Row(row.id, fields, {"source": source, "target": row.pictures["target"]})
