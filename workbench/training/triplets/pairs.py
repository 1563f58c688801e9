"""Triplets from before-and-after images, such as a retoucher's own work."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common.hashes import short_hash
from ....engine.common.notices import note
from ....engine.imaging.folders import own_instructions_note
from ....engine.imaging.pairs import check_shapes, match, registered
from ...runs.rows import Row, contents_of
from ...runs.work import Check, Outcome, PlainWorker, RowError, Task, as_rows_fault
from .making import ORIGIN, USER, Made, limited, name_by_content, outcome_of, task_for
from .pair_files import NAMES, layout_of
from .sides import Sides

LEAST_LIKENESS = 0.3


def _unpaired(name: str, role: str, files: list[Path]) -> bytes:
    raise RowError(f"{name} has {len(files)} {NAMES[role][0]} images, and needs one. Add, remove or rename one.")


@dataclass(frozen=True)
class PairMaker(PlainWorker):
    folder: Path
    instruction: str = ""
    category: str = "ps_human"
    sides: Sides = field(default_factory=Sides)
    """Not among the settings, so that running again with the sides corrected replaces the earlier triplets."""

    def __post_init__(self) -> None:
        """Says how the folder is read. `tasks` cannot, because a run calls it several times."""
        layout = layout_of(self.folder, self.sides)
        layout.tell_sides()
        pairs = layout.pairs() if self.instruction else []
        note(*own_instructions_note([pair.both[0] for pair in pairs if pair.own_instruction()], len(pairs)))

    @property
    def settings(self) -> dict[str, Any]:
        return {"instruction": self.instruction, "category": self.category}

    def tasks(self) -> Iterator[Task]:
        for pair in layout_of(self.folder, self.sides).pairs():
            name, text = pair.name.casefold(), pair.own_instruction() or self.instruction
            pictures = {
                role: partial(contents_of, files[0]) if len(files) == 1 else partial(_unpaired, name, role, files)
                for role, files in pair.files.items()
            }
            fields = {"file": pair.both[0].name, "instruction": text, "category": self.category}
            fields[ORIGIN] = short_hash(str(self.folder), name)
            yield task_for(Row(name_by_content(*pair.both), fields, dict(pictures)))

    def work(self, job: Row, check: Check) -> Outcome:
        source, target = limited(job.photo().seen()), limited(job.photo("target").seen())
        with as_rows_fault():
            check_shapes(source, target)
        found = match(source, target)
        if found.likeness < LEAST_LIKENESS:
            raise RowError("The two images do not show the same scene and framing. Check their names and crops.")
        how: dict[str, Any] = {"drift": round(found.drift, 4), "likeness": round(found.likeness, 2)}
        # Aligning crops each pair differently, so only these show that two pairs have an image in common.
        how["originals"] = [short_hash(picture.tobytes()) for picture in (source, target)]
        pair = registered(source, target, found)
        return outcome_of(job, [Made(*pair, job.fields["category"], job.instruction, how=how, labelled_by=USER)])
