"""The HTTP routes that the commands and the editor need beside ComfyUI's own."""

import contextlib
import re
from dataclasses import asdict
from pathlib import Path

import comfy.model_management
import folder_paths
from aiohttp import web

from ...model_loaders.quantization.machine import Machine
from ...model_loaders.quantization.precision import format_to_download
from ...workbench.client.api import DISCARD_ROUTE, MACHINE_ROUTE
from ..common import running_server
from ..photos import views
from . import agreement, live

_THROWAWAY = re.compile(r"(step1x-[0-9a-f]{32}(_\d+)?|ComfyUI_temp_[a-z]{5}_\d+_)\.png")


def serve() -> None:
    if server := running_server():
        server.routes.get(MACHINE_ROUTE)(_describe)
        server.routes.post(DISCARD_ROUTE)(_discard)
        server.routes.post(agreement.ROUTE)(agreement.receive)
        server.routes.post(views.ROUTE)(views.describe)
        server.routes.get(live.ROUTE)(live.describe)
        server.add_on_prompt_handler(live.announce)


async def _describe(request: web.Request) -> web.Response:
    """Tells the commands what the GPU supports, which /system_stats does not report."""
    machine = Machine.here(comfy.model_management.get_torch_device())
    derived = {"advice": machine.advice(), "download_format": format_to_download("auto", machine)}
    return web.json_response(asdict(machine) | derived)


async def _discard(request: web.Request) -> web.Response:
    """Deletes a command's uploads and previews from the temp folder, which would otherwise grow with every image."""
    for name in filter(_THROWAWAY.fullmatch, request.query.getall("name", [])):
        with contextlib.suppress(OSError):  # Windows cannot delete a file that is still being served
            Path(folder_paths.get_temp_directory(), name).unlink()
    return web.json_response({})
