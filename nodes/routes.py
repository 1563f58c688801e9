"""The HTTP routes that the commands and the editor need beside ComfyUI's own."""

from dataclasses import asdict

import comfy.model_management
from aiohttp import web

from ..model_loaders.quantization.machine import Machine
from ..model_loaders.quantization.precision import format_to_download
from ..workbench.client.api import DISCARD_ROUTE, MACHINE_ROUTE
from ..workbench.client.presence import WATCH_ROUTE
from ..workbench.client.weights import RELEASES_ROUTE, WEIGHTS_ROUTE
from . import default_files
from .common import running_server
from .editor import agreement, leftovers, live, weights
from .photos import views
from .retouch import panel


def serve() -> None:
    if server := running_server():
        server.routes.get(MACHINE_ROUTE)(_describe)
        server.routes.post(DISCARD_ROUTE)(leftovers.discard)
        server.routes.post(WATCH_ROUTE)(leftovers.watch)
        server.routes.post(WEIGHTS_ROUTE)(weights.describe)
        server.routes.get(RELEASES_ROUTE)(default_files.describe)
        server.routes.post(agreement.ROUTE)(agreement.receive)
        server.routes.post(views.ROUTE)(views.describe)
        server.routes.post(panel.ROUTE)(panel.act)
        server.routes.get(panel.ROUTE)(panel.picture)
        server.routes.get(live.ROUTE)(live.describe)
        server.add_on_prompt_handler(live.announce)


async def _describe(request: web.Request) -> web.Response:
    """Tells the commands what the GPU supports, which /system_stats does not report."""
    machine = Machine.here(comfy.model_management.get_torch_device())
    derived = {"advice": [*map(str, machine.advice())], "download_format": format_to_download("auto", machine)}
    return web.json_response(asdict(machine) | derived)
