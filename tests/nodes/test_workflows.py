"""The shipped workflows."""

import json

import pytest
from PIL import Image

from step1x_edit.engine.imaging.files import to_png
from step1x_edit.nodes import NODES
from step1x_edit.workbench.client.install import PACK
from support import parity
from support.graphs import from_editor_format, input_folder, pictures_of
from support.photos import photo

WORKFLOWS = sorted((PACK / "workflows").glob("*.json"))
SMALL_MODELS = {
    "step1x-edit-v1p1-official.safetensors": "v1p1.safetensors",
    "qwen_2.5_vl_7b.safetensors": "qwen.safetensors",
    "vae.safetensors": "ae.safetensors",
    "Step1X-Edit-v1p2": "pipeline-v1p2",
    "EditScore-Qwen3-VL-4B-Instruct": "loopback",
    "published": "builtin",
}


@pytest.fixture(scope="module")
def schemas(server):
    return server.request("GET", "/object_info").json()


@pytest.mark.parametrize("path", [path for path in WORKFLOWS if "train" not in path.name], ids=lambda path: path.stem)
def test_workflow_runs_on_small_models(server, schemas, endpoint, path):
    graph = from_editor_format(path, schemas)
    picture = photo(size=(96, 96))
    (input_folder(server) / "photos").mkdir(exist_ok=True)
    picture.save(input_folder(server) / "photos" / "one.png")
    picture.putalpha(Image.radial_gradient("L").resize((96, 96)).point(lambda level: 255 * (level > 60)))
    image = server.upload(to_png(picture))  # as the mask editor saves it
    for node in graph.values():
        inputs = node["inputs"]
        inputs |= {key: SMALL_MODELS.get(value, value) for key, value in inputs.items() if isinstance(value, str)}
        inputs |= {key: small for key, small in (("size", 96), ("steps", 2)) if key in inputs}
        if node["class_type"] in ("LoadImage", "Step1XLoadPhoto"):
            inputs["image"] = image
        if node["class_type"] in ("Step1XEncode", "Step1XReflect") and "miniature" not in path.name:
            inputs["preamble"] = parity.preamble("v1.1")
        if node["class_type"] == "CLIPLoader":  # it knows only the full size, which test_full_size.py covers
            node["class_type"] = "Step1XLoadEncoder"
            node["inputs"] = {"encoder_name": inputs["clip_name"], "precision": "auto"}
    if "score" in path.name:
        loader = next(node for node in graph.values() if node["class_type"] == "LoadImage")
        loader["inputs"]["image"] = server.upload(to_png(photo("coffee", (96, 96))))
    for reflect in [node for node in graph.values() if node["class_type"] == "Step1XReflect"]:
        graph["judge"] = {"class_type": "Step1XLoadJudge", "inputs": {"judge_name": "loopback"}}
        reflect["inputs"]["judge"] = ["judge", 0]  # the small encoder writes nonsense
    result = server.run(graph)
    saved = [key for key, node in graph.items() if node["class_type"] in ("SaveImage", "Step1XSavePhoto")]
    sizes = {picture.size for key in saved for picture in pictures_of(server, result, key)}
    assert sizes == {(96, 96)} if saved else len(result.gathered("step1x_cards")) == 2
    assert result.gathered("step1x_warnings") == []


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_workflow_downloads_nothing_unasked(path):
    nodes = json.loads(path.read_bytes())["nodes"]
    assert all(node["mode"] == 2 for node in nodes if node["type"].startswith("Step1XDownload"))


def test_workflows_are_what_the_current_schemas_give(schemas, monkeypatch):
    monkeypatch.syspath_prepend(PACK / "tools")
    from build_workflows import build

    folder = PACK / "workflows"
    shipped = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in folder.rglob("*.json")}
    assert shipped == build(schemas), "run: python3 tools/dev.py workflows"


def test_help_pages_translations_and_the_reference_are_current(schemas, monkeypatch):
    monkeypatch.syspath_prepend(PACK / "tools")
    from node_docs import node_docs

    wanted = node_docs(schemas)
    assert {name: (PACK / name).read_text(encoding="utf-8") for name in wanted} == wanted
    assert len(list((PACK / "js" / "docs").rglob("*.md"))) == 2 * len(NODES)
