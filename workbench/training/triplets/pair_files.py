"""Finds the before-and-after pairs in a folder, by their subfolders or by the endings of their names."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ....engine.common.errors import Step1XError
from ....engine.imaging.folders import own_instruction, pictures_in
from .sides import Sides, ask_to_check, find_sides, unsettled

NAMES = {"source": ("before", "source", "input", "original"), "target": ("after", "target", "output", "edited")}
_ROLES = {name: role for role, names in NAMES.items() for name in names}
_ENDING = re.compile(r"(.+?)[-_. ]+\(?([^\W_]+)\)?")


@dataclass(frozen=True)
class Pair:
    name: str
    folder: Path
    files: dict[str, list[Path]]
    """By role. A whole pair has one file for each."""

    @property
    def both(self) -> list[Path]:
        return self.files["source"] + self.files["target"]

    def own_instruction(self) -> str:
        places = [*self.both[::-1], self.folder / f"{self.name}.txt"]
        return next(filter(None, (own_instruction(place, may_have_none=True) for place in places)), "")


@dataclass(frozen=True)
class Layout:
    folder: Path
    halves: dict[str, str]
    """Each subfolder's role. There are none if the pairs are told apart by their files' names."""
    endings: dict[str, str]
    """The role of each word that ends a name."""

    def tell_sides(self) -> None:
        roles = self.halves or dict(self.endings.items() - _ROLES.items())
        source, target = (" and ".join(name for name in roles if roles[name] == role) for role in NAMES)
        if source and target:
            ask_to_check(Sides(source, target).said("folder" if self.halves else "ending"))

    def pairs(self) -> list[Pair]:
        """A file that has no known ending counts as a source."""
        pairs: dict[str, Pair] = {}
        for place in [self.folder / name for name in self.halves] or [self.folder]:
            for file in pictures_in(place):
                name, ending = _split(file)
                name = name if ending in self.endings else file.stem
                role = self.halves[place.name] if self.halves else self.endings.get(ending, "source")
                pair = pairs.setdefault(name.casefold(), Pair(name, self.folder, {each: [] for each in NAMES}))
                pair.files[role].append(file)
        if not any(all(pair.files.values()) for pair in pairs.values()):
            raise Step1XError(
                f"{self.folder} has no pairs. Put them in before/ and after/ under the same names, call them "
                "NAME_before and NAME_after or NAME_start and NAME_end, or name the endings with --source and --target."
            )
        return list(pairs.values())


def layout_of(folder: Path, given: Sides) -> Layout:
    names = [each.name for each in sorted(folder.iterdir()) if each.is_dir() and each.name[0] != "."]
    plain = {name: _ROLES[name.lower()] for name in names if name.lower() in _ROLES}
    if given == Sides() and len({*plain.values()}) == 2:
        return Layout(folder, plain, _ROLES)
    if endings := _endings(folder, given, names):
        return Layout(folder, {}, endings)
    found = find_sides(names, given)
    if found.source and found.target:
        return Layout(folder, {found.source: "source", found.target: "target"}, _ROLES)
    if len(names) > 1:
        raise unsettled(folder, [f"{name}/" for name in names], "pairs")
    return Layout(folder, {}, _ROLES)


def _endings(folder: Path, given: Sides, subfolders: list[str]) -> dict[str, str]:
    """Returns nothing if the names in the folder itself do not tell pairs apart."""
    by_name = defaultdict[str, set[str]](set)
    for name, ending in (_split(file) for file in folder.iterdir() if file.is_file()):
        by_name[name.casefold()].add(ending)
    present = {ending for own in by_name.values() for ending in own} - {""}
    if given == Sides():
        # "End" is also an ordinary word, as in dead_end.jpg, so it counts only if it has a "start" somewhere.
        if any({"start", "end"} <= own for own in by_name.values()):
            return _ROLES | {"start": "source", "end": "target"}
        return _ROLES if present & _ROLES.keys() else {}
    if not present or {name.casefold() for name in subfolders} & {given.source.casefold(), given.target.casefold()}:
        return {}
    if subfolders and not present & {name.strip("-_. ").lower() for name in (given.source, given.target)}:
        return {}
    found = find_sides(sorted(present), given)
    if not found.target:
        raise unsettled(folder, sorted(present), "pairs")
    return {ending: role for ending, role in ((found.source, "source"), (found.target, "target")) if ending}


def _split(file: Path) -> tuple[str, str]:
    match = _ENDING.fullmatch(file.stem)
    return (match[1], match[2].lower()) if match else (file.stem, "")
