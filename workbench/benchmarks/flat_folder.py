"""Finds each row's result in a folder that has all of an editor's results directly in it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ...engine.common.errors import Step1XError
from ...engine.common.notices import note
from ...engine.imaging.folders import pictures_in
from ...engine.imaging.photos.formats.kinds import READ_SUFFIXES
from ..runs.rows import Row

_TELLING = {"language": "--language", "instructions": "--instructions", "category": "--category"}


def is_flat(folder: Path) -> bool:
    return any(file.suffix.lower() in READ_SUFFIXES for file in folder.iterdir())


def has_images(folder: Path) -> bool:
    return any(file.suffix.lower() in READ_SUFFIXES for file in folder.rglob("*"))


def file_named_for(folder: Path, row: Row) -> Path | None:
    names = _names(row)
    return next(
        (f for f in sorted(folder.glob("*")) if f.suffix.lower() in READ_SUFFIXES and _plain(f.stem) in names), None
    )


def match_files(folder: Path, rows: Iterable[Row]) -> dict[str, Path]:
    """A file's name has the row's key, and before or after it whichever parts of the row's id tell it from others."""
    named: dict[str, list[Row]] = defaultdict(list)
    for row in (Row(row.id, row.fields, {}) for row in rows):
        for name in _names(row):
            named[name].append(row)
    found, unused = dict[str, Path](), []
    for file in pictures_in(folder):
        if not (alike := named.get(_plain(file.stem), [])):
            unused.append(file.name)
        elif len(alike) > 1:
            raise Step1XError(_ambiguous(file, alike))
        elif found.setdefault(alike[0].id, file) != file:
            raise Step1XError(f"{file} and {found[alike[0].id].name} are both for the row {alike[0].id}. Remove one.")
    if not found:
        example = next((_file_name(alike[0]) for alike in named.values()), "ID.png")
        raise Step1XError(f"No image in {folder} is named after a chosen row. Give each its row's id, as in {example}.")
    if unused:
        note(f"{len(unused):,} images match no chosen row, such as {unused[0]}.")
    return found


def _names(row: Row) -> set[str]:
    key = _without_suffix(row.fields["key"])
    parts = row.id.removesuffix(row.fields["key"]).strip("/").split("/")
    marks = [*parts, " ".join(parts), " ".join(parts[::-1])]
    return {_plain(name) for mark in ("", *marks) for name in (f"{mark} {key}", f"{key} {mark}")}


def _ambiguous(file: Path, rows: list[Row]) -> str:
    options = [option for name, option in _TELLING.items() if len({row.fields.get(name) for row in rows}) > 1]
    choose = f"Choose among them with {options[0]}, or put" if options and options[0] != "--category" else "Put"
    return (
        f"{file} fits {len(rows)} rows, such as {rows[0].id} and {rows[1].id}. "
        f"{choose} the whole id in its name, as in {_file_name(rows[0])}."
    )


def _file_name(row: Row) -> str:
    return _without_suffix(row.id.replace("/", "_")) + ".png"


def _without_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in READ_SUFFIXES else name


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]+", " ", name).strip().casefold()
