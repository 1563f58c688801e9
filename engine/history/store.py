"""The files of a retouching's edits. Each is written once under a new name, and never changed."""

import contextlib
import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from ..common import atomic
from ..imaging.arrays import Array
from .edits import Asked, Edit, Made
from .tiles import Tiles

Name = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
_Loaded = TypeVar("_Loaded", Tiles, Made)


class StoredEdit(BaseModel):
    id: Name
    colours: Name
    mask: Name
    strength: float = Field(ge=0, le=1)
    is_hidden: bool


class _StoredMade(BaseModel):
    instruction: str
    options: dict[str, Any]
    replaces: Name | None
    box: tuple[int, int, int, int]
    area: Name
    first_mask: Name
    below: Name


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder, self._loaded = folder, dict[str, Any]()

    def write(self, edit: Edit) -> StoredEdit:
        made, asked = edit.made, edit.made.asked
        facts = {"area": asked.area, "first_mask": made.first_mask, "below": made.below}
        for tiles in (edit.colours, edit.mask, *facts.values()):
            arrays = {f"{left}_{top}": tile for (left, top), tile in tiles.by_place.items()}
            self._write(tiles.name, arrays, is_packed=tiles is not edit.colours)
            self._loaded[tiles.name] = tiles
        self._write(made.id, {"parts": made.parts} | ({} if made.picture is None else {"picture": made.picture}), True)
        if not (file := self._folder / f"{made.id}.json").exists():
            words = {"instruction": asked.instruction, "options": asked.options, "replaces": asked.replaces}
            names = {key: tiles.name for key, tiles in facts.items()}
            atomic.write_bytes(file, json.dumps(words | {"box": made.box} | names, indent=1).encode())
        self._loaded[made.id] = made
        own = {"colours": edit.colours.name, "mask": edit.mask.name}
        return StoredEdit(id=edit.id, strength=edit.strength, is_hidden=edit.is_hidden, **own)

    def read(self, stored: StoredEdit) -> Edit:
        made = self._once(stored.id, self._made)
        return Edit(made, self._tiles(stored.colours), self._tiles(stored.mask), stored.strength, stored.is_hidden)

    def tidy(self, on_disk: Collection[StoredEdit], in_ram: Collection[StoredEdit]) -> None:
        """Deletes the files, and forgets the pixels, that these edits do not need."""
        needed = self._names(on_disk)
        for file in self._folder.glob("*"):
            if file.stem not in needed and file.suffix in (".npz", ".json", ".tmp"):
                with contextlib.suppress(OSError):
                    file.unlink()
        self._loaded = {name: self._loaded[name] for name in self._names(in_ram) & self._loaded.keys()}

    def _names(self, edits: Collection[StoredEdit]) -> set[str]:
        names = {name for each in edits for name in (each.id, each.colours, each.mask)}
        facts = [self._facts(name) for name in {each.id for each in edits}]
        return names | {name for each in facts for name in (each.area, each.first_mask, each.below)}

    def _write(self, name: str, arrays: Mapping[str, Any], is_packed: bool) -> None:
        if not (path := self._folder / f"{name}.npz").exists():
            with atomic.replacing(path) as scratch, scratch.open("wb") as file:
                (np.savez_compressed if is_packed else np.savez)(file, **arrays)

    def _arrays(self, name: str) -> dict[str, Array]:
        with np.load(self._folder / f"{name}.npz") as file:
            return dict(file)

    def _facts(self, name: str) -> _StoredMade:
        return _StoredMade.model_validate_json((self._folder / f"{name}.json").read_bytes())

    def _once(self, name: str, load: Callable[[str], _Loaded]) -> _Loaded:
        if name not in self._loaded:
            self._loaded[name] = load(name)
        return self._loaded[name]

    def _tiles(self, name: str) -> Tiles:
        def load(name: str) -> Tiles:
            found = ((key.partition("_"), tile) for key, tile in self._arrays(name).items())
            return Tiles({(int(left), int(top)): tile for (left, _, top), tile in found}, name)

        return self._once(name, load)

    def _made(self, name: str) -> Made:
        facts, arrays = self._facts(name), self._arrays(name)
        asked = Asked(facts.instruction, facts.options, self._tiles(facts.area), facts.replaces)
        first_mask, below = self._tiles(facts.first_mask), self._tiles(facts.below)
        return Made(asked, facts.box, arrays.get("picture"), first_mask, arrays["parts"], below, name)
