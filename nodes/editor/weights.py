"""Tells a command the hash of each model file that it names. A name is only looked up in ComfyUI's lists."""

import asyncio
from pathlib import Path

import folder_paths
from aiohttp import web

from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash
from ...engine.releases import BUILT_IN
from ...model_loaders.fingerprints import checkpoint_fingerprint, lora_fingerprint
from ...model_loaders.listing import checkpoints
from ...model_loaders.parts import PARTS
from ...workbench.client.weights import ANY, LORA

_NOT_WEIGHTS = ("custom_nodes", "configs")


async def describe(request: web.Request) -> web.Response:
    """Takes a list of [kind, name]. Answers with a hash for each, or null if there is no such file."""
    try:
        files = [(str(kind), str(name).replace("\\", "/")) for kind, name in await request.json()]
    except (ValueError, TypeError):
        return web.Response(status=400, text="Send a list of [kind, name].")
    try:
        return web.json_response(await asyncio.to_thread(_hashes, files))
    except (Step1XError, OSError) as error:
        return web.Response(status=422, text=str(error))


def _hashes(files: list[tuple[str, str]]) -> list[str | None]:
    kinds = {kind for kind, _ in files}
    parts = {part: checkpoints(PARTS[part]) for part in PARTS if kinds & {part, ANY}}
    folders = sorted(_model_folders()) if ANY in kinds else ["loras"]
    listed = {folder: {n.replace("\\", "/") for n in folder_paths.get_filename_list(folder)} for folder in folders}

    def hash_of(kind: str, name: str) -> str | None:
        own = [part for part in parts if kind in (part, ANY) and name in parts[part] and name not in BUILT_IN]
        found = [checkpoint_fingerprint(parts[part][name], PARTS[part].component) for part in own]
        for folder in folders if kind == ANY else ["loras"] * (kind == LORA):
            if name in listed[folder] and (path := folder_paths.get_full_path(folder, name)):
                found.append(lora_fingerprint(Path(path)))
        return short_hash(*sorted(set(found))) if found else None

    return [hash_of(kind, name) for kind, name in files]


def _model_folders() -> list[str]:
    """Those whose files are told by their suffix. The others may be any folder, such as a dataset's."""
    known = folder_paths.folder_names_and_paths
    return [name for name, (_, suffixes) in known.items() if name not in _NOT_WEIGHTS and any(suffixes)]
