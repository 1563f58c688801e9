"""Dynamic VRAM, which most NVIDIA users run, gives what the older patcher gives."""

from types import SimpleNamespace

import comfy.model_management
import comfy.pinned_memory
import comfy.sd
import comfy_aimdo.host_buffer
import comfy_aimdo.torch
import pytest
import safetensors.torch
import torch

from step1x_edit.engine.memory.patcher import Step1XDynamicPatcher, Step1XPatcher
from step1x_edit.engine.memory.precomputed import runs_once
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.encoder import build_encoder
from step1x_edit.workbench.training.lora.learner import Learner
from step1x_edit.workbench.training.lora.settings import TrainSettings
from support import parity
from support.dynamic_vram import dynamic_vram
from support.miniature import MODEL_FILE
from support.pipeline import encode, lora_for, noise_pictures, sampled


def mini_model(precision="fp32", disable_dynamic=False):
    model = build_model(safetensors.torch.load_file(MODEL_FILE), "mini", precision, disable_dynamic)
    model.cached_patcher_init = (mini_model, (precision,))
    return model


@pytest.fixture(scope="module")
def edit(mini):
    with torch.inference_mode():
        return encode(*mini[:2], noise_pictures(), "make the red things blue")


@pytest.mark.parametrize("speed", ["exact", "fast"])
@pytest.mark.parametrize("precision", ["fp32", "int8", "fp8"])
def test_an_edit(mini, edit, precision, speed):
    wanted = sampled(mini_model(precision), edit, mini[2], steps=8, speed=speed)
    with dynamic_vram() as buffer:
        model = mini_model(precision)
        assert type(model) is Step1XDynamicPatcher
        assert torch.equal(sampled(model, edit, mini[2], steps=8, speed=speed), wanted)
        assert buffer.uses > 8 and model.loaded_size() > 0


@pytest.mark.parametrize(("precision", "bound"), [("fp32", 1e-5), ("int8", 0.03)])
def test_a_lora_applies_to_streamed_and_resident_layers_and_comes_off_again(mini, edit, precision, bound):
    layers = ["double_blocks.0.img_mlp.0", "double_blocks.0.img_mlp.2", "single_blocks.0.linear1"]
    lora = lora_for(mini[0], [*layers, "single_blocks.1.linear1", "single_blocks.0.modulation.lin"])

    def run(model, strength):
        tuned = comfy.sd.load_lora_for_models(model, None, lora, strength, 0)[0] if strength else model
        return sampled(tuned, edit, mini[2], cfg=1.0)

    wanted, base = run(mini[0], 0.2), run(mini_model(precision), 0)
    with dynamic_vram():
        model = mini_model(precision)
        assert parity.error(run(model, 0.2), wanted) < bound < parity.error(base, wanted) / 3
        assert torch.equal(run(model, 0), base)


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_the_encoder(model_for, precision):
    def states():
        clip = build_encoder(parity.weights("encoder"), "x", precision)
        return clip.patcher.is_dynamic(), encode(model, clip, noise_pictures()).positive.states

    model = model_for("v1.1")
    _, wanted = states()
    with dynamic_vram() as buffer:
        is_dynamic, found = states()
        assert is_dynamic and buffer.uses and parity.error(found, wanted) < 1e-6


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_training(mini, edit, precision):
    positive, _, latent = connect(mini[0], edit, mini[2])

    def trained():
        learner = Learner(mini_model(precision), TrainSettings(steps=2, rank=2, learning_rate=1e-2, size=64))
        learner.make_room()
        for _ in range(2):
            learner.step([latent], [positive])
        learner.let_go()
        return torch.cat([tensor.detach().flatten() for tensor in learner.trained.values()])

    wanted = trained()
    with dynamic_vram() as buffer:
        assert parity.error(trained(), wanted) < 1e-6 and buffer.uses


def test_the_layers_that_run_once_are_the_last_to_get_a_place():
    with dynamic_vram():
        model = build_model(parity.weights("v1p1"), "x")
        comfy.model_management.load_models_gpu([model])
        layers = [(name, layer) for name, layer in model.model.diffusion_model.named_modules() if hasattr(layer, "_v")]
        large = sorted((layer._v[1], runs_once(name)) for name, layer in layers if layer.weight.nbytes >= 2**16)
        once = [is_once for _, is_once in large]
        assert once == sorted(once) and len(set(once)) == 2


def test_a_clone_for_torch_compile_or_hooks_keeps_our_order_and_the_precision(mini, edit):
    wanted = sampled(mini_model("int8"), edit, mini[2])
    with dynamic_vram():
        model = mini_model("int8")
        assert type(model.clone()) is Step1XDynamicPatcher
        assert type(model.get_non_dynamic_delegate()) is Step1XPatcher
        clone = model.clone(disable_dynamic=True)
        assert type(clone) is type(clone.clone()) is Step1XPatcher
        assert torch.equal(sampled(clone, edit, mini[2]), wanted)


def test_only_the_layers_of_every_step_take_pinned_ram(mini, edit, monkeypatch):
    class Buffer:
        size = 0

        def extend(self, size, register):
            self.size += size

        def truncate(self, size, do_unregister):
            self.size = size

    with dynamic_vram(), monkeypatch.context() as patch:
        patch.setattr(comfy_aimdo.host_buffer, "HostBuffer", lambda *sizes: Buffer())
        sampled(model := mini_model("fp32"), edit, mini[2], steps=1)
        patch.setattr(comfy.model_management.args, "disable_pinned_memory", False)
        patch.setattr(comfy.model_management, "MAX_PINNED_MEMORY", 2**40)
        patch.setattr(comfy.model_management, "TOTAL_PINNED_MEMORY", 0)
        patch.setattr(
            comfy_aimdo.torch, "hostbuf_to_tensor", lambda buffer: torch.empty(buffer.size, dtype=torch.uint8)
        )
        patch.setattr(torch.cuda, "cudart", lambda: SimpleNamespace(cudaHostRegister=lambda *_: 0))
        block = model.model.diffusion_model.single_blocks[0]
        for layer in (layers := (block.modulation.lin, block.linear1)):
            comfy.pinned_memory.pin_memory(layer)
        assert [comfy.pinned_memory.get_pin(layer) is not None for layer in layers] == [False, True]
