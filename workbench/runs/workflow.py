"""Loads any editor's API-format workflow, and finds where to put a row's image, instruction and seed."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...engine.common.errors import Step1XError
from ..client.api import Graph
from ..client.graphs import Request, is_link, needed_for, node
from ..tables.files import read_json

SLOT, SUBJECT = "{instruction}", "{subject}"
_TEXTS = ("instruction", "prompt", "text", "value", "string")
_SEEDS = ("seed", "noise_seed")
_POSITIVE = ("positive", "cond1", "conditioning")
_SAVERS = ("SaveImage", "Step1XSavePhoto", "PreviewImage")


@dataclass(frozen=True)
class Workflow:
    graph: Graph
    """The nodes that the result depends on. Each text that takes the instruction contains `SLOT`."""
    source: str
    mask: str | None

    @property
    def takes_mask(self) -> bool:
        return self.mask is not None or any(value == [self.source, 1] for _, _, value in _inputs(self.graph))

    @property
    def settings(self) -> dict[str, Any]:
        """The nodes, with the inputs that stay the same for every row."""
        return {
            key: {"type": each["class_type"]}
            | {n: v for n, v in each["inputs"].items() if key not in (self.source, self.mask) and not _is_seed(n, v)}
            for key, each in self.graph.items()
        }

    def describe(self) -> str:
        texts = [f"{key}.{name}" for key, name, value in _inputs(self.graph) if _has_slot(value)]
        seeds = [f"{key}.{name}" for key, name, value in _inputs(self.graph) if _is_seed(name, value)]
        return (
            f"The image goes to node {self.source}, the instruction to {', '.join(texts) or 'no node'}, "
            f"and the seed to {', '.join(seeds) or 'no node'}."
        )

    def filled(self, request: Request, image: str, mask: str | None) -> Graph:
        graph = copy.deepcopy(self.graph)
        for key, name, value in _inputs(graph):
            if isinstance(value, str):
                graph[key]["inputs"][name] = request.instruction.join(
                    part.replace(SUBJECT, request.subject) for part in value.split(SLOT)
                )
            elif _is_seed(name, value):
                graph[key]["inputs"][name] = request.options.seed
            elif mask and value == [self.source, 1]:
                graph[key]["inputs"][name] = ["step1x_mask", 0]
        graph[self.source] = node("LoadImage", image=image)
        if mask:
            graph |= {
                key: node("LoadImageMask", image=mask, channel="red") for key in ("step1x_mask", self.mask) if key
            }
        return needed_for(graph, "result")


def load_workflow(file: Path, may_lack_text: bool = False) -> Workflow:
    graph = _api_graph(file)
    saver = _only(file, graph, _SAVERS, "result")
    if not is_link(images := graph[saver]["inputs"].get("images"), graph):
        raise Step1XError(
            f"In {file}, the images input of node {saver} is not connected. Connect it, and export again."
        )
    if "result" in graph and saver != "result":
        raise Step1XError(
            f"In {file}, a node that does not save the image has the reserved id `result`. Change its id."
        )
    graph = needed_for(graph | {"result": node("PreviewImage", images=images)}, "result")
    source = _only(file, graph, ("LoadImage", "LoadImageOutput", "Step1XLoadPhoto"), "source")
    has_mask = any(each["class_type"] == "LoadImageMask" for each in graph.values())
    mask = _only(file, graph, ("LoadImageMask",), "mask") if has_mask else None
    if not (may_lack_text or any(_has_slot(value) for _, _, value in _inputs(graph))):
        key, name = _instruction_place(file, graph)
        graph[key]["inputs"][name] = SLOT
    return Workflow(graph, source, mask)


def _api_graph(file: Path) -> Graph:
    contents = read_json(file)
    if isinstance(contents, dict) and isinstance(contents.get("nodes"), list):
        raise Step1XError(
            f"{file} is a regular workflow, not an API-format one. Open it in ComfyUI and choose File > Export (API)."
        )
    graph = contents if isinstance(contents, dict) else None
    if graph and isinstance(graph.get("prompt"), dict) and "class_type" not in graph["prompt"]:
        graph = graph["prompt"]  # the file is the body of a /prompt request
    nodes = graph.values() if isinstance(graph, dict) else [None]
    if not all(isinstance(n, dict) and isinstance(n.get("inputs"), dict) and "class_type" in n for n in nodes):
        raise Step1XError(f"{file} is not an API-format workflow. In ComfyUI, choose File > Export (API).")
    return dict(graph or {})


def _inputs(graph: Graph) -> list[tuple[str, str, Any]]:
    return [(key, name, value) for key, each in graph.items() for name, value in each["inputs"].items()]


def _has_slot(value: Any) -> bool:
    return isinstance(value, str) and SLOT in value


def _is_seed(name: str, value: Any) -> bool:
    return name in _SEEDS and not isinstance(value, str)  # a link to a node that supplies the seed counts too


def _title(each: dict[str, Any]) -> str:
    return str((each.get("_meta") or {}).get("title", "")).strip().lower()


def _only(file: Path, graph: Graph, kinds: tuple[str, ...], title: str) -> str:
    """The id of the one node with this title, or else of the one node of the first type in `kinds` that is present."""
    of_kinds = [[key for key, each in graph.items() if each["class_type"] == kind] for kind in kinds]
    titled = [key for keys in of_kinds for key in keys if _title(graph[key]) == title]
    found = titled or next(filter(None, of_kinds), [])
    if len(found) != 1:
        remedy = f"Give one of them the title `{title}`." if found else "Add one."
        raise Step1XError(f"{file} has {len(found)} {kinds[0]} nodes that could be the {title}. {remedy}")
    return found[0]


def _instruction_place(file: Path, graph: Graph) -> tuple[str, str]:
    """Finds the instruction's widget: in a node titled `instruction`, or else the sampler's positive prompt."""
    starts = [key for key, each in graph.items() if _title(each) == "instruction"] or [
        key
        for key, each in graph.items()
        if {"positive", "cond1", "instruction"} & each["inputs"].keys() or each["class_type"] == "BasicGuider"
    ]
    places = {place for key in starts if (place := _text_behind(graph, key))}
    if len(places) != 1:
        raise Step1XError(
            f"In {file}, it is not clear which text is the instruction. Type {SLOT} in that widget, or give its node "
            "the title `instruction`, and export it again."
        )
    return places.pop()


def _text_behind(graph: Graph, key: str) -> tuple[str, str] | None:
    for _ in graph:  # at most one step for each node, in case the links form a loop
        inputs = graph[key]["inputs"]
        name = next((name for name in (*_POSITIVE, *_TEXTS, "edit") if name in inputs), "")
        if isinstance(inputs.get(name), str):
            return key, name
        if not is_link(inputs.get(name), graph):
            break
        key = inputs[name][0]
    return None
