"""Workflows for the older packs, through the API. test_interface.py opens them in the editor."""

import copy
from functools import cache

import folder_paths
import nodes
import pytest

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.nodes.old_packs import replacements
from step1x_edit.nodes.old_packs.stand_ins import Step1XOldLoader
from step1x_edit.workbench.client.graphs import node
from support import old_workflows
from support.graphs import pictures_of
from support.notices import shown


@cache
def ours(server, **settings):
    parts = {"model": ["release", 0], "clip": ["release", 1], "vae": ["release", 2]}
    graph = {
        "release": node("Step1XLoadRelease", release="mini", precision="auto"),
        "image": node("LoadImage", image="step1x_example.jpg"),
        "edit": node("Step1XEditImage", **parts, image=["image", 0], **old_workflows.SETTINGS | settings),
        "result": node("PreviewImage", images=["edit", 0]),
    }
    return pictures_of(server, server.run(graph))


@pytest.mark.parametrize("name", [name for name in old_workflows.NODES if name != "runninghub"])
def test_an_old_workflow_gives_our_result_for_its_settings(server, name):
    graph = old_workflows.queued(name)
    result = pictures_of(server, server.run(graph), list(graph)[-1])
    assert result == ours(server, speed="balanced" if "teacache" in name else "exact") != ours(server, seed=1)


def test_the_node_without_file_inputs_asks_for_the_first_release(server):
    with pytest.raises(Step1XError, match=r"No encoder for v1\.0 was found"):  # the test's encoder has another name
        server.run(old_workflows.queued("runninghub"))


def test_a_missing_input_is_named(server):
    graph = old_workflows.queued("red")
    del graph["3"]["inputs"]["num_steps"]
    with pytest.raises(Step1XError, match=r"refused the workflow.*steps"):
        server.run(graph)


def test_nothing_is_changed_where_the_old_pack_is_installed(monkeypatch):
    request = {"prompt": old_workflows.queued("raykindle_first")}
    before = copy.deepcopy(request)
    for kind in ("Step1XEditModelLoader", "Step1XEditGenerate"):
        monkeypatch.setitem(nodes.NODE_CLASS_MAPPINGS, kind, object)
    assert replacements._replaced(request) == before


@pytest.fixture
def old_folders(models, tmp_path, monkeypatch):
    for name, source in {
        "Step1x-Edit/step1x-edit-i1258.safetensors": "diffusion_models/v1p0.safetensors",
        "Step1x-Edit/vae.safetensors": "vae/ae.safetensors",
        "MLLM/Qwen2.5-VL-7B-Instruct/model.safetensors": "text_encoders/qwen.safetensors",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).hardlink_to(models / source)
    (tmp_path / "vae").mkdir()
    (tmp_path / "vae/vae.safetensors").hardlink_to(models / "diffusion_models/v1p1.safetensors")  # a namesake
    monkeypatch.setitem(folder_paths.folder_names_and_paths, "vae", ([str(tmp_path / "vae")], set()))
    (tmp_path / "MLLM/Qwen2.5-VL-7B-Instruct/config.json").write_text("{}")
    monkeypatch.setattr(folder_paths, "models_dir", str(tmp_path))
    return tmp_path


def test_files_are_found_in_the_old_folders_and_a_stand_in_is_named(old_folders):
    def notes(*names):
        return " ".join(shown(Step1XOldLoader.execute(*names).ui, "note"))

    assert "Not found" not in notes("step1x-edit-i1258.safetensors", "vae.safetensors", "Qwen2.5-VL-7B-Instruct")
    said = notes("sub\\step1x-edit-i1258-FP8.safetensors", "ae.safetensors", "Qwen2.5-VL-7B-Instruct")
    assert "-FP8.safetensors', 'ae.safetensors'. These are used instead. step1x-edit-i1258.safetensors runs" in said


def test_a_name_is_never_used_as_a_path(old_folders, models):
    for name in (str(models / "diffusion_models/v1p0.safetensors"), "../my_fine_tune.safetensors"):
        with pytest.raises(Step1XError, match="There is no model"):
            Step1XOldLoader.execute(name, "vae.safetensors", "Qwen2.5-VL-7B-Instruct")


@pytest.mark.parametrize("name", ["Step1X-Edit", "Step1X-Edit-FP8"])
def test_a_model_type_means_the_first_release(old_folders, name):
    notes = shown(Step1XOldLoader.execute(name, "vae.safetensors", "Qwen2.5-VL-7B-Instruct").ui, "note")
    assert "step1x-edit-i1258.safetensors runs" in " ".join(notes)


def test_an_old_nodes_lora_is_never_dropped_in_silence(server):
    graph = old_workflows.queued("godric")
    graph["2"]["inputs"]["lora_path"] = "C:\\Users\\author\\style.safetensors"
    with pytest.raises(Step1XError, match=r"There is no 'style\.safetensors' in models/loras"):
        server.run(graph)
