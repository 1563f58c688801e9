"""Triplets from before-and-after images, such as a retoucher's own work."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.common.text_files import read_text
from ....engine.imaging.folders import pictures_in
from ....engine.imaging.pairs import check_shapes, match, registered
from ...runs.rows import Row, contents_of
from ...runs.work import Check, Outcome, PlainWorker, RowError, Task, as_rows_fault
from .making import ORIGIN, USER, Made, limited, name_by_content, outcome_of, task_for
from .sides import Sides, find_sides, unsettled

_NAMES = {"source": ("before", "source", "input", "original"), "target": ("after", "target", "output", "edited")}
_ROLES = {name: role for role, names in _NAMES.items() for name in names}
_MARKED = re.compile(rf"(.+?)[-_. ]+\(?({'|'.join(_ROLES)})\)?", re.I)
LEAST_LIKENESS = 0.3


def _halves(folder: Path, given: Sides) -> dict[str, str]:
    """Returns each subfolder's role. There are none if the pairs are told apart by their files' names."""
    names = [each.name for each in sorted(folder.iterdir()) if each.is_dir() and each.name[0] != "."]
    plain = {name: _ROLES[name.lower()] for name in names if name.lower() in _ROLES}
    if given == Sides() and len({*plain.values()}) == 2:
        return plain
    if given == Sides() and any(_MARKED.fullmatch(file.stem) for file in folder.iterdir() if file.is_file()):
        return {}
    found = find_sides(names, given)
    if found.source and found.target:
        return {found.source: "source", found.target: "target"}
    if len(names) > 1:
        raise unsettled(folder, [f"{name}/" for name in names], "pairs")
    return {}


def _found(folder: Path, halves: dict[str, str]) -> dict[str, dict[str, list[Path]]]:
    """Groups the files by name and then by role. A file with no "before" or "after" in its name counts as a source."""
    pairs: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for place in [folder / name for name in halves] or [folder]:
        for file in pictures_in(place):
            marked = _MARKED.fullmatch(file.stem)
            role = halves[place.name] if halves else _ROLES[marked[2].lower() if marked else "source"]
            pairs[(marked[1] if marked else file.stem).casefold()][role].append(file)
    if not any(len(pair) == 2 for pair in pairs.values()):
        raise Step1XError(
            f"{folder} has no pairs. Put them in before/ and after/ under the same names, or call them "
            "NAME_before and NAME_after."
        )
    return pairs


def _unpaired(name: str, role: str, files: list[Path]) -> bytes:
    raise RowError(f"{name} has {len(files)} {_NAMES[role][0]} images, and needs one. Add, remove or rename one.")


@dataclass(frozen=True)
class PairMaker(PlainWorker):
    folder: Path
    instruction: str = ""
    category: str = "ps_human"
    sides: Sides = field(default_factory=Sides)
    """Not among the settings, so that running again with the sides corrected replaces the earlier triplets."""

    @property
    def notes(self) -> list[str]:
        halves = _halves(self.folder, self.sides)
        source, target = (" and ".join(name for name in halves if halves[name] == role) for role in _NAMES)
        return [Sides(source, target).said("folder")] if halves else []

    @property
    def settings(self) -> dict[str, Any]:
        return {"instruction": self.instruction, "category": self.category}

    def tasks(self) -> Iterator[Task]:
        for name, files in _found(self.folder, _halves(self.folder, self.sides)).items():
            pictures = {
                role: partial(contents_of, files[role][0])
                if len(files[role]) == 1
                else partial(_unpaired, name, role, files[role])
                for role in _NAMES
            }
            both = files["source"] + files["target"]
            stem = marked[1] if (marked := _MARKED.fullmatch(both[0].stem)) else both[0].stem
            notes = [*(file.with_suffix(".txt") for file in both[::-1]), self.folder / f"{stem}.txt"]
            own = next((read_text(note, may_be_empty=True).strip() for note in notes if note.is_file()), "")
            fields = {"file": both[0].name, "instruction": own or self.instruction, "category": self.category}
            fields[ORIGIN] = short_hash(str(self.folder), name)
            yield task_for(Row(name_by_content(*both), fields, dict(pictures)))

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
