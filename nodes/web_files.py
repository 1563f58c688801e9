"""Serves the pack's scripts, help pages and templates when its folder's name is not plain ASCII, or has a space.

ComfyUI serves them by static routes. aiohttp percent-encodes such a route and then compares it with the decoded
request, so under those names it never matches.
"""

from pathlib import Path
from urllib.parse import quote

from aiohttp import web

_FOLDERS = {"extensions": "js", "workflow_templates": "workflows"}


def serve(pack: Path) -> None:
    """`pack` is the folder as it stands in custom_nodes, which may be a link."""
    if quote(pack.name) == pack.name:
        return
    from server import PromptServer

    if not hasattr(PromptServer, "instance"):  # ComfyUI as a library, with no editor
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

    name = "".join(f"\\U{ord(letter):08x}" for letter in pack.name)  # re.escape leaves braces, which routes reserve
    PromptServer.instance.routes.get(f"/{{route:{'|'.join(_FOLDERS)}}}/{{pack:{name}}}/{{file:.+}}")(send)
