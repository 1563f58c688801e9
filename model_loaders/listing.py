"""List the checkpoints that the loader nodes offer.

A name from a workflow is only looked up in this list, and never used as a path, so it cannot reach any other file.
"""

from pathlib import Path

import folder_paths

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from .parts import Kind
from .release.finding import OLD_PACKS_FOLDERS, Shelves, is_usable


def checkpoints(kind: Kind) -> dict[str, Path]:
    """Return by name every checkpoint that Step1X Load Release could take.

    If two have the same name, the first in ComfyUI's search order keeps it, and the other gets its folder's name too.
    """
    found = {path.name: path for path in reversed(known_folders(kind.direct)) if path.exists()}
    shelves = Shelves(lambda folder: known_folders(folder) or [Path(folder_paths.models_dir, folder)])
    for folder, root, path in shelves.checkpoints(kind):
        name, is_mixed = path.relative_to(root).as_posix(), folder in OLD_PACKS_FOLDERS  # those hold all three parts
        if is_usable(path, kind) if is_mixed else found.setdefault(name, path).resolve() != path.resolve():
            found.setdefault(f"{root.name}/{name}", path)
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
