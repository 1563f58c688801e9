"""The shipped workflows."""

import json
import shutil

import numpy as np
import pytest
import requests
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.files import from_png
from step1x_edit.workbench.client.graphs import needed_for
from step1x_edit.workbench.client.graphs import node as node_of
from step1x_edit.workbench.client.install import PACK
from support.graphs import from_editor_format, input_folder, pictures_of
from support.photos import photo

WORKFLOWS = sorted((PACK / "workflows").glob("*.json"))
STAND_INS = {"EditScore-Qwen3-VL-4B-Instruct": "loopback", "published": "builtin", "v1.1": "mini", "v1.2": "mini"}


@pytest.fixture(scope="module")
def schemas(server):
    return server.request("GET", "/object_info").json()


@pytest.mark.sweep
@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_a_template_runs_on_its_own_pictures_with_an_empty_input_folder(server, schemas, endpoint, path):
    for example in input_folder(server).glob("step1x_example*"):
        shutil.rmtree(example) if example.is_dir() else example.unlink()
    graph = from_editor_format(path, schemas)
    kinds = {node["class_type"]: key for key, node in graph.items()}
    for node in graph.values():
        inputs = node["inputs"]
        inputs |= {key: STAND_INS.get(value, value) for key, value in inputs.items() if isinstance(value, str)}
        inputs |= {
            key: small
            for key, small in (("size", 128), ("steps", 2), ("cfg", 1), ("pick", int("pick" in path.name)))
            if key in inputs
        }
        if isinstance(inputs.get("instruction"), str) and "Step1XLoadRelease" in kinds:
            inputs["instruction"] = "make it night"
    if "SAM3_Detect" in kinds:  # its weights cannot be had for a test, so the painted example takes its place
        graph[kinds["SAM3_Detect"]] = node_of("LoadImageMask", image="step1x_example_masked.webp", channel="alpha")
    if "Step1XPrepare" in kinds:  # nor can the other editors', so a box of another colour is the edit
        graph["box"] = node_of("EmptyImage", width=200, height=200, batch_size=1, color=0x2060C0)
        wires = {"destination": [kinds["Step1XPrepare"], 0], "source": ["box", 0]}
        graph[kinds["VAEDecode"]] = node_of("ImageCompositeMasked", **wires, x=300, y=300, resize_source=False)
    if "Step1XReflect" in kinds:  # the small encoder writes nonsense
        graph["judge"] = node_of("Step1XLoadJudge", judge_name="loopback")
        graph[kinds["Step1XReflect"]]["inputs"] |= {"judge": ["judge", 0], "think": False}
    result = server.run(graph)
    assert result.warnings == []
    if "Step1XScore" in kinds:
        assert len(result.gathered("step1x_cards")) == 2
        return
    files = result.outputs[kinds.get("Step1XSavePhoto") or kinds["SaveImage"]]["images"]
    saved = [Image.open(server.log.parent / "output" / file["subfolder"] / file["filename"]) for file in files]
    assert saved
    if not kinds.keys() & {"Step1XTrainLoRA", "Step1XRetouch"}:
        slider = result.outputs[kinds["Step1XCompare"]]["step1x_pairs"]
        before, after = ([from_png(server.fetch(pair[side])) for pair in slider] for side in ("before", "after"))
        assert [each.size for each in saved] == [each.size for each in after]
        assert "stock" in path.name or [each.size for each in saved] == [each.size for each in before]
        assert before[0].tobytes() != after[0].tobytes()


def test_comfyui_accepts_the_template_with_its_sam3_node(server, schemas):
    graph = from_editor_format(PACK / "workflows" / "step1x_select_by_words.json", schemas)
    for node in graph.values():
        node["inputs"] |= {"release": "mini"} if "release" in node["inputs"] else {}
    with pytest.raises(Step1XError, match=r"Cannot ask .* about Comfy-Org/sam3\.1"):  # the server is offline
        server.run(graph)


@pytest.mark.parametrize("editor", ["qwen_image_edit", "flux2_klein"])
def test_comfyui_misses_only_the_model_files_in_a_template_for_another_editor(server, schemas, editor):
    path = PACK / "workflows" / f"step1x_around_{editor}.json"
    graph = from_editor_format(path, schemas)
    errors = requests.post(f"{server.url}/prompt", json={"prompt": graph}, timeout=30).json()["node_errors"]
    found = {(each["class_type"], error["type"]) for each in errors.values() for error in each["errors"]}
    assert found == {(loader, "value_not_in_list") for loader in ("UNETLoader", "CLIPLoader", "VAELoader")}
    offered = {str(node["id"]) for node in json.loads(path.read_bytes())["nodes"] if "models" in node["properties"]}
    assert offered == errors.keys()


def test_the_example_edit_is_restored_as_a_local_edit(server, schemas):
    graph = from_editor_format(PACK / "workflows" / "step1x_restore.json", schemas)
    assert server.run(graph).notes[0].startswith("Kept a local edit")


def test_an_example_that_the_user_has_changed_is_kept(server, schemas):
    graph = from_editor_format(PACK / "workflows" / "step1x_restore.json", schemas)
    photo("coffee", (300, 200)).save(file := input_folder(server) / "step1x_example.jpg")
    mine = file.read_bytes()
    server.run(graph)
    assert file.read_bytes() == mine
    shutil.copyfile(PACK / "workflows" / "inputs" / file.name, file)


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_a_template_downloads_nothing_unasked(path):
    assert not [node for node in json.loads(path.read_bytes())["nodes"] if node["type"].startswith("Step1XDownload")]


@pytest.mark.parametrize("path", [*WORKFLOWS, *PACK.glob("subgraphs/*.json")], ids=lambda path: path.stem)
def test_a_template_loads_and_saves_through_the_photo_nodes_with_the_mask_connected(path):
    saved = json.loads(path.read_bytes())
    nodes = saved["definitions"]["subgraphs"][0]["nodes"] if "definitions" in saved else saved["nodes"]
    kinds = {node["type"]: node for node in nodes}
    assert ("LoadImage" in kinds) == ("stock" in path.name)
    assert ("SaveImage" in kinds) == ("stock" in path.name or "train" in path.name)
    if "Step1XLoadPhoto" in kinds and "Step1XLoadRelease" in kinds:
        assert kinds["Step1XLoadPhoto"]["outputs"][1]["links"]


def test_a_mask_that_is_painted_in_the_canvas_template_moves_with_the_photo(server, schemas):
    graph = from_editor_format(PACK / "workflows" / "step1x_extend_canvas.json", schemas)
    inputs = {node["class_type"]: node["inputs"] for node in graph.values()}
    inputs["Step1XLoadPhoto"]["image"] = "step1x_example_masked.webp"
    graph["result"] = node_of("MaskPreview", mask=inputs["Step1XEditImage"]["mask"])
    (mask,) = pictures_of(server, server.run(needed_for(graph, "result")))
    painted = 255 - np.asarray(Image.open(PACK / "workflows" / "inputs" / "step1x_example_masked.webp"))[..., 3]
    assert np.array_equal(np.asarray(mask)[..., 0], np.pad(painted, ((0, 0), (120, 120)), constant_values=255))


def test_workflows_are_what_the_current_schemas_give(schemas, monkeypatch):
    monkeypatch.syspath_prepend(PACK / "tools")
    from build_workflows import build

    files = [*WORKFLOWS, *PACK.glob("workflows/*/*.json"), *PACK.glob("subgraphs/*.json")]
    shipped = {path.relative_to(PACK).as_posix(): path.read_text(encoding="utf-8") for path in files}
    assert shipped == build(schemas), "run: python3 tools/dev.py workflows"


def test_help_pages_translations_and_the_reference_are_current(schemas, monkeypatch):
    monkeypatch.syspath_prepend(PACK / "tools")
    from node_docs import node_docs

    wanted = node_docs(schemas)
    assert {name: (PACK / name).read_text(encoding="utf-8") for name in wanted} == wanted
    assert {file.relative_to(PACK).as_posix() for file in (PACK / "js" / "docs").rglob("*.md")} <= wanted.keys()
