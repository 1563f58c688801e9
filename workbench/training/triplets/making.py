"""Types and helpers that all the triplet makers share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageOps

from ....engine.common.hashes import short_hash
from ....engine.imaging.files import encoded
from ....engine.imaging.folders import pictures_in
from ...runs.names import safe_name, seed_for
from ...runs.rows import Row, contents_of
from ...runs.work import Outcome, RowError, Task, Worker

LONGEST_SIDE = 2048
TEMPLATE, USER = "template", "user"
ORIGIN = "origin"
"""The field that records which input a row came from. A newer row from the same input replaces the older one."""


@dataclass(frozen=True)
class Made:
    source: Image.Image
    target: Image.Image
    category: str
    instruction: str = ""
    instruction_cn: str = ""
    how: dict[str, Any] = field(default_factory=dict)
    labelled_by: str | dict[str, str] = TEMPLATE


class Maker(Worker, Protocol):
    @property
    def settings(self) -> dict[str, Any]:
        """All the settings that affect what this maker produces from an input."""
        ...

    def tasks(self) -> Iterator[Task]: ...


def outcome_of(job: Row, triplets: Sequence[Made]) -> Outcome:
    """Packs the triplets made from one input. An image that two triplets share is written only once."""
    names: dict[int, str] = {}
    files, entries = {}, []
    for made in triplets:
        for picture in (made.source, made.target):
            if id(picture) not in names:
                name = names[id(picture)] = f"pictures/{safe_name(job.id)[:90]}-{len(names)}.png"
                files[name] = encoded(picture, name)
        texts = {"instruction": made.instruction, "instruction_cn": made.instruction_cn}
        by = made.labelled_by
        labels = {name: by if isinstance(by, str) else by.get(name, USER) for name, text in texts.items() if text}
        places = {"source": names[id(made.source)], "target": names[id(made.target)]}
        entries.append(places | texts | {"category": made.category, "labels": labels, "made": made.how})
    return Outcome({"triplets": entries}, files)


def skipped(reason: str) -> Outcome:
    """Returns the outcome for an input that is unsuitable for a triplet. This does not count as an error."""
    return Outcome({"triplets": [], "skipped": reason})


def limited(picture: Image.Image) -> Image.Image:
    size = (LONGEST_SIDE, LONGEST_SIDE)
    return ImageOps.contain(picture, size, Image.Resampling.LANCZOS) if max(picture.size) > LONGEST_SIDE else picture


def name_by_content(file: Path, *others: Path) -> str:
    """Returns a name that includes a hash of the files, so that different images of one name get separate rows."""
    try:
        return f"{file.stem[:40]}-{short_hash(*map(contents_of, (file, *others)))[:8]}"
    except RowError:
        return file.name  # the row reports this error when it is processed


def task_for(row: Row) -> Task:
    return Task(row.id, short_hash(repr(row.fields)), row.fields, row.fetched)


def picture_rows(folder: Path) -> Iterator[tuple[Path, Row]]:
    seen = set()
    for file in pictures_in(folder):
        if (identity := name_by_content(file)) not in seen:
            seen.add(identity)
            yield file, Row(identity, {"file": file.name}, {"source": partial(contents_of, file)})


def variant_of(row: Row, name: str, **fields: Any) -> Task:
    return task_for(Row(f"{row.id}-{name}", row.fields | fields, row.pictures))


def random_for(identity: str, seed: int) -> np.random.RandomState:
    return np.random.RandomState(seed_for(identity, seed))
