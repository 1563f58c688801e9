"""How long Step1X Retouch's panel waits for the server: for an action, and then for both of its pictures."""

import time
from pathlib import Path
from typing import Any

from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.graphs import node

from .workflows import comfyui, edit_graph, stock_graph

_ROUTE, _PHOTO = "/step1x_edit/retouch", "deep_24.tif"
_STROKE = {"radius": 150, "points": [[1000 + 40 * step, 1200 + 9 * step] for step in range(40)]}
_ACTIONS: dict[str, dict[str, Any]] = {
    "fade": {"do": "fade", "strength": 0.5},
    "hide": {"do": "hide"},
    "undo": {"do": "undo"},
    "drop a change": {"do": "part", "part": 1, "is_on": False},
    "bring it back": {"do": "part", "part": 1},
    "paint back": {"do": "paint", "stroke": _STROKE, "is_on": False},
    "paint in": {"do": "paint", "stroke": _STROKE},
}


def _seconds(server: Server, action: dict[str, Any]) -> float:
    began = time.perf_counter()
    server.request("POST", _ROUTE, json={"image": _PHOTO} | action).raise_for_status()
    for side in ("before", "after"):
        server.request("GET", _ROUTE, params={"image": _PHOTO, "side": side}).raise_for_status()
    return time.perf_counter() - began


def measure(pack: Path, inputs: Path) -> dict[str, Any]:
    """The edit covers the whole photo, which is the slowest case."""
    graph = edit_graph(_PHOTO, restore="whole")
    given = {name: value for name, value in graph["edit"]["inputs"].items() if name not in ("image", "strength")}
    graph["edit"] = node("Step1XRetouch", **given, photo=["photo", 2], panel="")
    del graph["save"]
    with comfyui(pack, inputs) as server:
        began = time.perf_counter()
        server.run(stock_graph("0.jpg"))
        stock = time.perf_counter() - began
        server.run(graph)
        edit = server.request("POST", _ROUTE, json={"image": _PHOTO}).json()["shown"]
        seconds = {name: _seconds(server, each | {"edit": edit, "outlined": edit}) for name, each in _ACTIONS.items()}
    return {"slowest_over_stock": max(seconds.values()) / stock, "seconds": seconds}
