"""Any API-format workflow as the editor of a benchmark."""

import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.workbench.client.graphs import Models, Request, node
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.runs.workflow import load_workflow
from support.graphs import from_editor_format, in_stages
from support.published import MINI, own_table, picture, pictures_in

COMMON = {
    "1": node("LoadImage", image="example.png"),
    "2": node("CheckpointLoaderSimple", ckpt_name="any.safetensors"),
    "8": node("VAEDecode", samples=["7", 0], vae=["2", 2]),
    "9": node("SaveImage", images=["8", 0], filename_prefix="x"),
    "unused": node("PreviewImage", images=["1", 0]),
}
TEXTS = {key: node("CLIPTextEncode", clip=["2", 1], text=text) for key, text in (("3", "old"), ("4", "blurry"))}


def sampler(positive, negative):
    return {"7": node("KSampler", model=["2", 0], positive=positive, negative=negative, seed=5, steps=20)}


OTHER_EDITORS = {
    "Kontext": {
        "3": TEXTS["3"],
        "4": node("ConditioningZeroOut", conditioning=["3", 0]),
        "5": node("ReferenceLatent", conditioning=["3", 0], latent=["encoded", 0]),
        "6": node("FluxGuidance", conditioning=["5", 0], guidance=2.5),
        "encoded": node("VAEEncode", pixels=["1", 0], vae=["2", 2]),
        **sampler(["6", 0], ["4", 0]),
    },
    "Qwen-Image-Edit": {
        "3": node("TextEncodeQwenImageEdit", clip=["2", 1], image=["1", 0], prompt="old"),
        "4": node("TextEncodeQwenImageEdit", clip=["2", 1], image=["1", 0], prompt="blurry"),
        **sampler(["3", 0], ["4", 0]),
    },
    "InstructPix2Pix": {
        **TEXTS,
        "5": node("InstructPixToPixConditioning", positive=["3", 0], negative=["4", 0], vae=["2", 2], pixels=["1", 0]),
        **sampler(["5", 0], ["5", 1]),
    },
}


def saved(tmp_path, graph):
    (file := tmp_path / "workflow.json").write_text(json.dumps(graph), encoding="utf-8-sig")
    return file


@pytest.mark.parametrize("editor", OTHER_EDITORS)
def test_the_papers_baselines_need_no_marking(tmp_path, editor):
    graph = load_workflow(saved(tmp_path, COMMON | OTHER_EDITORS[editor])).filled(
        Request(None, 'a "{instruction}"', EditOptions(seed=77)), "row.png", None
    )
    assert 'a "{instruction}"' in graph["3"]["inputs"].values() and graph["4"] == OTHER_EDITORS[editor]["4"]
    assert (graph["1"]["inputs"]["image"], graph["7"]["inputs"]["seed"]) == ("row.png", 77)
    assert not {"9", "unused"} & graph.keys()


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ({"nodes": [], "links": []}, r"Export \(API\)"),
        ([1], "not an API-format"),
        (COMMON | OTHER_EDITORS["Kontext"] | {"10": COMMON["9"]}, "2 SaveImage nodes.*title `result`"),
        (COMMON | {"7": node("Loop", positive=["7", 0], pixels=["1", 0])}, "not clear which text"),
    ],
)
def test_an_unclear_workflow_is_refused(tmp_path, graph, message):
    with pytest.raises(Step1XError, match=message):
        load_workflow(saved(tmp_path, graph))


def test_our_own_graph_as_a_workflow_gives_our_models_results(server, step1x, tmp_path):
    graph = in_stages(Models("mini", "mini", "mini"), "a.png", "old", EditOptions(0, 2, 1.0, 64, restore="off"))
    command = ["bench", "run", "custom", "--data", own_table(tmp_path, 3), "--server", server.url, "--name", "it"]
    step1x(*command, "-o", tmp_path / "ours", *MINI)
    step1x(*command, "-o", tmp_path / "theirs", "--workflow", saved(tmp_path, graph))
    assert pictures_in(tmp_path / "theirs") == pictures_in(tmp_path / "ours") != {}
    graph["sampler"]["inputs"] |= {"cfg": 2.0, "seed": 9}
    refusal = step1x(*command, "-o", tmp_path / "theirs", "--workflow", saved(tmp_path, graph), status=1)
    assert "settings: editor.workflow.sampler.cfg was 1.0 and is now 2.0. Use" in refusal


def test_a_mask_reaches_load_images_mask_output_and_equal_rows_both_get_results(server, step1x, tmp_path):
    graph = {
        "1": node("LoadImage", image="a.png"),
        "2": node("ImageInvert", image=["1", 0]),
        "3": node(
            "ImageCompositeMasked",
            destination=["1", 0],
            source=["2", 0],
            mask=["1", 1],
            x=["4", 1],
            y=0,
            resize_source=False,
        ),
        "4": node("ComfyMathExpression", expression="{instruction}", **{"values.a": ["5", 0]}),
        "5": node("PrimitiveInt", value=0),
        "6": node("SaveImage", images=["3", 0], filename_prefix="x"),
    }
    picture(0).save(tmp_path / "a.png")
    ImageOps.expand(Image.new("L", (56, 24), 255), 20).save(tmp_path / "m.png")
    (tmp_path / "rows.jsonl").write_text('{"source": "a.png", "mask": "m.png", "instruction": "a * 2"}\n' * 2)
    command = ["bench", "run", "custom", "--data", tmp_path / "rows.jsonl", "--server", server.url, "--masks"]
    assert step1x(*command, "-o", tmp_path / "run", "--workflow", saved(tmp_path, graph)).startswith("2 rows done")
    for file in (tmp_path / "run" / "run").iterdir():
        changed = np.abs(np.asarray(Image.open(file), int) - np.asarray(picture(0))).max(-1) > 1
        assert changed[20:44, 20:76].mean() > 0.99 and changed.sum() <= 56 * 24


def test_an_exported_template_of_ours_is_an_editor(server, tmp_path):
    schemas = server.request("GET", "/object_info").json()
    template = from_editor_format(PACK / "workflows" / "step1x_miniature.json", schemas)
    workflow = load_workflow(saved(tmp_path, template))
    graph = workflow.filled(Request(None, "make it warmer", EditOptions(seed=3)), "row.png", "mask.png")
    (edit,) = (each["inputs"] for each in graph.values() if each["class_type"] == "Step1XEditImage")
    assert [graph[edit[name][0]]["inputs"]["image"] for name in ("image", "mask")] == ["row.png", "mask.png"]
    assert edit["instruction"] == "make it warmer"
