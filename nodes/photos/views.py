"""Copies of photos that a browser can show, in ComfyUI's temp folder.

A browser cannot show a TIFF, HEIC or RAW file, and the mask editor ignores a JPEG's orientation. They get such a copy
to show, and the nodes still read the photo itself.
"""

import asyncio
from pathlib import Path

import folder_paths
from aiohttp import web
from comfy_api.latest import io, ui
from PIL import Image

from ...engine.common import atomic
from ...engine.common.errors import Step1XError, explaining_os_errors
from ...engine.common.hashes import short_hash
from ...engine.common.notices import Notice, in_every_language
from ...engine.imaging.arrays import as_picture
from ...engine.imaging.files import encoded, to_png
from ...engine.imaging.photos.headers import is_plain
from ...engine.imaging.photos.photo import Photo
from .files import path_of, problem_with, read

ROUTE = "/step1x_edit/photo"
_FOLDER, _PREVIEW = "step1x_views", "step1x-preview-"
_PREVIEW_SIDE, _MOST_VIEWS = 2048, 32
_shown_files: dict[str, str] = {}
"""The file that each preview shows, by the hash of the preview's pixels. Copying and pasting keeps nothing else."""


def preview_of(photo: Photo, name: str) -> ui.SavedResult:
    """Saves a small copy of a result. `name` is the result's own file, as an `image` widget would name it."""
    picture = photo.seen_within(_PREVIEW_SIDE)
    _shown_files[key := _hash_of(picture)] = name
    atomic.write_bytes(file := _folder() / f"{_PREVIEW}{key}.png", to_png(picture))
    return ui.SavedResult(file.name, _FOLDER, io.FolderType.temp)


def file_behind(name: str) -> str:
    """Returns the name of the result, if `name` is its preview that was pasted or dropped back. Otherwise `name`."""
    path = path_of(name)
    is_preview = path.name.startswith(_PREVIEW)
    if not (is_preview or (path.parent.name == "pasted" and _shown_files)):
        return name
    shown = _shown_files.get(_hash_of(read(path).rgb))
    if shown and not problem_with(shown):
        return shown
    if is_preview:
        raise Step1XError(Notice("photos.only_a_preview"))
    return name


async def describe(request: web.Request) -> web.Response:
    """Answers with the photo's real name and, if the browser needs one, with its copy. Or else with the error."""
    try:
        return web.json_response(await asyncio.to_thread(_described, request.query.get("image", "")))
    except Step1XError as error:
        return web.json_response({"error": in_every_language(error)})


@explaining_os_errors()
def _described(name: str) -> dict[str, str]:
    if is_plain(path := path_of(name := file_behind(name))):
        return {"name": name}
    key = short_hash(repr((path, path.stat().st_mtime_ns, path.stat().st_size)))
    if (file := next(_folder().glob(f"view-{key}.*"), None)) is None:
        picture = as_picture(read(path).view())
        file = _folder() / f"view-{key}{'.png' if picture.mode == 'RGBA' else '.jpg'}"
        atomic.write_bytes(file, encoded(picture, file.name))
    file.touch()
    for old in sorted(_folder().glob("view-*"), key=lambda each: each.stat().st_mtime)[:-_MOST_VIEWS]:
        old.unlink(missing_ok=True)
    return {"name": name, "view": f"{_FOLDER}/{file.name} [temp]"}


def _folder() -> Path:
    return Path(folder_paths.get_temp_directory(), _FOLDER)


def _hash_of(picture: Image.Image) -> str:
    return short_hash(repr(picture.size), picture.tobytes())
