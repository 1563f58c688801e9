"""Convert an API-format workflow to the format that ComfyUI's editor saves, laid out in titled columns."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from other_editors import DOWNLOADS

from step1x_edit.workbench.client.api import Graph

_WIDGET_TYPES = {"INT", "FLOAT", "STRING", "BOOLEAN", "COMBO"}
_TITLE, _GAP, _MARGIN, _GROUP_TITLE = 30, 14, 10, 46
_NOTE_WIDTH, _NOTE_LINE, _NOTE_LETTERS = 1100, 18, 150
_LOWEST_GROUP, _LOWEST_NOTE = 900, 90
_FOOTER = 24  # room for the footer that a Vue node shows if it has advanced inputs or an error


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    heights: dict[str, int]
    """The name and height of each node in the column, from top to bottom."""


@dataclass
class Workflow:
    graph: Graph
    columns: list[Column]
    note: str = ""
    """It stands above the columns, so that they all fit across a laptop's screen."""
    chinese: dict[str, str] = field(default_factory=dict)
    """The translation of each note and column title, for `js/templates.js`."""
    form: tuple[tuple[str, str], ...] = ()
    """The nodes and widgets that App mode shows. A workflow that has any opens in App mode."""


def to_editor_format(workflow: Workflow, schemas: dict[str, Any]) -> dict[str, Any]:
    nodes: dict[str, dict[str, Any]] = {}
    groups: list[dict[str, Any]] = []
    left = start = 0
    if workflow.note:
        height = 36 + sum(_NOTE_LINE * math.ceil(len(line) / _NOTE_LETTERS) or 8 for line in workflow.note.splitlines())
        height = max(height, _LOWEST_NOTE)
        nodes["note"] = {"id": 1, "pos": [0, _TITLE], "size": [_NOTE_WIDTH, height], "flags": {}, "order": 0, "mode": 0}
        nodes["note"] |= {"type": "MarkdownNote", "title": "Read me", "widgets_values": [_markdown(workflow.note)]}
        nodes["note"] |= {"inputs": [], "outputs": [], "properties": {"step1x_note": True}}
        start = _TITLE + height + _GAP
    for column in workflow.columns:
        top = start + _GROUP_TITLE
        for name, height in column.heights.items():
            place = {"id": len(nodes) + 1, "pos": [left + _MARGIN, top + _TITLE], "size": [column.width, height]}
            state = {"flags": {}, "order": len(nodes), "mode": 0}
            nodes[name] = place | state | _contents(workflow, name, schemas)
            top += _TITLE + height + _FOOTER + _GAP
        bounding = [left, start, column.width + 2 * _MARGIN, top - start]
        groups.append({"id": len(groups) + 1, "title": column.title, "bounding": bounding, "color": "#3f789e"})
        left += column.width + 2 * _MARGIN + _GAP
    for group in groups:  # a node grows when it shows a preview, or all of its advanced inputs
        group["bounding"][3] = max(_LOWEST_GROUP, *(each["bounding"][3] for each in groups))
    for name, _ in workflow.form:  # App mode would otherwise leave an advanced input out
        nodes[name]["showAdvanced"] = True
    links = _link(workflow.graph, nodes)
    chinese = {_markdown(english): _markdown(text) for english, text in workflow.chinese.items()}
    form = {"inputs": [[nodes[name]["id"], widget] for name, widget in workflow.form]}
    app = {"linearMode": True, "linearData": form | {"outputs": [nodes["result"]["id"]]}} if workflow.form else {}
    return {
        "last_node_id": len(nodes),
        "last_link_id": len(links),
        "nodes": list(nodes.values()),
        "links": links,
        "groups": groups,
        "config": {},
        "extra": {
            "step1x_width": left - _GAP,
            "step1x_chinese": chinese,
        }
        | app,
        "version": 0.4,
    }


def _markdown(text: str) -> str:
    """Show code as bold, because Vue nodes draw it in dark blue, which is hard to read on a brown note."""
    return re.sub("`(.+?)`", lambda code: "**" + code[1].replace("_", r"\_") + "**", text)


def _contents(workflow: Workflow, name: str, schemas: dict[str, Any]) -> dict[str, Any]:
    kind, given = workflow.graph[name]["class_type"], workflow.graph[name]["inputs"]
    schema = schemas[kind]
    sockets, values, uploads = [], [], []
    for section in ("required", "optional"):
        for key in schema["input_order"].get(section, []):
            data_type, *rest = schema["input"][section][key]
            options = rest[0] if rest else {}
            if (isinstance(data_type, list) or data_type in _WIDGET_TYPES) and not options.get("forceInput"):
                if isinstance(given.get(key), list):  # this widget gets its value from another node
                    sockets.append({"name": key, "type": data_type, "widget": {"name": key}, "link": None})
                    values.append(options.get("default", ""))
                else:
                    values.append(given[key] if key in given else options["default"])
                values += ["fixed"] if options.get("control_after_generate") else []
                uploads += ["image"] if options.get("image_upload") else []
            else:
                sockets.append({"name": key, "type": data_type, "link": None})
    # `js/examples.js` replaces the sample instruction, and keeps any other.
    sample = {"step1x_sample": text} if isinstance(text := given.get("instruction"), str) and text else {}
    models = [DOWNLOADS[value] for value in values if isinstance(value, str) and value in DOWNLOADS]
    outputs = zip(schema["output_name"], schema["output"], strict=True)
    return {
        "type": kind,
        "inputs": sockets,
        "outputs": [{"name": label, "type": data_type, "links": []} for label, data_type in outputs],
        "properties": {"Node name for S&R": kind} | sample | ({"models": models} if models else {}),
        "widgets_values": values + uploads,  # the editor adds the upload button last
    }


def _link(graph: Graph, nodes: dict[str, dict[str, Any]]) -> list[list[Any]]:
    links: list[list[Any]] = []
    for name, node in nodes.items():
        for slot, socket in enumerate(node["inputs"]):
            if socket["name"] in graph[name]["inputs"]:
                origin, output = graph[name]["inputs"][socket["name"]]
                socket["link"] = len(links) + 1
                nodes[origin]["outputs"][output]["links"].append(socket["link"])
                links.append([socket["link"], nodes[origin]["id"], output, node["id"], slot, socket["type"]])
    return links
