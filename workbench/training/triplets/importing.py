"""Copy triplets from the publisher's metadata.json, HumanEdit or a table, to filter and caption them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...hashes import short_hash
from ...runs.rows import Distinct, Row
from ...runs.work import Check, Outcome, PlainWorker, RowError, Task
from .making import ORIGIN, Made, limited, outcome_of, task_for
from .reading import read_triplets


def _contents(row: Row) -> list[bytes]:
    """Of pictures that are files of their own, and so may be replaced. HumanEdit's are not."""
    try:
        return [row.data(role) for role in row.pictures] if len(row.fields["files"]) == len(row.pictures) else []
    except RowError:
        return []  # its row fails, and says why


@dataclass(frozen=True)
class Importer(PlainWorker):
    path: Path

    @property
    def settings(self) -> dict[str, Any]:
        return {"from": str(self.path.resolve())}

    def tasks(self) -> Iterator[Task]:
        distinct = Distinct()
        for row in read_triplets(self.path):  # named by what it says, not by its line, so that rows may be added
            identity = distinct(short_hash(*row.fields["files"], row.instruction, *_contents(row)))
            yield task_for(replace(row, id=identity, fields=row.fields | {ORIGIN: "import"}))

    def work(self, job: Row, check: Check) -> Outcome:
        fields, (source, target) = job.fields, (limited(job.photo(role).rgb) for role in ("source", "target"))
        labels = dict.fromkeys(("instruction", "instruction_cn"), "imported") | fields.get("labels", {})
        made = Made(
            source,
            target,
            fields["category"],
            job.instruction,
            fields["instruction_cn"],
            fields.get("made", {}),
            labels,
        )
        return outcome_of(job, [made])
