"""Looks at the nodes that load an editing node's image, for what would spoil the result without a word."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io
from comfy_execution.graph_utils import is_link
from comfy_execution.utils import get_executing_context

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, Words, sentences, warn
from ...engine.imaging.photos.formats.common import SEVERAL_PICTURES
from ...engine.imaging.photos.headers import is_plain, lying_size
from ...engine.imaging.photos.painting import orientation_of
from ...engine.imaging.photos.spoiling import faults_of_copy
from ...engine.imaging.tensors import to_picture
from .files import EDITORS_COPY, is_editors_copy, path_of, problem_with, read

_STOCK_LOADERS = ("LoadImage", "LoadImageOutput")
_MOST_SEARCHED = 200


def check_loaders(node: type[io.ComfyNode], *inputs: str) -> None:
    """Warns about the files that reach the node's `inputs`. Its schema needs `io.Hidden.dynprompt`."""
    workflow, running = getattr(node.hidden, "dynprompt", None), get_executing_context()
    if workflow is None or running is None:  # called directly from Python, so there is no workflow
        return
    for key, loader in _loaders(workflow, running.node_id, inputs):
        name = loader["inputs"].get("image")
        if not isinstance(name, str) or problem_with(name):
            continue
        path = path_of(name)
        if loader["class_type"] in _STOCK_LOADERS and (fault := _spoiled(name, path, path.stat().st_mtime_ns)):
            warn(fault)
        if is_editors_copy(path) and not _is_used(workflow, [key, 1]) and _has_mask(path):
            warn(Notice("photos.unused_mask"))


def _loaders(workflow: Any, node_id: str, inputs: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Stops at this pack's other nodes, which have looked further themselves."""
    waiting, seen = [workflow.get_node(node_id)["inputs"].get(name) for name in inputs], set()
    while waiting:
        if not is_link(link := waiting.pop()) or link[0] in seen:
            continue
        seen.add(link[0])
        before = workflow.get_node(link[0])
        if before["class_type"] in (*_STOCK_LOADERS, "Step1XLoadPhoto"):
            yield link[0], before
        elif not before["class_type"].startswith("Step1X") or before["class_type"] == "Step1XPairInstructions":
            waiting += before["inputs"].values()


def _is_used(workflow: Any, output: list[Any]) -> bool:
    return any(output in workflow.get_node(key)["inputs"].values() for key in workflow.all_node_ids())


def _has_mask(copy: Path) -> bool:
    alpha = read(copy).alpha
    return alpha is not None and alpha.getextrema() != (255, 255)


@functools.lru_cache(maxsize=64)
def _spoiled(name: str, path: Path, _modified: int) -> Words | None:
    """Load Image is run again and compared with our reader, so that this stays true when ComfyUI changes."""
    if path.name.startswith(EDITORS_COPY):
        turned = _turned_original(path)
        return Notice("photos.editor_turned", file=turned.name) if turned else None
    if is_plain(path):
        return None
    from nodes import LoadImage

    try:
        faults = faults_of_copy(to_picture(LoadImage().load_image(name)[0][0]), read(path))
    except Step1XError as error:
        is_expected = error.args[0].values.get("reason") == SEVERAL_PICTURES
        return None if is_expected else sentences(Notice("photos.maybe_spoiled"), error)
    return Notice("photos.spoiled", file=path.name, faults=faults) if faults else None


def _turned_original(copy: Path) -> Path | None:
    """The mask editor's copy does not name its photo, so that is looked for among the newest uploads."""
    files = (file for file in Path(folder_paths.get_input_directory()).glob("[!.]*") if not file.is_symlink())
    painted = read(copy)
    for file in sorted(filter(Path.is_file, files), key=lambda each: -each.stat().st_mtime)[:_MOST_SEARCHED]:
        try:
            if lying_size(file) == painted.size and orientation_of(painted, read(file)) not in (None, 1):
                return file
        except Step1XError:
            continue
    return None
