"""Reads the rated edits and images that an assessor is trained on, from IE-Bench-4k or from a user's own table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ....engine.common.errors import Step1XError
from ....engine.scoring.metrics.opinion import Item
from ...runs.rows import Row, contents_of
from ...tables.reading import Line, read_table
from ..columns import INSTRUCTION, path_in
from ..shards import HubDataset, picture_in, read_shards
from .opinion_files import OVERALL, RATER, RATING, Opinions

NAME = "iebench"
HUB = HubDataset("Coobiw/IE-Bench-4k")
_REQUIRED = {
    "source": ("source_image", "input", "input_image", "before"),
    "edited": ("result", "edit", "edited_image", "output", "after"),
    "instruction": INSTRUCTION,
    "rating": RATING,
}


@dataclass(frozen=True)
class RatedEdits:
    rows: Callable[[], Iterator[Row]]
    """Each row has a `source` image and an `edited` image."""
    opinions: Opinions


def item_for(row_id: str) -> Item:
    return "", row_id


def read_rated(given: Path) -> RatedEdits:
    path = HUB.fetch() if str(given) == NAME and not given.exists() else given
    if not path.exists():
        raise Step1XError(f"{path} does not exist. Name a table of ratings, a copy of IE-Bench-4k, or `{NAME}`.")
    entries = _from_shards if path.is_dir() or path.suffix in (".parquet", ".arrow") else _from_table
    opinions = Opinions()
    for line, row in entries(path):
        if (value := line.number("rating")) is not None:
            opinions.add(line, OVERALL, item_for(row.id), line.text("rater").casefold(), value)

    def rows() -> Iterator[Row]:
        waiting = set(opinions.aspects[OVERALL])
        for _, row in entries(path):
            if item_for(row.id) in waiting:
                waiting.remove(item_for(row.id))
                yield row

    return RatedEdits(rows, opinions)


def _from_shards(path: Path) -> Iterator[tuple[Line, Row]]:
    for number, (row, cells) in enumerate(read_shards(path, ["edit_inst", "answer"], ["images"]), 1):
        pictures = {name: picture_in(cells["images"], place) for place, name in enumerate(("source", "edited"))}
        line = Line(path, f"row {number}", {"rating": row["answer"]})
        yield line, Row(str(number), {"instruction": str(row["edit_inst"] or "")}, pictures)


def _from_table(file: Path) -> Iterator[tuple[Line, Row]]:
    for line in read_table(file, _REQUIRED, {"rater": RATER}):
        pictures = {name: partial(contents_of, path_in(line, name)) for name in ("source", "edited")}
        instruction = line.text("instruction", required=True)
        identity = " | ".join([line.text("source"), line.text("edited"), instruction])
        yield line, Row(identity, {"instruction": instruction}, pictures)
