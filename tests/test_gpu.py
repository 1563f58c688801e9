"""On a real card, through a server with ComfyUI's defaults (dynamic VRAM on NVIDIA) and with the older offloading."""

import importlib.util

import pytest
import torch

from step1x_edit.client.graphs import node
from step1x_edit.client.launch import private_server
from support import parity
from support.graphs import case_graph, latent_of, mini_graph, pictures_of
from support.photos import photo, psnr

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
