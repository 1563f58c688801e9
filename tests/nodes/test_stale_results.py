"""A file that is replaced under the same name is loaded again, and a setting that has no effect says so."""

import os
import shutil

import pytest
import safetensors.torch

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.hub.catalogue import BUNDLES
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK, home_folder
from support import layouts
from support.graphs import case_graph, from_editor_format, mini_graph, pictures_of
from support.judges import Raw, likes_bright, scoring_graph
from support.photos import photo
from support.pipeline import lora_for

SOURCE = photo(size=(64, 64))


def change(file):
    """Replaces it with other weights of the same size and age, as copying with a file manager can."""
    status, tensors = file.stat(), safetensors.torch.load_file(file)
    changed = {key: tensor * 0.7 if tensor.ndim > 1 else tensor for key, tensor in tensors.items()}
    other = layouts.save(changed, file.with_suffix(".new"))
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(file)


def check_follows(server, graph, file):
    try:
        first = pictures_of(server, server.run(graph))
        change(file)
        second = server.run(graph)
        assert pictures_of(server, second) != first
        assert server.run(graph).outputs["result"] == second.outputs["result"]  # which comes from ComfyUI's cache
    finally:
        file.unlink()


@pytest.mark.parametrize(
    ("part", "folder"), [("model", "diffusion_models"), ("encoder", "text_encoders"), ("vae", "vae")]
)
def test_a_replaced_file_gives_the_new_picture(server, models, part, folder):
    graph = case_graph(server, "v1p1_chinese", steps=1, size=64, restore="off")
    inputs, file = graph[part]["inputs"], models / folder / f"replaced_{part}.safetensors"
    shutil.copyfile(models / folder / inputs[f"{part}_name"], file)
    inputs[f"{part}_name"] = file.name
    check_follows(server, graph, file)


def test_load_release_follows_a_replaced_file(server, models):
    file = models / "text_encoders" / BUNDLES["v1.1"].encoder.name
    shutil.copyfile(models / "text_encoders" / "qwen.safetensors", file)
    graph = case_graph(server, "v1p1_chinese", steps=1, size=64, restore="off")
    graph["release"] = node("Step1XLoadRelease", release="v1.1", precision="auto")
    graph["encode"]["inputs"]["clip"] = ["release", 1]
    check_follows(server, graph, file)


@pytest.fixture
def lora(models, mini):
    return layouts.save(lora_for(mini[0], ["img_in"]), models / "loras" / "replaced.safetensors")


@pytest.mark.parametrize("is_connected", [False, True])
def test_a_replaced_lora_gives_the_new_picture(server, lora, is_connected):
    graph = mini_graph(server, SOURCE, size=64, steps=1, restore="off")
    graph["lora"] = node("Step1XLoadLoRA", model=["model", 0], lora_name=lora.name, strength=1.0)
    if is_connected:
        graph["name"] = node("PrimitiveString", value=lora.name)
        graph["switch"] = node("ComfySwitchNode", switch=True, on_true=["name", 0], on_false=["name", 0])
        graph["lora"]["inputs"]["lora_name"] = ["switch", 0]
    graph["sampler"]["inputs"]["model"] = ["lora", 0]
    check_follows(server, graph, lora)


def test_the_stock_nodes_old_lora_is_refused(server, lora):
    graph = mini_graph(server, SOURCE, size=64, steps=1)
    graph["stock"] = node("LoraLoaderModelOnly", model=["model", 0], lora_name=lora.name, strength_model=1.0)
    graph["sampler"]["inputs"]["model"] = ["stock", 0]
    server.run(graph)
    change(lora)
    for _ in range(2):  # unchanged, and with another strength
        with pytest.raises(Step1XError, match="still uses the old file"):
            server.run(graph)
        graph["stock"]["inputs"]["strength_model"] = 0.5
    graph["new"], graph["sampler"]["inputs"]["model"] = graph.pop("stock"), ["new", 0]
    graph["new"]["inputs"]["strength_model"] = 0.8
    server.run(graph)  # another node reads the file afresh
    lora.unlink()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"mask_grow": 40}, "The mask settings have no effect"),
        ({"negative": "make it night"}, "The negative prompt has no effect"),
        ({"width": 64}, "The width and height have no effect"),
    ],
)
def test_a_setting_with_no_effect_says_so(server, settings, said):
    graph = mini_graph(server, SOURCE, size=64, steps=1)
    graph["encode"]["inputs"] |= settings
    (warning,) = server.run(graph).warnings
    assert warning.startswith(said)


def test_the_masked_template_stops_when_nothing_is_painted(server):
    schemas = server.request("GET", "/object_info").json()
    graph = from_editor_format(PACK / "workflows" / "step1x_masked_edit.json", schemas)
    for each in graph.values():
        other = {"release": "mini", "image": "step1x_example.jpg"}
        each["inputs"] |= {key: value for key, value in other.items() if isinstance(each["inputs"].get(key), str)}
    with pytest.raises(Step1XError, match="The mask is empty, so nothing was edited"):
        server.run(graph)


def test_measure_follows_a_replaced_metric_model(server, models, small_clip):
    folder = shutil.copytree(small_clip, models / "metrics" / "replaced")
    graph = {
        name: node("LoadImage", image=server.upload(to_png(photo(name, (64, 64))))) for name in ("coffee", "chelsea")
    }
    graph["measure"] = node("Step1XMeasure", source=["coffee", 0], edited=["chelsea", 0], clip_model=folder.name)
    first = server.run(graph).gathered("step1x_reports")
    change(folder / "model.safetensors")
    assert server.run(graph).gathered("step1x_reports") != first
    shutil.rmtree(folder)


def test_a_node_says_that_its_judge_takes_no_seed(server, endpoint):
    endpoint.answer = lambda call: (
        Raw(400, {"error": 'Unknown name "seed"'}) if "seed" in call.body else likes_bright(call)
    )
    (home_folder() / "judges.yaml").write_text(endpoint.settings(protocol="editscore"))  # which samples
    assert "takes no seed" in server.run(scoring_graph(server, 1)).notes[0]
