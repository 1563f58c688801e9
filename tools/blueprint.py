"""The blueprint for ComfyUI's node library: Step1X Load Release and Step1X Edit Image as one subgraph node."""

import uuid
from typing import Any

from editor_format import Column, Workflow, to_editor_format
from templates import editing_node

from step1x_edit.workbench.client.graphs import node

NAME = "Image Edit (Step1X-Edit)"
_INPUT_NODE, _OUTPUT_NODE = -10, -20
_INPUTS = (
    *(("edit", "image", "IMAGE"), ("edit", "mask", "MASK"), ("edit", "instruction", "STRING")),
    *(("edit", "seed", "INT"), ("edit", "speed", "COMBO"), ("edit", "strength", "FLOAT")),
    *(("release", "release", "COMBO"), ("release", "precision", "COMBO")),
)
_OUTPUTS = (("image", "IMAGE"), ("changed", "MASK"))


def _id(*names: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, " ".join([NAME, *names])))


def blueprint(schemas: dict[str, Any]) -> dict[str, Any]:
    graph = {"release": node("Step1XLoadRelease"), "edit": editing_node("")}
    del graph["edit"]["inputs"]["image"]
    inside = to_editor_format(
        Workflow(graph, [Column("", 360, {"release": 120}), Column("", 420, {"edit": 480})]), schemas
    )
    nodes, links = dict(zip(graph, inside["nodes"], strict=True)), inside["links"]
    inputs, outputs, sockets = [], [], []
    for slot, (owner, name, kind) in enumerate(_INPUTS):
        widget = {} if kind in ("IMAGE", "MASK") else {"widget": {"name": name}}
        own = nodes[owner]["inputs"]
        own += [{"name": name, "type": kind} | widget] if widget else []
        place = [each["name"] for each in own].index(name)
        links.append([link := len(links) + 1, _INPUT_NODE, slot, nodes[owner]["id"], place, kind])
        own[place]["link"] = link
        inputs.append({"id": _id("input", name), "name": name, "type": kind, "linkIds": [link]})
        sockets.append({"name": name, "type": kind, "link": None} | widget | ({"shape": 7} if kind == "MASK" else {}))
    for slot, (name, kind) in enumerate(_OUTPUTS):
        links.append([link := len(links) + 1, nodes["edit"]["id"], slot, _OUTPUT_NODE, slot, kind])
        nodes["edit"]["outputs"][slot]["links"].append(link)
        outputs.append({"id": _id("output", name), "name": name, "type": kind, "linkIds": [link]})
    fields = ("id", "origin_id", "origin_slot", "target_id", "target_slot", "type")
    subgraph = {
        "id": _id(),
        "version": 1,
        "state": {"lastGroupId": 0, "lastNodeId": len(nodes) + 1, "lastLinkId": len(links), "lastRerouteId": 0},
        "revision": 0,
        "name": NAME,
        "inputNode": {"id": _INPUT_NODE, "bounding": [-220, 240, 130, 220]},
        "outputNode": {"id": _OUTPUT_NODE, "bounding": [960, 74, 120, 80]},
        "inputs": inputs,
        "outputs": outputs,
        "nodes": inside["nodes"],
        "groups": [],
        "links": [dict(zip(fields, link, strict=True)) for link in links],
        "category": "Image generation and editing/Edit image",
        "description": "Edits an image as your instruction says with Step1X-Edit, and leaves the rest as it was. It "
        "asks before it downloads any missing model files.",
    }
    shown = [[str(nodes[owner]["id"]), name] for owner, name, kind in _INPUTS if kind not in ("IMAGE", "MASK")]
    outer = {"id": len(nodes) + 1, "type": _id(), "title": NAME, "pos": [0, 0], "size": [400, 400], "flags": {}}
    outer |= {"order": 0, "mode": 0, "inputs": sockets, "properties": {"proxyWidgets": shown}, "widgets_values": []}
    outer["showAdvanced"] = True  # or Nodes 2.0 would hide the seed, with no button to show it
    outer["outputs"] = [{"name": name, "type": kind, "links": []} for name, kind in _OUTPUTS]
    whole = {"last_node_id": outer["id"], "last_link_id": 0, "nodes": [outer], "links": [], "version": 0.4}
    return whole | {"definitions": {"subgraphs": [subgraph]}, "extra": {}}
