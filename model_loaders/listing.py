"""List the checkpoints that the loader nodes offer.

A name from a workflow is only looked up in this list, and never used as a path, so it cannot reach any other file.
"""

from pathlib import Path

import folder_paths

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from .parts import MODEL, Kind
from .search import search


def checkpoints(kind: Kind) -> dict[str, Path]:
    """Return the checkpoints by name. If two have the same name, the first in ComfyUI's search order is used."""
    found = {path.name: path for path in reversed(known_folders(kind.direct)) if path.exists()}
    for folder in dict.fromkeys([kind.folder, "diffusers", MODEL.folder]):
        for root in known_folders(folder):
            for path in search(root, kind.component, pipelines_only=folder != kind.folder):
                found.setdefault(path.relative_to(root).as_posix(), path)
    return dict(sorted(found.items()))


def resolve(kind: Kind, name: str) -> Path:
    path = checkpoints(kind).get(name.replace("\\", "/"))
    if path is None:
        raise Step1XError(Notice("models.not_listed", name=name, folder=kind.folder))
    return path


def known_folders(folder: str) -> list[Path]:
    """Return the paths for a ComfyUI folder name. The list is empty if the name is not registered."""
    known = folder in folder_paths.folder_names_and_paths
    return [Path(root) for root in folder_paths.get_folder_paths(folder)] if known else []
