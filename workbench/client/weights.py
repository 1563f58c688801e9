"""Asks a server which weights its names stand for, so that a file that was replaced under its name is noticed."""

import sys
from collections.abc import Sequence

from ...engine.common.errors import Step1XError
from .api import Graph, Server
from .graphs import Models

WEIGHTS_ROUTE = "/step1x_edit/weights"
LORA, ANY = "lora", "any"
"""The kinds of file that the route knows, besides a release's three parts."""
_LONGEST_NAME = 500


def weights_of(server: Server, models: Models) -> dict[str, str]:
    """Returns each file's name and hash, by its role. The test models, which are part of the pack, are left out."""
    roles = {part: (part, getattr(models, part)) for part in ("model", "encoder", "vae")}
    roles |= {f"{LORA} {number}": (LORA, name) for number, name in enumerate(models.loras, 1)}
    if (hashes := _asked(server, list(roles.values()))) is None:
        raise Step1XError(f"The pack at {server.url} is older than this one. Update it there, and restart ComfyUI.")
    named = zip(roles.items(), hashes, strict=True)
    return {role: f"{name.replace(chr(92), '/').rpartition('/')[2]} {own}" for (role, (_, name)), own in named if own}


def weights_in(server: Server, graph: Graph) -> dict[str, str]:
    """Returns the hash of each model file that a widget of the workflow names."""
    values = (value for node in graph.values() for value in node["inputs"].values())
    names = sorted({value for value in values if isinstance(value, str) and len(value) < _LONGEST_NAME})
    if (hashes := _asked(server, [(ANY, name) for name in names])) is None:
        print(
            f"warning: {server.url} lacks this version of the pack. So a replaced model file goes unnoticed, and "
            "copies of the images stay in its temp folder until it restarts.",
            file=sys.stderr,
        )
        return {}
    return {name: own for name, own in zip(names, hashes, strict=True) if own}


def _asked(server: Server, files: Sequence[tuple[str, str]]) -> list[str | None] | None:
    """None means that the server does not have the route."""
    response = server.request("POST", WEIGHTS_ROUTE, json=files)
    if response.status_code in (404, 405):
        return None
    if not response.ok:
        raise Step1XError(f"ComfyUI cannot read a model file. {response.text[:400]}")
    return response.json()
