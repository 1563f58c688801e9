"""On a real card, through a server with ComfyUI's defaults (dynamic VRAM on NVIDIA) and with the older offloading."""

import importlib.util
import json
from dataclasses import asdict, replace

import pytest
import torch

from step1x_edit.client.graphs import node
from step1x_edit.client.install import home_folder
from step1x_edit.client.launch import private_server
from step1x_edit.tables.reading import read_table
from step1x_edit.training.lora.settings import MINI_SETTINGS
from support import parity
from support.graphs import case_graph, input_folder, latent_of, mini_graph, pictures_of
from support.photos import photo, psnr
from support.published import write_flips

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

FLAGS = {
    "default": [],
    "offloaded": ["--disable-dynamic-vram", "--novram"],
    "pytorch attention": ["--use-pytorch-cross-attention"],  # the default is xformers, if that is installed
    **({"sage": ["--use-sage-attention"]} if importlib.util.find_spec("sageattention") else {}),
}


@pytest.fixture(scope="module", params=FLAGS)
def card(request, models):
    with private_server(models, arguments=["--fp32-vae", *FLAGS[request.param]]) as server:
        yield server


# A card's convolutions use TF32, so these bounds are for finding faults. Parity proper is tested on the CPU.
@pytest.mark.parametrize(("precision", "bound"), [("fp32", 0.02), ("bf16", 0.1), ("fp8", 0.3)])
@pytest.mark.parametrize("name", ["v1p0_plain", "v1p2_quoted"])
def test_each_precision_is_near_the_publishers_result(card, name, precision, bound):
    graph = case_graph(card, name)
    for part in ("model", "encoder"):
        graph[part]["inputs"]["precision"] = precision
    assert parity.error(latent_of(card, graph), parity.expected(parity.CASES[name])["latent"]) < bound


@pytest.mark.parametrize("variant", ["fast", "compiled"])
def test_the_miniature(card, variant):
    graph = mini_graph(card, photo(), "make the red things blue", size=512, steps=28, cfg=6.0)
    exact = pictures_of(card, card.run(graph))[0]
    if variant == "fast":
        graph["sampler"]["inputs"]["speed"] = "fast"
    else:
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


@pytest.mark.parametrize("precision", ["bf16", "fp8"])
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
