"""Removes the copies of photos that the commands put in the temp folder, also after a command that was killed."""

import asyncio
import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import folder_paths
from aiohttp import web

from ...workbench.client.presence import CLIENT_KEY
from ..common import running_server

_THROWAWAY = re.compile(r"(step1x-[0-9a-f]{32}(_\d+)?|ComfyUI_temp_[a-z]{5}_\d+_)\.png")
_CLIENT = re.compile("[0-9a-f]{16}")
_PAUSE = 0.25  # seconds
_watches: dict[str, asyncio.Task[None]] = {}


def is_commands_run() -> bool:
    server = running_server()
    return bool(server) and any(CLIENT_KEY in job[3] for job in server.prompt_queue.get_current_queue_volatile()[0])


async def discard(request: web.Request) -> web.Response:
    """Deletes a command's uploads and previews from the temp folder, which would otherwise grow with every image."""
    _delete(request.query.getall("name", []))
    return web.json_response({})


async def watch(request: web.Request) -> web.Response:
    """When this client's WebSocket closes, its jobs are cancelled and its files are deleted."""
    if not _CLIENT.fullmatch(client := request.query.get("client", "")):
        return web.Response(status=400)
    if client not in _watches:
        _watches[client] = asyncio.create_task(_clear_up_after(client))
        _watches[client].add_done_callback(lambda _: _watches.pop(client))
    return web.json_response({})


async def _clear_up_after(client: str) -> None:
    server = running_server()
    queue = server.prompt_queue

    def is_theirs(job: Any) -> bool:
        return bool(job[3].get(CLIENT_KEY) == client)

    while client in server.sockets:
        await asyncio.sleep(_PAUSE)
    while True:
        await asyncio.sleep(_PAUSE)  # a last upload or job may still be arriving
        while queue.delete_queue_item(is_theirs):
            pass
        if not (running := list(filter(is_theirs, queue.get_current_queue_volatile()[0]))):
            break
        queue.interrupt_if_running(running[0][1])
    uploads = Path(folder_paths.get_temp_directory()).glob(f"step1x-{client}*")
    runs = [run for run in queue.get_history().values() if is_theirs(run["prompt"])]
    _delete([*(file.name for file in uploads), *_previews_of(runs)])


def _previews_of(runs: list[dict[str, Any]]) -> Iterator[str]:
    """Preview Image reuses the name of a deleted file, so a file that is newer than the run belongs to another."""
    for run in runs:
        ended = max(data["timestamp"] for _, data in run["status"]["messages"]) + 1  # in whole milliseconds
        for image in (image for output in run["outputs"].values() for image in output.get("images", ())):
            with contextlib.suppress(OSError):
                written = Path(folder_paths.get_temp_directory(), image["filename"]).stat().st_mtime * 1000
                if image.get("type") == "temp" and written <= ended:
                    yield image["filename"]


def _delete(names: Iterable[str]) -> None:
    for name in filter(_THROWAWAY.fullmatch, names):
        with contextlib.suppress(OSError):  # Windows cannot delete a file that is still being served
            Path(folder_paths.get_temp_directory(), name).unlink()
