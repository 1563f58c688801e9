"""int8 files, quantising to int8 at load, and all that has to work on an int8 model."""

import comfy.hooks
import comfy.ops
import comfy.sample
import comfy.samplers
import comfy.sd
import pytest
import safetensors.torch
import torch
from comfy.quant_ops import QuantizedTensor, ck
from comfy_extras.nodes_model_merging import ModelMergeSimple

from step1x_edit.engine.common.options import FORMAT_NAMES
from step1x_edit.engine.encoder.generation import head_of
from step1x_edit.engine.imaging.tensors import to_picture, to_tensor
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.sampling.schedule import sigmas_for
from step1x_edit.model_loaders.dit import build_model, load_model
from step1x_edit.model_loaders.encoder import build_encoder, load_encoder
from step1x_edit.model_loaders.quantization import int8
from step1x_edit.model_loaders.quantization.formats import FORMATS
from step1x_edit.model_loaders.quantization.layers import notes_in
from step1x_edit.model_loaders.quantization.report import report_of
from step1x_edit.workbench.client.graphs import Choosing, node
from support import layouts, parity
from support.graphs import mini_graph, pictures_of
from support.miniature import MODEL_FILE
from support.photos import photo, psnr
from support.pipeline import edited, encode, lora_for, noise_pictures, operations, plain, sampled
from support.tools import from_tools


def step(model, clip, vae):
    return sampled(model, encode(model, clip, noise_pictures()), vae, steps=1, cfg=1.0)


@pytest.fixture(scope="module")
def mini8(mini):
    with torch.inference_mode():
        return load_model(MODEL_FILE, "int8"), *mini[1:]


def test_the_commands_offer_every_format():
    assert tuple(FORMATS) == FORMAT_NAMES


@pytest.mark.parametrize(("width", "group"), [(3072, 256), (18944, 256), (128, 64), (640, 64), (80, 16), (100, None)])
def test_the_group_size_follows_the_width(width, group):
    stored = int8.convert("single_blocks.0.linear2.weight", torch.ones(8, width))
    note = {"format": "int8_tensorwise", "convrot": True, "convrot_groupsize": group}
    assert notes_in(stored) == ({"single_blocks.0.linear2": note} if group else {})


def test_a_layer_is_what_comfy_kitchen_makes_of_it_whole():
    weight = parity.draw("tall", (2500, 256))
    whole = QuantizedTensor.from_float(weight.float(), "TensorWiseINT8Layout", per_channel=True, convrot=True)
    data, scale, _ = int8.convert("single_blocks.0.linear1.weight", weight).values()
    assert (data.int() - whole._qdata).abs().max() <= 1 and torch.allclose(scale, whole._params.scale)


def test_outliers_harm_neither_int8_nor_fp8():
    errors = from_tools("bench.quantization_error").layer_errors
    assert max(errors("int8").values()) <= 0.016 and max(errors("fp8").values()) <= 0.03


def test_every_block_layer_is_int8_and_that_is_more_accurate_than_fp8(model_for, clip, vae):
    models = {name: build_model(parity.weights("v1p2"), "x", name) for name in ("int8", "fp8")}
    weights = dict(models["int8"].model.diffusion_model.named_parameters())
    quantised = {name for name, tensor in weights.items() if isinstance(tensor, QuantizedTensor)}
    assert quantised == {name for name, tensor in weights.items() if "_blocks." in name and tensor.ndim == 2}
    exact = step(model_for("v1.2"), clip, vae)
    errors = {name: parity.error(step(model, clip, vae), exact) for name, model in models.items()}
    assert 1e-3 < errors["int8"] < 0.75 * errors["fp8"]


def test_the_command_writes_what_loading_in_int8_gives_and_stock_loaders_open_it(step1x, models, clip, vae, tmp_path):
    model = build_model(parity.weights("v1p2"), "x", "int8")
    edit = encode(model, clip, noise_pictures(1, 32, 32))
    wanted = sampled(model, edit, vae, steps=1, cfg=1.0)
    for source, load in (
        (models / "diffusion_models" / "v1p2.safetensors", load_model),
        (models / "diffusers" / "pipeline-v1p2", lambda file: comfy.sd.load_diffusion_model(str(file))),
    ):
        step1x("quantize", source, "--format", "int8", "-o", file := tmp_path / f"{source.stem}.safetensors")
        assert torch.equal(sampled(load(file), edit, vae, steps=1, cfg=1.0), wanted)
    assert str(report_of(load_model(file)).message).startswith(f"{file.name} runs in int8.")


def test_the_command_refuses_nan_and_a_quantised_file(step1x, tmp_path):
    weights = safetensors.torch.load_file(MODEL_FILE)
    weights["single_blocks.1.linear2.weight"][5, 7] = torch.nan
    options = ["--format", "int8", "-o", tmp_path / "out.safetensors"]
    assert "NaN" in step1x("quantize", layouts.save(weights, tmp_path / "nan.safetensors"), *options, status=1)
    step1x("quantize", MODEL_FILE, "--format", "int8", "-o", done := tmp_path / "done.safetensors")
    assert "already quantised" in step1x("quantize", done, *options, status=1)
    assert not (tmp_path / "out.safetensors").exists()


def test_the_encoder(step1x, models, model_for, clip, tmp_path):
    file = tmp_path / "encoder.safetensors"
    step1x("quantize", models / "text_encoders" / "qwen.safetensors", "-o", file)  # int8 is the default
    clips = [clip, load_encoder(file), build_encoder(parity.weights("encoder"), "x", "int8")]
    exact, from_file, at_load = (encode(model_for("v1.1"), each, noise_pictures()).positive.states for each in clips)
    assert torch.equal(from_file, at_load) and 1e-3 < parity.error(at_load, exact) < 0.03
    assert [report_of(each.patcher).stored for each in clips] == ["bf16", "int8", "int8"]


def test_another_tools_int8_output_layer_is_rotated_back():
    weights = parity.weights("encoder")
    head = parity.draw("head", (500, len(weights["model.norm.weight"])))
    stored = int8.convert("model.layers.0.x.weight", head)
    weights |= {key.replace("model.layers.0.x", "lm_head"): tensor for key, tensor in stored.items()}
    state = parity.draw("state", (1, head.shape[1])).float()
    assert parity.error(head_of(build_encoder(weights, "x"))(state), state @ head.float().T) < 0.02


def test_the_fused_kernels_are_used(mini8, monkeypatch):
    folded, int8_linear = [], ck.int8_linear
    monkeypatch.setattr(ck, "int8_linear", lambda *a, **k: folded.append(k["input_act"]) or int8_linear(*a, **k))
    model, clip, vae = mini8
    edit = encode(model, clip, noise_pictures())
    with operations() as seen:
        result = sampled(model, edit, vae, steps=1, cfg=1.0)
    # One double and two single blocks, and the last layer.
    assert (seen["adaln"], seen["rms_rope1"], folded) == (4 + 2 + 1, 4 + 2 * 2, ["gelu_tanh"] * 2)
    assert parity.error(result, sampled(plain(model), edit, vae, steps=1, cfg=1.0)) < 0.01


def test_a_lora_that_wraps_the_layers_is_not_skipped_by_a_fused_kernel(mini, mini8):
    edit, lora = encode(*mini[:2], noise_pictures()), lora_for(mini[0], ["double_blocks.0.img_mlp.2"])
    wanted = sampled(comfy.sd.load_lora_for_models(mini[0], None, lora, 5, 0)[0], edit, mini[2], cfg=1.0)
    bypassed = comfy.sd.load_bypass_lora_for_models(load_model(MODEL_FILE, "int8"), None, lora, 5, 0)[0]
    found, base = (sampled(model, edit, mini[2], cfg=1.0) for model in (bypassed, mini8[0]))
    assert parity.error(found, wanted) < parity.error(base, wanted) / 3


@pytest.mark.parametrize("precision", ["int8", "fp8"])
def test_hooked_loras_that_differ_between_the_branches(mini, precision):
    model = load_model(MODEL_FILE, precision)
    *conds, latent = connect(mini[0], encode(*mini[:2], noise_pictures()), mini[2])
    layers = (["single_blocks.0.linear2", "img_in"], ["double_blocks.0.img_mlp.2"])
    hooks = [comfy.hooks.create_hook_lora(lora_for(model, each), 0.5, 0.0) for each in layers]
    hooked = list(map(comfy.hooks.set_hooks_for_conditioning, conds, hooks))

    def run(model, conds):
        noise, euler = comfy.sample.prepare_noise(latent, 0), comfy.samplers.sampler_object("euler")
        return comfy.sample.sample_custom(model.clone(), noise, 2.0, euler, sigmas_for(latent, 3, 1.0), *conds, latent)

    base, wanted = run(model, conds), run(mini[0], hooked)
    assert parity.error(run(model, hooked), wanted) < parity.error(base, wanted) / 5
    assert torch.equal(run(model, conds), base)


def test_two_int8_models_merge(mini):
    edit, lora = encode(*mini[:2], noise_pictures()), lora_for(mini[0], ["single_blocks.0.linear2"])
    first, second = (load_model(MODEL_FILE, "int8") for _ in range(2))
    merged = ModelMergeSimple().merge(first, comfy.sd.load_lora_for_models(second, None, lora, 10, 0)[0], 0.5)[0]
    halfway = comfy.sd.load_lora_for_models(mini[0], None, lora, 5, 0)[0]
    found, wanted, base = (sampled(each, edit, mini[2], cfg=1.0) for each in (merged, halfway, mini[0]))
    assert parity.error(found, wanted) < parity.error(base, wanted) / 3


@pytest.mark.parametrize("speed", ["exact", "balanced", "fast"])
def test_the_miniature_gives_the_right_picture(mini, mini8, speed):
    source = photo("coffee", (192, 128))
    exact, found = (
        edited(parts, to_tensor(source)[None], "make it black and white", 160, steps=14, cfg=1.0, speed=speed)
        for parts in (mini, mini8)
    )
    assert psnr(found, exact, 1) > 45 and psnr(to_picture(found[0]), source.convert("L").convert("RGB")) > 22


@pytest.mark.sweep
def test_a_mask_and_reflection_through_a_server(server, endpoint):
    source = photo("coffee", (150, 100))
    graph = mini_graph(
        server, source, "make it darker", size=96, choosing=Choosing("loopback", rounds=1, rubric="builtin")
    )
    graph["solid"] = node("SolidMask", value=0.0, width=150, height=100)
    graph["part"] = node("SolidMask", value=1.0, width=30, height=30)
    graph["mask"] = node("MaskComposite", destination=["solid", 0], source=["part", 0], x=100, y=50, operation="add")
    graph["edit"]["inputs"]["mask"] = ["mask", 0]
    exact = pictures_of(server, server.run(graph))[0]
    for part in ("model", "encoder"):
        graph[part]["inputs"]["precision"] = "int8"
    result = server.run(graph)
    assert [report["stored"] for report in result.gathered("step1x_precision")] == ["int8", "int8"]
    found = pictures_of(server, result)[0]
    assert psnr(found, exact) > 40 > psnr(found, source)
    assert found.crop((0, 0, 60, 100)).tobytes() == source.crop((0, 0, 60, 100)).tobytes()
