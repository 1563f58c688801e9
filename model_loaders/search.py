"""Search a models folder for checkpoints: files, sets of shards, and folders. This module does not import ComfyUI."""

import os
from collections.abc import Iterator
from pathlib import Path

from .checkpoint import FOLDER_FILES, SHARD, SUFFIXES


def search(root: Path, component: str, pipelines_only: bool) -> Iterator[Path]:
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
