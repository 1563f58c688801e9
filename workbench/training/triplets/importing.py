"""Copy triplets from the publisher's metadata.json, HumanEdit or a table, to filter and caption them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ....engine.common.hashes import short_hash
from ...runs.rows import Distinct, Row
from ...runs.work import Check, Outcome, PlainWorker, RowError, Task
from .making import ORIGIN, Made, limited, outcome_of, task_for
from .reading import read_triplets, sides_note
from .sides import Sides, ask_to_check


def _contents(row: Row) -> list[bytes]:
    """Returns the bytes of the row's images if they are separate files, which a user may replace.

    HumanEdit's are not.
    """
    try:
        return [row.data(role) for role in row.pictures] if len(row.fields["files"]) == len(row.pictures) else []
    except RowError:
        return []  # the row reports this error when it is processed


@dataclass(frozen=True)
class Importer(PlainWorker):
    path: Path
    sides: Sides
    """Not among the settings, so that importing again with the sides corrected replaces the earlier triplets."""

    def __post_init__(self) -> None:
        if said := sides_note(self.path, self.sides):
            ask_to_check(said)

    @property
    def settings(self) -> dict[str, Any]:
        return {"from": str(self.path.resolve())}

    def tasks(self) -> Iterator[Task]:
        distinct = Distinct()
        for row in read_triplets(self.path, sides=self.sides):
            # Ids come from content, not line numbers, so rows can be added later.
            identity = distinct(short_hash(*row.fields["files"], row.instruction, *_contents(row)))
            yield task_for(replace(row, id=identity, fields=row.fields | {ORIGIN: "import"}))

    def work(self, job: Row, check: Check) -> Outcome:
        fields, (source, target) = job.fields, (limited(job.photo(role).seen()) for role in ("source", "target"))
        labels = dict.fromkeys(("instruction", "instruction_cn"), "imported") | fields.get("labels", {})
        texts, how = (job.instruction, fields["instruction_cn"]), fields.get("made", {})
        return outcome_of(job, [Made(source, target, fields["category"], *texts, how, labels)])
