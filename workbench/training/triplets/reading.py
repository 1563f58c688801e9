"""Reads triplets from a dataset folder, a metadata.json, a table or HumanEdit.

A triplet is a `Row` with `source` and `target` images. Its `instruction` may be empty until it is captioned.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.notices import Notice
from ....engine.imaging.files import to_png
from ....engine.imaging.photos.formats.kinds import READ_SUFFIXES
from ...benchmarks.columns import INSTRUCTION, SOURCE, path_in
from ...benchmarks.humanedit.benchmark import HumanEdit
from ...runs.rows import Row, contents_of
from ...runs.work import RowError, as_rows_fault
from ...tables.files import read_json
from ...tables.reading import Aliases, Line, WrongColumnsError, folded, read_table
from .sides import PICTURE_NAMES, Sides, find_sides, unsettled

FORMAT_VERSION = 1
MANIFEST, TRIPLETS, METADATA = "dataset.json", "triplets.jsonl", "metadata.json"
MAX_TRIPLETS = 500_000
TABLES = (METADATA, "metadata.csv", "metadata.jsonl")
_FOUND = Sides()
# The publisher's file is a JSON object keyed by the targets' paths. The table reader returns those keys as `id`.
_USUAL = {"source": ("ref_image_path", *SOURCE), "target": ("output", "output_image", "after", "edited", "id")}
_OPTIONAL = {
    "instruction": ("caption", *INSTRUCTION, "edit_prompt"),
    "instruction_cn": ("chinese",),
    "category": ("task_type",),
}


def read_manifest(root: Path) -> dict[str, Any]:
    manifest = read_json(root / MANIFEST)
    if not isinstance(manifest, dict) or manifest.get("version") != FORMAT_VERSION:
        raise Step1XError(Notice("datasets.other_version", file=root / MANIFEST))
    return manifest


def read_triplets(path: Path, confined: bool = False, sides: Sides = _FOUND) -> Iterator[Row]:
    """With `confined`, images outside the dataset folder are refused. Use it for datasets that may not be trusted."""
    table = _table_of(path, confined)
    if table is None and sides != _FOUND:
        raise Step1XError("HumanEdit says itself which image is the source. Leave out --source and --target.")
    rows = _from_table(table, confined, sides) if table else _from_humanedit(path)
    for count, row in enumerate(rows, 1):
        if count > MAX_TRIPLETS:
            raise Step1XError(Notice("datasets.too_many", path=path, limit=MAX_TRIPLETS))
        yield row


def sides_note(path: Path, sides: Sides = _FOUND) -> Notice | None:
    """Says which column is the source, unless the dataset is in a format that leaves no doubt."""
    table = _table_of(path, confined=False)
    found = _columns(table, sides)[0] if table and table.name != TRIPLETS else None
    return found.said(Notice("datasets.column")) if found and found.target != "id" else None


def _table_of(path: Path, confined: bool) -> Path | None:
    """None for HumanEdit."""
    if not path.exists():
        raise Step1XError(Notice("datasets.not_found", path=path))
    if confined:
        _check_links(path)
    if (path / MANIFEST).is_file():
        read_manifest(path)
        if not (path / TRIPLETS).is_file() or not (path / TRIPLETS).stat().st_size:
            raise Step1XError(Notice("datasets.nothing_kept", path=path))
        return path / TRIPLETS
    if not path.is_dir():
        return None if path.suffix == ".parquet" else path
    if (path / METADATA).is_file():
        return path / METADATA
    if next(path.rglob("*.parquet"), None):
        return None
    if table := next((path / name for name in TABLES if (path / name).is_file()), None):
        return table
    raise Step1XError(Notice("datasets.no_table", path=path, manifest=MANIFEST, metadata=METADATA))


def _check_links(folder: Path) -> None:
    """Refuses index files that link outside the folder. The images are checked separately, as each one is read."""
    listing = (folder / name for name in (MANIFEST, TRIPLETS, *TABLES))
    for file in chain(listing, folder.rglob("*.parquet"), folder.rglob("*.arrow")):
        if not file.resolve().is_relative_to(folder.resolve()):
            raise Step1XError(Notice("datasets.link_leads_outside", name=file.name))


def _columns(file: Path, given: Sides) -> tuple[Sides, Aliases]:
    """Returns the two columns as the file spells them, and as `read_table` is to be asked for them."""
    if given == _FOUND:
        with suppress(WrongColumnsError):
            line = next(read_table(file, _USUAL))
            if not _other_text(line) & {*(usual := [line.spellings[role] for role in _USUAL])}:
                return Sides(*usual), _USUAL
    telling = [*PICTURE_NAMES, "instruction", *_OPTIONAL["instruction"]]  # any of these shows which line is the header
    line = next(read_table(file, {given.source or given.target or "image": telling}))
    header, others = list(line.spellings.values()), _other_text(line) if given == _FOUND else set()
    found = find_sides([name for name in header if name not in others or folded(name) == "prompt"], given)
    if not (found.source and found.target):
        raise unsettled(file, header, "import")
    return found, {found.source: (), found.target: ()}


def _other_text(line: Line) -> set[str]:
    """The columns that evidently name no image. One called `source` may say where an image is from."""
    cells = {line.spellings[name]: cell for name, cell in line.cells.items() if cell not in (None, "")}
    others = {name for name, cell in cells.items() if not _names_a_picture(cell)}
    return others if len(cells) - len(others) > 1 else set()


def _names_a_picture(cell: Any) -> bool:
    return str(cell).lower().rstrip("\"'] ").endswith(tuple(READ_SUFFIXES))


def _from_table(file: Path, confined: bool, given: Sides) -> Iterator[Row]:
    required = _columns(file, given)[1]
    columns = dict(zip(("source", "target"), required, strict=True))
    for line in read_table(file, required, _OPTIONAL):
        for name in columns.values():  # trainers that take several source images give a list
            if isinstance(cell := line.cells.get(name), list) and len(cell) == 1:
                line.cells[name] = cell[0]
        fields: dict[str, Any] = {name: line.text(name) for name in _OPTIONAL}
        fields["category"] = fields["category"] or "imported"
        fields |= {name: line.cells[name] for name in ("made", "labels") if isinstance(line.cells.get(name), dict)}
        fields["files"] = [line.text(name) for name in columns.values()]
        pictures = {role: partial(_picture, line, role, name, confined) for role, name in columns.items()}
        yield Row(f"{line.place} ({line.text(columns['target'])[-80:]})", fields, dict(pictures))


def _picture(line: Line, role: str, name: str, confined: bool) -> bytes:
    with as_rows_fault():
        file = path_in(line, name, probe=not confined)
    # Check the path as text first. On Windows, merely accessing a network path sends the user's credentials there.
    root = line.file.parent
    if confined and not (
        file.is_relative_to(root) and "\0" not in str(file) and file.resolve().is_relative_to(root.resolve())
    ):
        which = Notice("datasets.source") if role == "source" else Notice("datasets.target")
        raise RowError(Notice("datasets.image_is_outside", image=which))
    return contents_of(file)


def _from_humanedit(path: Path) -> Iterator[Row]:
    benchmark = HumanEdit()
    for row in benchmark.rows(path):
        fields = {"instruction": row.instruction, "instruction_cn": "", "category": row.fields["category"]}
        fields["labels"] = {"instruction": "HumanEdit's annotators"}
        fields["files"] = [row.id]
        source = partial(lambda own: to_png(benchmark.source(own)), row)
        yield Row(row.id, fields, {"source": source, "target": row.pictures["target"]})
