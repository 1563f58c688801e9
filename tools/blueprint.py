"""The blueprint for ComfyUI's node library: loading, editing and saving a photo as one subgraph node."""

import uuid
from typing import Any

from editor_format import Column, Workflow, to_editor_format
from templates import editing_node, loading_node

from step1x_edit.workbench.client.graphs import node

NAME = "Image Edit (Step1X-Edit)"
_INPUT_NODE, _OUTPUT_NODE = -10, -20
_INPUTS = (
    *(("image", "image", "COMBO"), ("edit", "instruction", "STRING")),
    *(("edit", "seed", "INT"), ("edit", "speed", "COMBO"), ("edit", "strength", "FLOAT")),
    *(("release", "release", "COMBO"), ("release", "precision", "COMBO")),
)
_OUTPUTS = (("image", "IMAGE"), ("changed", "MASK"))


def _id(*names: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, " ".join([NAME, *names])))


def blueprint(schemas: dict[str, Any]) -> dict[str, Any]:
    graph = {"release": node("Step1XLoadRelease"), "image": loading_node(), "edit": editing_node("")}
    graph["result"] = node("Step1XSavePhoto", images=["edit", 0], photo=["image", 2])
    columns = [Column("", 360, {"release": 240, "image": 460}), Column("", 420, {"edit": 480})]
    inside = to_editor_format(Workflow(graph, [*columns, Column("", 480, {"result": 540})]), schemas)
    nodes, links = dict(zip(graph, inside["nodes"], strict=True)), inside["links"]
    inputs, outputs, sockets = [], [], []
    for slot, (owner, name, kind) in enumerate(_INPUTS):
        widget, own = {"widget": {"name": name}}, nodes[owner]["inputs"]
        own.append({"name": name, "type": kind} | widget)
        place = [each["name"] for each in own].index(name)
        links.append([link := len(links) + 1, _INPUT_NODE, slot, nodes[owner]["id"], place, kind])
        own[place]["link"] = link
        inputs.append({"id": _id("input", name), "name": name, "type": kind, "linkIds": [link]})
        sockets.append({"name": name, "type": kind, "link": None} | widget)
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
        "outputNode": {"id": _OUTPUT_NODE, "bounding": [1520, 74, 120, 80]},
        "inputs": inputs,
        "outputs": outputs,
        "nodes": inside["nodes"],
        "groups": [],
        "links": [dict(zip(fields, link, strict=True)) for link in links],
        "category": "Image generation and editing/Edit image",
        "description": "Opens a photo, edits it as your instruction says with Step1X-Edit, and saves it with the "
        "rest as it was. Right-click it to open a photo or paint a mask. It "
        "asks before it downloads any missing model files.",
    }
    shown = [[str(nodes[owner]["id"]), name] for owner, name, _ in _INPUTS]
    outer = {"id": len(nodes) + 1, "type": _id(), "title": NAME, "pos": [0, 0], "size": [400, 420], "flags": {}}
    outer |= {"order": 0, "mode": 0, "inputs": sockets, "properties": {"proxyWidgets": shown}, "widgets_values": []}
    outer["showAdvanced"] = True  # or Nodes 2.0 would hide the seed, with no button to show it
    outer["outputs"] = [{"name": name, "type": kind, "links": []} for name, kind in _OUTPUTS]
    whole = {"last_node_id": outer["id"], "last_link_id": 0, "nodes": [outer], "links": [], "version": 0.4}
    return whole | {"definitions": {"subgraphs": [subgraph]}, "extra": {}}
