"""A dataset folder. Each `step1x dataset` step keeps a run inside it, and the training files are built from those."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.version import VERSION
from ...runs.folder import MANIFEST as RUN_MANIFEST
from ...runs.folder import Run, inside
from ...runs.names import is_plain
from ...runs.rows import Row, contents_of
from ...runs.runner import Tally, run_rows
from ...runs.work import Pool
from ...tables.writing import json_bytes
from .making import ORIGIN, Maker
from .reading import FORMAT_VERSION, MANIFEST, METADATA, TRIPLETS, read_manifest

_MADE = "made"


class Dataset:
    def __init__(self, root: Path, may_be_new: bool = False) -> None:
        self.root = root
        self.manifest: dict[str, Any] = {"version": FORMAT_VERSION}
        if (root / MANIFEST).is_file():
            self.manifest = read_manifest(root)
        elif not may_be_new:
            raise Step1XError(
                f"{root} was not made by this pack. Import it with `step1x dataset make import {root} -o NEW`."
            )
        elif any((root / name).exists() for name in (METADATA, TRIPLETS)):
            raise Step1XError(f"{root} contains another tool's dataset, which is never overwritten. Name a new folder.")

    def note(self, **entries: Any) -> None:
        self.manifest |= entries | {"pack_version": VERSION}
        atomic.write_bytes(self.root / MANIFEST, json_bytes(self.manifest))

    def run(self, name: str) -> Run:
        return Run(inside(self.root, name))

    def make(self, kind: str, name: str, maker: Maker, pool: Pool, skip_failed: bool = False) -> tuple[Run, Tally]:
        if not is_plain(name):
            raise Step1XError(f"The name {name!r} cannot be a folder name. Choose a plainer one with --name.")
        next(maker.tasks(), None)  # a wrong input is refused before anything is written
        self.note()
        run = self.run(f"{_MADE}/{name}")
        run.hold_to({"kind": kind, "maker": maker.settings}, "give these triplets another --name")
        tally = run_rows(run, maker.tasks, maker, pool, skip_failed)
        run.note(retired=_retired(run, maker))
        return run, tally

    def named_sides(self, name: str, place: Path) -> list[str]:
        """Returns the source and the target as the user last named them for this input. Either may be empty."""
        return self._sides(name).get(str(place), ["", ""])

    def remember_sides(self, name: str, place: Path, sides: list[str]) -> None:
        self.run(f"{_MADE}/{name}").note(sides=self._sides(name) | {str(place): sides})

    def _sides(self, name: str) -> dict[str, list[str]]:
        return self.run(f"{_MADE}/{name}").manifest.get("sides", {}) if is_plain(name) else {}

    def triplets(self) -> Iterator[Row]:
        """Yields every triplet that was made, including filtered-out ones, with any captions applied."""
        captions = self.run("captions").journal
        for run in map(Run, sorted(file.parent for file in self.root.glob(f"{_MADE}/*/{RUN_MANIFEST}"))):
            retired = set(run.manifest.get("retired", ()))
            for record in (record for record in run.journal if record.error is None and record.id not in retired):
                for number, entry in enumerate(record.values["triplets"]):
                    identity = f"{run.folder.name}/{record.id}/{number}"
                    places = {role: f"{_MADE}/{run.folder.name}/{entry[role]}" for role in ("source", "target")}
                    inputs = {name: record.fields[name] for name in record.fields.keys() - {*entry, ORIGIN}}
                    made = {"by": run.settings["kind"], **dict(sorted(inputs.items())), **entry["made"]}
                    fields = entry | places | {"made": made}
                    fields["as_made"] = {name: entry[name] for name in ("instruction", "instruction_cn", "labels")}
                    caption = captions.get(identity)
                    if caption and caption.fields["as_made"] == fields["as_made"]:
                        texts = caption.fields["before"] if caption.error else caption.values
                        fields |= {name: texts[name] for name in fields["as_made"]}
                    pictures = {role: partial(contents_of, inside(self.root, place)) for role, place in places.items()}
                    yield Row(identity, fields, dict(pictures))

    def publish(self, kept: Iterable[Row]) -> None:
        """Writes the files that training reads. Their paths are relative to the dataset folder."""
        rows = [
            {"id": row.id} | {k: v for k, v in row.fields.items() if k != "as_made"} for row in kept if row.instruction
        ]
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        atomic.write_bytes(self.root / TRIPLETS, lines.encode(errors="replace"))
        metadata = {row["target"]: {"ref_image_path": row["source"], "caption": row["instruction"]} for row in rows}
        atomic.write_bytes(self.root / METADATA, json_bytes(metadata))


def _retired(run: Run, maker: Maker) -> list[str]:
    """Returns the ids of rows that newer rows from the same input have replaced, as after correcting an image or
    caption.
    """
    origins = {task.id: task.fields.get(ORIGIN) for task in maker.tasks()}
    present, before = set(origins.values()) - {None}, set(run.manifest.get("retired", ()))
    gone = (record for record in run.journal if record.error is None and record.id not in origins)
    return [record.id for record in gone if record.id in before or record.fields.get(ORIGIN) in present]


def skipped_in(run: Run) -> Counter[str]:
    return Counter(record.values["skipped"] for record in run.journal if "skipped" in record.values)
