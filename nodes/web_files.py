"""Serves the pack's scripts, help pages and templates when its folder's name is not plain ASCII, or has a space.

ComfyUI serves these files through static routes. aiohttp percent-encodes a static route but compares it with the
decoded request path, so the route never matches for such a folder name.
"""

from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from .common import running_server

_FOLDERS = {"extensions": "js", "workflow_templates": "workflows"}


def serve(pack: Path) -> None:
    """Add the route if it is needed. `pack` is the path inside custom_nodes, with any symlink left unresolved."""
    if quote(pack.name) == pack.name or not (server := running_server()):
        return
    files = {
        (route, file.relative_to(pack / folder).as_posix()): file
        for route, folder in _FOLDERS.items()
        for file in (pack / folder).rglob("*.*")
    }

    async def send(request: web.Request) -> web.StreamResponse:
        if file := files.get((request.match_info["route"], request.match_info["file"])):
            return web.FileResponse(file)
        raise web.HTTPNotFound

    # Escape every character, because re.escape would keep braces, which have a special meaning in a route.
    name = "".join(f"\\U{ord(letter):08x}" for letter in pack.name)
    server.routes.get(f"/{{route:{'|'.join(_FOLDERS)}}}/{{pack:{name}}}/{{file:.+}}")(send)
