"""A benchmark made from the user's own table of images and instructions."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from PIL import Image

from ....engine.common.hashes import short_hash
from ....engine.imaging.masks.mask_files import read_mask
from ....engine.imaging.photos.formats.kinds import READ_SUFFIXES
from ...runs.names import safe_name
from ...runs.rows import Distinct, Row, contents_of
from ...runs.work import Check, RowError, as_rows_fault
from ...tables.reading import read_table
from ..benchmark import Benchmark, Tools, judged
from ..columns import INSTRUCTION, SOURCE, language_code, path_in
from . import tables

_OPTIONAL = {
    "id": ("key", "uid"),
    "category": ("group", "task_type", "type"),
    "language": ("instruction_language", "lang"),
    "target": ("output", "output_image", "after", "gt"),
    "mask": (),
    "caption": ("description",),
}


class Custom(Benchmark):
    name, title = "custom", "Your own benchmark"
    where_from = "The dataset is a CSV or JSON Lines file with the columns source and instruction."
    has_languages = has_masks = True
    may_use = frozenset({"scorer", "clip", "dino"})
    tabulate = staticmethod(tables.tabulate)

    def rows(self, data: Path) -> Iterator[Row]:
        distinct, spellings = Distinct(), dict[str, str]()
        for line in read_table(data, {"source": SOURCE, "instruction": INSTRUCTION}, _OPTIONAL):
            instruction, source = line.text("instruction", required=True), line.text("source", required=True)
            named = PureWindowsPath(source.strip('"'))
            key = line.key("id") or f"{named.stem[:60]}-{short_hash(named.as_posix(), instruction)[:8]}"
            if (own := distinct(key)) != key and line.text("id"):
                raise line.error(f"the id {key!r} appears twice. Give each row its own id, or remove that column.")
            category = line.text("category") or "all"
            fields = {"key": own, "instruction": instruction, "file": named.as_posix(), "caption": line.text("caption")}
            fields["category"] = spellings.setdefault(category.casefold(), category)
            fields["language"] = language_code(line.text("language"))
            present = (name for name in ("source", "target", "mask") if line.text(name))
            yield Row(own, fields, {name: partial(contents_of, path_in(line, name)) for name in present})

    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        return f"{editor}/{safe_name(fields['key'])}.png"

    def other_places(self, editor: str, fields: dict[str, Any]) -> list[str]:
        """An id such as 0001.jpg is the result's name as it is."""
        is_a_file = PureWindowsPath(fields["key"]).suffix.lower() in READ_SUFFIXES
        return [f"{editor}/{safe_name(fields['key'])}"] * is_a_file

    def stamp(self, row: Row, roles: tuple[str, ...] = ("source", "mask")) -> str:
        try:
            return short_hash(row.instruction, *(row.data(role) for role in roles if role in row.pictures))
        except RowError:
            return ""  # the worker meets the same error, and records it

    def mask(self, row: Row, source: Image.Image) -> Image.Image:
        if "mask" not in row.pictures:
            return super().mask(row, source)
        with as_rows_fault():
            return read_mask(Path("its mask"), source, row.photo("mask"))

    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]:
        from ....engine.scoring.metrics.measure import measure

        source = self.source(row)
        target = row.photo("target").seen() if "target" in row.pictures else None
        mask = self.mask(row, source) if "mask" in row.pictures else None
        found = measure(source, result, target, mask, row.fields["caption"], tools.clip, tools.dino)
        values: dict[str, Any] = {name: value if math.isfinite(value) else None for name, value in found.items()}
        return values | (judged(tools.scorer, source, result, row, check) if tools.scorer else {})
