"""On a real GPU, through a server: with ComfyUI's defaults, with every layer streamed, and in fp16.

STEP1X_GPU_TESTS_ON_CPU=1 rehearses them without a GPU. That finds faults in the tests, and says nothing about a GPU.
"""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import pytest
import torch

from step1x_edit.workbench.client.api import MACHINE_ROUTE
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK, home_folder
from step1x_edit.workbench.client.launch import private_server
from step1x_edit.workbench.tables.reading import read_table
from step1x_edit.workbench.training.lora.settings import MINI_SETTINGS
from support import parity
from support.graphs import case_graph, input_folder, latent_of, mini_graph, pictures_of
from support.photos import photo, psnr
from support.published import write_flips

HAS_GPU = torch.cuda.is_available()
pytestmark = pytest.mark.skipif(not (HAS_GPU or os.environ.get("STEP1X_GPU_TESTS_ON_CPU")), reason="needs a GPU")
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="cannot be rehearsed on a CPU")

# With all the VRAM reserved, no layer may stay on the GPU. Unlike --novram, this leaves the encoder running there.
NO_ROOM = ["--reserve-vram", str(torch.cuda.mem_get_info()[1] / 2**30 if HAS_GPU else 1)]
FLAGS = {
    "default": [],
    "streamed": NO_ROOM,
    "streamed without dynamic VRAM": ["--disable-dynamic-vram", *NO_ROOM],
    "fp16": ["--fp16-unet", "--fast", "fp16_accumulation"],  # the second makes a quantised model compute in fp16 too
    **({"pytorch attention": ["--use-pytorch-cross-attention"]} if importlib.util.find_spec("xformers") else {}),
    **({"sage": ["--use-sage-attention"]} if importlib.util.find_spec("sageattention") else {}),
}


@pytest.fixture(scope="module", params=FLAGS)
def card(request, models):
    with private_server(models, arguments=FLAGS[request.param]) as server:
        server.setup = request.param
        yield server


# ComfyUI runs the VAE in 16 bits on a GPU, so these bounds are for finding faults. Parity proper is tested on the CPU.
@pytest.mark.parametrize(
    ("precision", "bound"), [("fp32", 0.05), ("bf16", 0.1), ("int8", 0.2), ("fp8", 0.3), ("auto", 0.3)]
)
@pytest.mark.parametrize("name", ["v1p0_plain", "v1p2_quoted"])
def test_each_precision_is_near_the_publishers_result(card, name, precision, bound):
    graph = case_graph(card, name)
    for part in ("model", "encoder"):
        graph[part]["inputs"]["precision"] = precision
    assert parity.error(latent_of(card, graph), parity.expected(parity.CASES[name])["latent"]) < bound


@needs_gpu
def test_the_setup_is_the_one_that_was_meant(card):
    machine = card.request("GET", MACHINE_ROUTE).json()
    (report,) = card.run(case_graph(card, "v1p0_plain", seed=1)).outputs["model"]["step1x_precision"]
    assert (report["multiplied"] == "int8") == ("int8" in machine["kernels"])
    assert ("int8" in machine["kernels"]) != machine["needs_cuda_13"], "comfy-kitchen's kernels are not installed"
    log = card.log.read_text(encoding="utf-8")
    assert "text encoder model load device: cuda" in log
    assert ("loaded partially" in log) == (card.setup == "streamed without dynamic VRAM")
    assert ("manual cast: torch.float16" in log) or card.setup != "fp16"


@needs_gpu
def test_no_step_waits_for_the_gpu():
    """In a process of its own, because this one has told ComfyUI to use the CPU."""
    script = "from embed import use_comfyui; use_comfyui(['--disable-cuda-malloc']); "
    script += "from bench import host_syncs; print(host_syncs.per_step())"
    run = subprocess.run([sys.executable, "-c", script], cwd=PACK / "tools", capture_output=True, text=True)
    assert run.stdout.splitlines()[-1:] == ["0.0"], run.stderr


@pytest.mark.parametrize("variant", ["fast", "lora", "compiled"])
@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_the_miniature(card, models, precision, variant):
    graph = mini_graph(card, photo(), "make the red things blue", size=512 if HAS_GPU else 128, steps=28, cfg=6.0)
    if variant == "lora":
        shutil.copyfile(parity.DATA / "loras" / "lora_diffsynth.safetensors", models / "loras" / "small.safetensors")
        graph["lora"] = node("Step1XLoadLoRA", model=["model", 0], lora_name="small.safetensors", strength=1.0)
        graph["sampler"]["inputs"]["model"] = ["lora", 0]
    graph["model"]["inputs"]["precision"] = "fp32"
    exact = pictures_of(card, card.run(graph))[0]
    graph["model"]["inputs"]["precision"] = precision
    if variant == "fast":
        graph["sampler"]["inputs"]["speed"] = "fast"
    elif variant == "compiled":
        if card.setup != "default":
            pytest.skip("compiling is slow, and turns dynamic VRAM off, so it is tried once")
        graph["compile"] = node("TorchCompileModel", model=["model", 0], backend="inductor")
        graph["sampler"]["inputs"]["model"] = ["compile", 0]
    assert psnr(pictures_of(card, card.run(graph))[0], exact) > 28


def test_a_local_judge_and_the_editor_share_the_card(card, smolvlm):
    (home_folder() / "judges.yaml").write_text(json.dumps({"judges": {"smol": {"path": str(smolvlm)}}}))
    graph = mini_graph(card, photo("chelsea"), "make it warmer")
    graph["judge"] = node("Step1XLoadJudge", judge_name="smol")
    for seed in range(2):
        graph["sampler"]["inputs"]["seed"] = seed
        graph["ask"] = node("Step1XAsk", judge=["judge", 0], image=["decode", 0], question="Is there a cat?")
        assert card.run(graph).gathered("step1x_reports")[0]["yes"][0] > 0.8


def test_the_encoder_writes(card):
    graph = case_graph(card, "v1p2_plain")
    graph["judge"] = node("Step1XEncoderAsJudge", clip=["encoder", 0])
    pictures = {"source": ["image", 0], "edited": ["decode", 0]}
    graph["score"] = node("Step1XScore", judge=["judge", 0], **pictures, instruction="add a hat", rubric="builtin")
    failures = card.run(graph).gathered("step1x_reports")[0]["pictures"][0]["failures"]
    assert [len(failure["reply"]) > 100 for failure in failures] == [True, True]  # random weights write nonsense


@pytest.mark.parametrize("precision", ["bf16", "int8", "fp8"])
def test_training_lowers_the_loss_and_the_model_still_samples(card, precision):
    write_flips(input_folder(card) / "flips")
    graph = mini_graph(card, photo())
    graph["model"]["inputs"]["precision"] = precision
    before = pictures_of(card, card.run(graph))[0]
    parts = {"model": ["model", 0], "clip": ["encoder", 0], "vae": ["vae", 0], "dataset": "flips", "name": precision}
    card.run(graph | {"train": node("Step1XTrainLoRA", **parts, **asdict(replace(MINI_SETTINGS, steps=120)))})
    log = card.log.parent / "output" / "step1x_training" / f"{precision}.training" / "loss.csv"
    losses = [line.number("loss") for line in read_table(log, {"loss": ()})]
    assert sum(losses[-20:]) < sum(losses[:20]) / 3
    graph["sampler"]["inputs"]["seed"] = 1
    assert psnr(pictures_of(card, card.run(graph))[0], before) > 25
