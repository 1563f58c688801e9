"""List the checkpoints that the loader nodes offer.

A name from a workflow is only looked up in this list, and never used as a path, so it cannot reach any other file.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import folder_paths

from ..engine.common.errors import Step1XError
from .checkpoint import FOLDER_FILES, SHARD, SUFFIXES
from .parts import MODEL, Kind


def checkpoints(kind: Kind) -> dict[str, Path]:
    """Return the checkpoints by name. If two have the same name, the first in ComfyUI's search order is used."""
    found = {path.name: path for path in reversed(known_folders(kind.direct)) if path.exists()}
    for folder in dict.fromkeys([kind.folder, "diffusers", MODEL.folder]):
        for root in known_folders(folder):
            for path in _search(root, kind.component, pipelines_only=folder != kind.folder):
                found.setdefault(path.relative_to(root).as_posix(), path)
    return dict(sorted(found.items()))


def resolve(kind: Kind, name: str) -> Path:
    path = checkpoints(kind).get(name.replace("\\", "/"))
    if path is None:
        raise Step1XError(
            f"There is no {name!r} in models/{kind.folder} or models/diffusers. "
            "Choose one from the list, or download it with the Step1X Download node."
        )
    return path


def known_folders(folder: str) -> list[Path]:
    """Return the paths for a ComfyUI folder name. The list is empty if the name is not registered."""
    known = folder in folder_paths.folder_names_and_paths
    return [Path(root) for root in folder_paths.get_folder_paths(folder)] if known else []


def _search(root: Path, component: str, pipelines_only: bool) -> Iterator[Path]:
    visited = set()
    for place, folders, names in os.walk(root, followlinks=True):
        here, real = Path(place), os.path.realpath(place)
        is_pipeline = here != root and ("model_index.json" in names or {"transformer", "text_encoder"} <= {*folders})
        if is_pipeline and component in folders:
            yield here
        folders[:] = [] if is_pipeline or real in visited else [name for name in folders if not name.startswith(".")]
        if not (pipelines_only or is_pipeline or real in visited):
            yield from _in_folder(here, sorted(names), is_root=here == root)
        visited.add(real)


def _in_folder(folder: Path, names: list[str], is_root: bool) -> Iterator[Path]:
    files = [name for name in names if name.lower().endswith(SUFFIXES) and not name.startswith(".")]
    shards = [name for name in files if SHARD.fullmatch(name)]
    parts = shards + [name for name in files if name in FOLDER_FILES and "config.json" in names and not is_root]
    if is_root:
        yield from (folder / name for name in shards if "-00001-of-" in name)
    elif parts or any(name.endswith(".safetensors.index.json") for name in names):
        yield folder
    yield from (folder / name for name in files if name not in parts)
