"""Asks a server which model files it would take, and for their hashes, so that a replaced file is noticed."""

from typing import Any

from ...engine.common.errors import Step1XError
from ...engine.common.notices import warn
from .api import Graph, Server
from .graphs import Models

WEIGHTS_ROUTE = "/step1x_edit/weights"
RELEASES_ROUTE = "/step1x_edit/releases"
LORA, ANY = "lora", "any"
"""The kinds of file that the route knows, besides a release's three parts."""
_LONGEST_NAME = 500


def weights_of(server: Server, models: Models) -> dict[str, str]:
    """Returns each file's name and hash, by its role. The test models, which are part of the pack, are left out."""
    roles = {part: (part, getattr(models, part)) for part in ("model", "encoder", "vae")}
    roles |= {f"{LORA} {number}": (LORA, name) for number, name in enumerate(models.loras, 1)}
    if (hashes := server.ask("POST", WEIGHTS_ROUTE, json=list(roles.values()))) is None:
        raise _outdated(server)
    named = zip(roles.items(), hashes, strict=True)
    return {role: f"{name.replace(chr(92), '/').rpartition('/')[2]} {own}" for (role, (_, name)), own in named if own}


def weights_in(server: Server, graph: Graph) -> dict[str, str]:
    """Returns the hash of each model file that a widget of the workflow names."""
    values = (value for node in graph.values() for value in node["inputs"].values())
    names = sorted({value for value in values if isinstance(value, str) and len(value) < _LONGEST_NAME})
    if (hashes := server.ask("POST", WEIGHTS_ROUTE, json=[(ANY, name) for name in names])) is None:
        warn(
            f"{server.url} lacks this version of the pack. So a replaced model file goes unnoticed, and "
            "copies of the images stay in its temp folder until it restarts."
        )
        return {}
    return {name: own for name, own in zip(names, hashes, strict=True) if own}


def releases_on(server: Server, precision: str = "auto", model: str | None = None) -> dict[str, dict[str, Any]]:
    """For each release, the `names` of the files that Step1X Load Release would take, and why any were `passed_over`.

    With `model`, there is only the release of that file.
    """
    found = server.ask("GET", RELEASES_ROUTE, params={"precision": precision, "model": model})
    if found is None:
        raise _outdated(server)
    return dict(found)


def _outdated(server: Server) -> Step1XError:
    return Step1XError(f"The pack at {server.url} is older than this one. Update it there, and restart ComfyUI.")
