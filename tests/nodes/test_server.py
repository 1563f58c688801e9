"""The nodes in a real ComfyUI server, over its HTTP API."""

import io
import struct

import pytest
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.nodes import NODES
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.launch import private_server
from support import layouts, parity
from support.graphs import case_graph, latent_of, mini_graph, pictures_of
from support.photos import photo, psnr


@pytest.mark.parametrize("name", ["v1p0_apostrophe", "v1p1_chinese", "v1p2_quoted"])
def test_parity(server, name):
    latent = latent_of(server, case_graph(server, name))
    assert parity.error(latent, parity.expected(parity.CASES[name])["latent"]) <= parity.TOLERANCE


def test_diffusers_folder_in_all_three_loaders_needs_no_warning(server):
    graph = case_graph(server, "v1p2_plain", steps=1, size=64)
    assert "not known to belong" in server.run(graph).warnings[0]
    for part in ("model", "encoder", "vae"):
        graph[part]["inputs"][f"{part}_name"] = "pipeline-v1p2"
    assert server.run(graph).warnings == []


@pytest.mark.parametrize("denoise", [1.0, 0.6])
def test_stock_loaders_and_custom_sampler_give_our_samplers_result(server, denoise):
    graph = case_graph(server, "v1p1_quoted", steps=3, size=64, denoise=denoise)
    ours = latent_of(server, graph)
    graph |= {
        "model": node("UNETLoader", unet_name="v1p1.safetensors", weight_dtype="default"),
        "vae": node("VAELoader", vae_name="ae.safetensors"),
        "guided": node("Step1XGuidance", model=["model", 0]),
        "guider": node("CFGGuider", model=["guided", 0], positive=["connector", 0], negative=["connector", 1], cfg=6),
        "sigmas": node("Step1XScheduler", model=["model", 0], latent=["connector", 2], steps=3, denoise=denoise),
        "noise": node("RandomNoise", noise_seed=4),
        "euler": node("KSamplerSelect", sampler_name="euler"),
        "sampler": node(
            "SamplerCustomAdvanced",
            noise=["noise", 0],
            guider=["guider", 0],
            sampler=["euler", 0],
            sigmas=["sigmas", 0],
            latent_image=["connector", 2],
        ),
    }
    assert parity.error(latent_of(server, graph), ours) < 1e-5


def test_ksampler_and_tiled_decode_make_the_same_edit(server):
    graph = mini_graph(server, photo(size=(256, 256)), size=256, steps=8)
    ours = pictures_of(server, server.run(graph))[0]
    wires = {key: graph["sampler"]["inputs"][key] for key in ("model", "positive", "negative", "seed", "steps", "cfg")}
    graph["sampler"] = node(
        "KSampler", **wires, latent_image=["connector", 2], sampler_name="euler", scheduler="simple", denoise=1.0
    )
    tiling = {"tile_size": 128, "overlap": 32, "temporal_size": 64, "temporal_overlap": 8}
    graph["decode"] = node("VAEDecodeTiled", samples=["sampler", 0], vae=["vae", 0], **tiling)
    assert psnr(pictures_of(server, server.run(graph))[0], ours) > 24


def test_seed_settings_and_lora_do_not_run_the_encoder(server, models):
    lora = {
        "lora_unet_single_blocks_0_linear2.lora_down.weight": parity.draw("down", (4, 1280)),
        "lora_unet_single_blocks_0_linear2.lora_up.weight": parity.draw("up", (256, 4)),
    }
    layouts.save(lora, models / "loras" / "small.safetensors")
    graph = case_graph(server, "v1p1_plain", steps=1, size=64)
    server.run(graph)
    graph["sampler"]["inputs"] |= {"seed": 99, "steps": 2, "cfg": 3.0, "denoise": 0.9, "model": ["lora", 0]}
    graph["lora"] = node("LoraLoaderModelOnly", model=["model", 0], lora_name="small.safetensors", strength_model=1.0)
    events = []
    server.run(graph, lambda kind, data: events.append((kind, data)))
    ran = {data["node"] for kind, data in events if kind == "executing"}
    assert {"lora", "sampler"} <= ran
    assert not {"encode", "connector", "encoder"} & ran


def test_progress_and_previews_arrive(server):
    events = []
    server.run(mini_graph(server, photo(size=(96, 64)), seed=71), lambda kind, data: events.append((kind, data)))
    assert [data["value"] for kind, data in events if kind == "progress" and data["node"] == "sampler"] == [1, 2, 3, 4]
    messages = [data["bytes"] for kind, data in events if kind == "binary"]
    previews = [Image.open(io.BytesIO(data[8:])) for data in messages if struct.unpack(">I", data[:4])[0] == 1]
    assert len(previews) == 4
    red, _, blue = previews[-1].resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
    assert red > blue + 20  # sepia


def test_cancel_stops_sampling_and_the_next_run_is_unharmed(server):
    before = latent_of(server, mini_graph(server, photo(size=(64, 64))))
    steps = []

    def cancel(kind, data):
        if kind == "progress" and data["node"] == "sampler":
            steps.append(data["value"])
            server.cancel(data["prompt_id"])

    with pytest.raises(Step1XError, match="cancelled"):
        server.run(mini_graph(server, photo(size=(64, 64)), steps=1000, size=512), cancel)
    assert 0 < max(steps) < 1000
    assert torch.equal(latent_of(server, mini_graph(server, photo(size=(64, 64)))), before)


@pytest.mark.parametrize(
    ("part", "inputs", "message"),
    [
        ("encode", {"instruction": " \n"}, "instruction is empty"),
        ("encode", {"instruction": "word " * 400}, r"\d+ tokens too long"),
        ("encode", {"preamble": ""}, r"could not be fetched.*conditioner\.py in the folder .*texts"),
        ("encoder", {"encoder_name": "mini"}, "width is 128.*needs 256"),
        ("vae", {"vae_name": "mini"}, "needs the Flux VAE"),
        ("model", {"model_name": "../vae/ae.safetensors"}, "not in list"),
    ],
)
def test_bad_input_is_explained_and_the_server_goes_on(server, part, inputs, message):
    graph = case_graph(server, "v1p1_plain", steps=1, size=64)
    graph[part]["inputs"] |= inputs
    with pytest.raises(Step1XError, match=message):
        server.run(graph)
    assert server.run(mini_graph(server, photo(size=(64, 64)))).outputs["result"]["images"]


def test_with_empty_model_folders_every_node_registers(tmp_path):
    with private_server(tmp_path, arguments=["--cpu"]) as server:
        schemas = server.request("GET", "/object_info").json()
        assert server.choices("Step1XLoadModel", "model_name") == ["mini", "mini-scenes"]
    for node_class in NODES:
        schema = schemas[node_class.__name__]
        assert "Step1X" in schema["display_name"]
        assert schema["description"]
        for name, (_, options) in (schema["input"]["required"] | schema["input"].get("optional", {})).items():
            assert options["tooltip"], (node_class.__name__, name)
    assert list(tmp_path.iterdir()) == []
