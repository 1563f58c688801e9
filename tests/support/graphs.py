"""Graphs for the test server, and their results."""

import json
import uuid

import safetensors.torch
from comfy.latent_formats import Flux
from PIL import Image

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.files import from_png, to_png
from step1x_edit.engine.releases import defaults_for
from step1x_edit.workbench.client.graphs import Choosing, Models, Request, edit_graph
from support import parity
from support.tools import from_tools

MINI = Models("mini", "mini", "mini")


def in_stages(models, image, instruction, options, save_latent=False):
    """The four nodes."""
    options = options.for_release(defaults_for(models.model))
    return from_tools("bench.stages").in_stages(models, image, instruction, options, save_latent)


def clients_graph(models, image, instruction, options, choosing=None, **wanted):
    """What the commands queue, but with a result that stays on the server."""
    request = Request(
        None, instruction, options.for_release(defaults_for(models.model)), None, choosing or Choosing(), **wanted
    )
    return edit_graph(models, request, image, None) | {
        "result": {"class_type": "PreviewImage", "inputs": {"images": ["edit", 0]}}
    }


def case_graph(server, name, **overrides):
    case = parity.CASES[name]
    settings = {key: case[key] for key in ("seed", "steps", "cfg", "negative")}
    settings |= {"size": case["size_level"], "preamble": parity.preamble(case["version"])}
    settings |= {"apostrophe_as_letter": False} | overrides
    models = Models(parity.file_name(case["version"]), "qwen.safetensors", "ae.safetensors")
    image = server.upload(to_png(Image.open(parity.PARITY / case["source"]).convert("RGB")))
    return in_stages(models, image, case["instruction"], EditOptions(**settings), save_latent=True)


def mini_graph(server, picture, instruction="make it sepia", choosing=None, **overrides):
    settings = EditOptions(**({"steps": 4, "cfg": 1.0, "size": 128} | overrides))
    given = MINI, server.upload(to_png(picture)), instruction, settings
    return clients_graph(*given, choosing) if choosing else in_stages(*given, save_latent=True)


def latent_of(server, graph):
    """In model space."""
    graph["save_latent"]["inputs"]["filename_prefix"] = uuid.uuid4().hex
    saved = server.fetch(server.run(graph).outputs["save_latent"]["latents"][0])
    return Flux().process_in(safetensors.torch.load(saved)["latent_tensor"])


def pictures_of(server, result, node="result"):
    return [from_png(server.fetch(file)) for file in result.outputs[node]["images"]]


def from_editor_format(path, schemas):
    """What the editor queues for a saved workflow."""
    saved = json.loads(path.read_bytes())
    origins = {link[0]: [str(link[1]), link[2]] for link in saved["links"]}
    graph = {}
    for node in saved["nodes"]:
        if node["type"] == "MarkdownNote" or node["mode"] != 0:
            continue
        schema, sockets = schemas[node["type"]], {socket["name"]: socket["link"] for socket in node["inputs"]}
        inputs, values = {name: origins[link] for name, link in sockets.items() if link}, list(node["widgets_values"])
        widgets = {socket["name"] for socket in node["inputs"] if "widget" in socket}
        for section in ("required", "optional"):
            for name in schema["input_order"].get(section, []):
                if name == "compare_view":  # the slider is not saved
                    inputs[name] = {"__value__": ["", ""]}
                elif name not in sockets or name in widgets:
                    inputs.setdefault(name, values.pop(0))
                    options = schema["input"][section][name][-1]
                    if isinstance(options, dict) and options.get("control_after_generate"):
                        values.pop(0)
        assert values in ([], ["image"]), node["type"]
        graph[str(node["id"])] = {"class_type": node["type"], "inputs": inputs}
    return graph


def input_folder(server):
    return server.log.parent / "input"
