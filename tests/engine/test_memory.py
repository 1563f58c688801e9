"""Partly loaded models, LoRAs on them, tiling, and the memory that the model asks ComfyUI for."""

import sys

import comfy.memory_management
import comfy.model_management
import comfy.sampler_helpers
import comfy.sd
import psutil
import pytest
import torch

from step1x_edit.engine.dit.region import Region
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.memory.activations import Split, activation_bytes, split_to_fit
from step1x_edit.engine.memory.precomputed import runs_once
from step1x_edit.engine.pipeline import latents
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.model_loaders.dit import build_model, load_model
from step1x_edit.model_loaders.encoder import build_encoder, load_encoder
from step1x_edit.model_loaders.vae import build_vae
from support import layouts, parity
from support.photos import photo, psnr
from support.pipeline import encode, lora_for, noise_pictures, raw, sampled
from support.tools import from_tools

LORA_LAYERS = ["double_blocks.0.img_attn.qkv", "double_blocks.1.txt_mod.lin", "single_blocks.0.linear1"]


def starve(patcher, monkeypatch, share=0.3):
    """On a CPU ComfyUI always loads fully, so this patcher's budget is forced."""
    budget, load = share * patcher.model_size(), type(patcher).partially_load

    def partially_load(self, device, extra_memory=0, **options):
        starved = self.model is patcher.model
        return load(self, device, budget - self.loaded_size() if starved else extra_memory, **options)

    comfy.model_management.unload_all_models()
    monkeypatch.setattr(type(patcher), "partially_load", partially_load)


def with_lora(model, lora=None):
    return comfy.sd.load_lora_for_models(model, None, lora or lora_for(model, LORA_LAYERS), 1.0, 0.0)[0]


@pytest.mark.parametrize(("precision", "lora"), [("fp32", False), ("fp32", True), ("fp8", False), ("int8", False)])
def test_a_partly_loaded_dit_equals_a_fully_loaded_one(clip, vae, monkeypatch, precision, lora):
    model = build_model(parity.weights("v1p0"), "x", precision)
    model = with_lora(model) if lora else model
    edit = encode(model, clip, noise_pictures())
    steps = 1 if precision == "int8" else 2  # int8 products are slow on a CPU
    full = sampled(model, edit, vae, steps=steps)
    starve(model, monkeypatch)
    assert torch.equal(sampled(model, edit, vae, steps=steps), full)
    assert model.model.model_lowvram and (model.model.lowvram_patch_counter > 0) == lora


@pytest.mark.parametrize("partly", [False, True])
@pytest.mark.parametrize("precision", ["fp8", "int8"])
def test_a_quantised_model_with_a_lora_stays_near_float32(model_for, clip, vae, monkeypatch, precision, partly):
    edit = encode(model_for("v1.1"), clip, noise_pictures())
    base, wanted = (sampled(m, edit, vae, steps=1, cfg=1.0) for m in (model_for("v1.1"), with_lora(model_for("v1.1"))))
    model = with_lora(build_model(parity.weights("v1p1"), "x", precision))
    if partly:
        starve(model, monkeypatch)
    assert parity.error(sampled(model, edit, vae, steps=1, cfg=1.0), wanted) < 0.05 < parity.error(base, wanted) / 2


@pytest.mark.parametrize("precision", ["auto", "fp8", "int8"])
def test_a_partly_loaded_encoder_equals_a_fully_loaded_one(model_for, monkeypatch, precision):
    full, partly = (build_encoder(parity.weights("encoder"), "x", precision) for _ in range(2))
    wanted = encode(model_for("v1.1"), full, noise_pictures()).positive.states
    starve(partly.patcher, monkeypatch)
    assert torch.equal(encode(model_for("v1.1"), partly, noise_pictures()).positive.states, wanted)
    assert partly.patcher.model.model_lowvram


def test_a_partly_loaded_vae_equals_a_fully_loaded_one(vae, monkeypatch):
    partly, latent = build_vae(parity.weights("vae"), "x"), vae.encode(noise_pictures())
    starve(partly.patcher, monkeypatch)
    assert torch.equal(partly.encode(noise_pictures()), latent)
    assert torch.equal(partly.decode(latent), vae.decode(latent))
    assert partly.patcher.model.model_lowvram


@pytest.mark.parametrize("layout", ["publisher", "diffusers"])
def test_a_lora_equals_the_same_change_made_to_the_weights(model_for, clip, vae, layout):
    weights, lora = parity.weights("v1p1"), {}
    for layer in LORA_LAYERS:
        rows, columns = weights[f"{layer}.weight"].shape
        up, down = parity.draw(layer, (rows, 4)).float() / 4, parity.draw(layer, (4, columns)).float()
        weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + up @ down
        if layout == "publisher":
            name = "lora_unet_" + layer.replace(".", "_")
            lora |= {
                f"{name}.lora_up.weight": 2 * up,
                f"{name}.lora_down.weight": down,
                f"{name}.alpha": torch.tensor(2.0),
            }
        else:
            for key, part in layouts.dit_to_diffusers(
                {"img_in.weight": torch.empty(256, 1), f"{layer}.weight": up}
            ).items():
                if "blocks" in key:
                    name = "transformer." + key.removesuffix(".weight")
                    lora |= {f"{name}.lora_B.weight": part, f"{name}.lora_A.weight": down}
    edit = encode(model_for("v1.1"), clip, noise_pictures())
    merged = sampled(build_model(weights, "x"), edit, vae)
    assert parity.error(sampled(with_lora(model_for("v1.1"), lora), edit, vae), merged) < 2e-5


def test_a_small_budget_goes_to_the_layers_that_run_at_every_step(monkeypatch):
    model = build_model(parity.weights("v1p1"), "x")
    starve(model, monkeypatch)
    comfy.model_management.load_models_gpu([model])
    layers = model.model.diffusion_model.named_modules()
    kept = {
        name: comfy.model_management.module_size(m) for name, m in layers if getattr(m, "comfy_patched_weights", False)
    }
    assert sum(size for name, size in kept.items() if runs_once(name)) < 0.05 * sum(kept.values())


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's mappings")
def test_weights_stay_mapped_to_their_files(models):
    model = load_model(models / "diffusion_models" / "v1p1.safetensors", "bf16")
    clip = load_encoder(models / "text_encoders" / "qwen.safetensors")
    files = [m.addr.split("-") for m in psutil.Process().memory_maps(grouped=False) if m.path.endswith(".safetensors")]
    for module in (model.model.diffusion_model, clip.cond_stage_model.qwen25_7b.transformer):
        for name, parameter in module.named_parameters():
            assert any(int(low, 16) <= parameter.data_ptr() < int(high, 16) for low, high in files), name


def test_the_vae_is_tiled_when_it_cannot_fit(mini, monkeypatch):
    model, clip, vae = mini
    edit = encode(model, clip, to_tensor(photo())[None], size=768)
    latent = connect(model, edit, vae)[2]
    whole = raw(latent, vae, edit)
    monkeypatch.setattr(vae, "memory_used_encode", lambda *args: 1e15)
    monkeypatch.setattr(vae, "memory_used_decode", lambda *args: 1e15)
    monkeypatch.setattr(vae, "encode", None)
    monkeypatch.setattr(vae, "decode", None)
    assert parity.error(connect(model, edit, vae)[2], latent) < 1e-5
    assert psnr(raw(latent, vae, edit), whole, 1) > 40


@pytest.mark.sweep
def test_tiling_the_flux_vae_stays_near_the_whole_result(vae, monkeypatch):
    """Its norms and attention see one tile at a time. These weights are random, so this bounds faults, not seams."""
    images = noise_pictures(height=96, width=96)
    latent = vae.encode(images)
    whole = vae.decode(latent)
    monkeypatch.setattr(latents, "_fits", lambda *args: False)
    monkeypatch.setattr(latents, "_TILE", 80)
    monkeypatch.setattr(latents, "_OVERLAP", 32)
    assert 0 < parity.error(latents._encode(vae, images), latent) < 0.5
    assert 0 < parity.error(latents._decode(vae, latent), whole) < 0.25


def test_comfyui_is_told_of_text_and_reference_tokens(model_for, clip, vae):
    model = model_for("v1.1")
    positive, negative, latent = connect(model, encode(model, clip, noise_pictures()), vae)
    conds = {"positive": positive, "negative": negative}
    conds = {name: comfy.sampler_helpers.convert_cond(cond) for name, cond in conds.items()}
    both, one = comfy.sampler_helpers.estimate_memory(model, latent.shape, conds)
    assert (both, one) == tuple(activation_bytes(items, 640 + 2 * 12, 256, 4) for items in (2, 1))


def test_a_pass_is_split_only_as_far_as_memory_asks():
    def split(gigabytes):
        return split_to_fit(gigabytes * 2**30, 4, 8832, 3072, 2)

    assert [split(20), split(2.5), split(1.5), split(1)] == [Split(4), Split(2), Split(1), Split(1, 4)]


@pytest.fixture(scope="module")
def traced():
    return from_tools("bench.traced")


@pytest.mark.gradients  # fake tensors do not work in inference mode
@pytest.mark.parametrize(("size", "pieces"), [(512, 1), (1024, 1), (1024, 4), (2048, 4)])
def test_at_full_width_the_estimate_is_true_and_no_tensor_is_on_the_wrong_device(traced, size, pieces):
    trace, cells = (
        traced.Trace(traced.synthetic.dit_shapes(2, 2)),
        torch.zeros(size // 16, size // 16, dtype=torch.bool),
    )
    cells[:8] = True
    peak = trace.pass_bytes(size, pieces, (None, Region(cells, partial=False), Region(cells, partial=True)))
    assert 0.5 * traced.declared_bytes(size, pieces) < peak <= traced.declared_bytes(size, pieces)
    assert trace.timeline_bytes() <= traced.declared_bytes(size, pieces)


@pytest.mark.parametrize("precision", ["fp32", "fp8"])
def test_layers_that_are_built_without_weights_as_under_dynamic_vram(vae, monkeypatch, precision):
    def run():
        model = build_model(parity.weights("v1p0"), "x", precision, disable_dynamic=True)
        clip = build_encoder(parity.weights("encoder"), "x", disable_dynamic=True)
        return sampled(model, encode(model, clip, noise_pictures()), vae, steps=1)

    wanted = run()
    monkeypatch.setattr(comfy.memory_management, "aimdo_enabled", True)
    assert parity.error(run(), wanted) < 2e-5


def test_rtx_20_and_gtx_16_get_room_for_int8s_wide_product():
    tokens, width = 8832, 3072
    # A single block's first layer: the stream, its normalised and quantised copies, the product and the output.
    held = 2 * tokens * width * (2 + 2 + 1 + 7 * 4 + 7 * 2)
    assert activation_bytes(2, tokens, width, 2) < held < activation_bytes(2, tokens, width, 2, on_turing=True)
    assert [split_to_fit(2.3e9, 2, tokens, width, 2, each) for each in (False, True)] == [Split(2), Split(1)]
