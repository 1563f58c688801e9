"""fp8 files, quantising at load, and `step1x quantize`."""

import comfy.sd
import pytest
import safetensors.torch
import torch
from comfy.quant_ops import QuantizedTensor

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.model_loaders.dit import build_model, load_model
from step1x_edit.model_loaders.encoder import build_encoder, load_encoder
from step1x_edit.model_loaders.layouts import dit_recipes
from step1x_edit.model_loaders.quantization.formats import FP8
from step1x_edit.model_loaders.quantization.precision import Machine, assemble, check_precision, choose_for_dit
from step1x_edit.workbench.cli.main import main
from support import layouts, parity
from support.notices import heard
from support.pipeline import encode, noise_pictures, sampled

GB = 2**30


def step(model, clip, vae):
    return sampled(model, encode(model, clip, noise_pictures()), vae, steps=1, cfg=1.0)


def quantize(source, output, *options):
    assert main(["quantize", str(source), "-o", str(output), "--format", "fp8", *options]) == 0
    return output


def test_quantising_keeps_the_sensitive_tensors_and_beats_a_plain_cast(model_for, clip, vae):
    scaled = build_model(parity.weights("v1p0"), "x", "fp8")
    dit = scaled.model.diffusion_model
    quantised = {name for name, tensor in dit.named_parameters() if isinstance(tensor, QuantizedTensor)}
    assert quantised == {name for name, tensor in dit.named_parameters() if "_blocks." in name and tensor.ndim == 2}
    cast = build_model({key: t.to(torch.float8_e4m3fn) for key, t in parity.weights("v1p0").items()}, "x")
    exact = step(model_for("v1.0"), clip, vae)
    assert parity.error(step(scaled, clip, vae), exact) < 0.7 * parity.error(step(cast, clip, vae), exact) < 0.2


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2])
@pytest.mark.parametrize("spared", ["nothing", "norm"])
def test_an_unscaled_file_computes_exactly_what_it_holds(clip, vae, dtype, spared):
    weights = {key: t if spared in key else t.to(dtype) for key, t in parity.weights("v1p0").items()}
    widened = build_model({key: tensor.float() for key, tensor in weights.items()}, "x")
    assert parity.error(step(build_model(weights, "x"), clip, vae), step(widened, clip, vae)) < 2e-5


def test_the_stock_loader_takes_an_unscaled_file_and_an_fp8_weight_dtype(clip, vae):
    cast = {key: tensor.to(torch.float8_e4m3fn) for key, tensor in parity.weights("v1p1").items()}
    wanted = step(build_model(dict(cast), "x"), clip, vae)
    for weights, options in ((cast, {}), (parity.weights("v1p1"), {"dtype": torch.float8_e4m3fn})):
        assert parity.error(step(comfy.sd.load_diffusion_model_state_dict(weights, options), clip, vae), wanted) < 2e-5


@pytest.mark.parametrize("prefix", ["", "model.diffusion_model."])
def test_comfyuis_older_scaled_format(clip, vae, tmp_path, prefix):
    old, true = {"scaled_fp8": torch.empty(0, dtype=torch.float8_e4m3fn)}, parity.weights("v1p1")
    for key, tensor in parity.weights("v1p1").items():
        old[key] = tensor
        if "blocks" in key and tensor.ndim == 2:
            old[key], old[key.replace(".weight", ".scale_weight")] = (
                (tensor * 64).to(torch.float8_e4m3fn),
                torch.tensor(1 / 64),
            )
            true[key] = old[key].float() / 64
    model = load_model(layouts.save({prefix + key: t for key, t in old.items()}, tmp_path / "old.safetensors"))
    assert parity.error(step(model, clip, vae), step(build_model(true, "x"), clip, vae)) < 2e-5


def test_fp8_products_are_used_where_the_card_has_them_and_the_file_has_input_scales(model_for, clip, vae, monkeypatch):
    emulated = step(build_model(parity.weights("v1p1"), "x", "fp8"), clip, vae)
    monkeypatch.setattr(comfy.model_management, "SUPPORT_FP8_OPS", True)  # what --supports-fp8-compute sets
    stored = assemble(weights := parity.weights("v1p1"), dit_recipes(weights, "x"), FP8)
    layers = [key.removesuffix("weight_scale") for key in stored if key.endswith("weight_scale")]
    stored |= {f"{layer}input_scale": torch.tensor(1.0) for layer in layers}
    model = build_model(dict(stored), "x", "fp8")
    block = model.model.diffusion_model.single_blocks[0]
    assert (block.linear1._full_precision_mm, block.modulation.lin._full_precision_mm) == (False, True)
    assert 1e-4 < parity.error(step(model, clip, vae), emulated) < 0.1
    assert build_model(stored, "x", "bf16").model.diffusion_model.single_blocks[0].linear1._full_precision_mm


@pytest.mark.parametrize("dtype", [None, torch.float8_e4m3fn], ids=["quantised at load", "an unscaled file"])
def test_the_encoder_in_fp8(model_for, clip, dtype):
    weights = {key: tensor.to(dtype) for key, tensor in parity.weights("encoder").items()}
    small = build_encoder(weights, "x", "auto" if dtype else "fp8")
    states = [encode(model_for("v1.1"), each, noise_pictures()).positive.states for each in (small, clip)]
    assert 1e-3 < parity.error(*states) < (0.2 if dtype else 0.1)
    assert isinstance(small.cond_stage_model.qwen25_7b.transformer.model.layers[0].mlp.up_proj.weight, QuantizedTensor)


def test_the_command_writes_what_loading_in_fp8_gives_from_either_layout(models, clip, vae, tmp_path):
    original = quantize(models / "diffusion_models" / "v1p2.safetensors", tmp_path / "a.safetensors")
    from_folder = quantize(models / "diffusers" / "pipeline-v1p2", tmp_path / "b.safetensors")
    wanted = step(build_model(parity.weights("v1p2"), "x", "fp8"), clip, vae)
    for model in (load_model(original), comfy.sd.load_diffusion_model(str(from_folder))):
        assert model.model.release.name == "v1.2"
        assert torch.equal(step(model, clip, vae), wanted)


def test_a_quantised_v1_2_encoder_is_still_known_to_be_v1_2s(models, tmp_path):
    folder = models / "diffusers" / "pipeline-v1p2"
    clip = load_encoder(quantize(folder, tmp_path / "e.safetensors", "--part", "encoder"))
    assert heard(encode, load_model(folder), clip, noise_pictures())[1] == []


def test_the_command_refuses_what_it_cannot_quantise_and_leaves_nothing(models, tmp_path, capsys):
    source = models / "diffusion_models" / "v1p1.safetensors"
    done = quantize(source, tmp_path / "done.safetensors")
    nan = parity.weights("v1p1") | {"single_blocks.1.linear2.weight": torch.full((256, 1280), torch.nan)}
    for given, output, message in (
        (done, "o.safetensors", "already quantised"),
        (models / "vae" / "ae.safetensors", "o.safetensors", "a VAE"),
        (layouts.save(nan, tmp_path / "nan.safetensors"), "o.safetensors", "NaN"),
        (source, "o.gguf", "End its name"),
        (source, source, "never overwritten"),
        (tmp_path / "gone", "o.safetensors", "Cannot read"),
    ):
        assert main(["quantize", str(given), "-o", str(tmp_path / output)]) == 1
        assert message in capsys.readouterr().err
    assert sorted(file.name for file in tmp_path.iterdir()) == ["done.safetensors", "nan.safetensors"]


def test_a_quantised_file_with_a_layer_missing_or_from_a_newer_version_is_refused(models, tmp_path):
    weights = safetensors.torch.load_file(
        quantize(models / "diffusion_models" / "v1p1.safetensors", tmp_path / "a.safetensors")
    )
    with pytest.raises(Step1XError, match="newer version"):
        load_model(layouts.save(weights, tmp_path / "b.safetensors", {"step1x_format": "2"}))
    del weights["single_blocks.0.linear1.weight"]
    with pytest.raises(Step1XError, match=r"lacks .*linear1"):
        build_model(weights, "x")


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        (Machine(24 * GB, 32 * GB, True), False),
        (Machine(16 * GB, 32 * GB, True), True),
        (Machine(6 * GB, 32 * GB, True), True),
        (Machine(6 * GB, 16 * GB, True), False),
        (Machine(16 * GB, 64 * GB, False), False),
        (Machine(None, 32 * GB, True), False),
    ],
)
def test_auto_quantises_for_a_small_card_if_the_ram_can_hold_the_result(machine, expected):
    assert (choose_for_dit("auto", parity.manifest("v1p1"), "x", machine).quantise_to is FP8) == expected


def test_a_device_without_fp8_says_so():
    apple = Machine(32 * GB, 32 * GB, holds_fp8=False)
    for precision, weights in (("fp8", {}), ("auto", {"a": torch.zeros(1, dtype=torch.float8_e4m3fn)})):
        with pytest.raises(Step1XError, match=r"no fp8 type.*bf16 file"):
            check_precision(precision, weights, "x", apple)


def test_fp16_gives_the_same_edit(model_for, clip, vae):
    model = model_for("v1.1").clone()
    model.set_model_compute_dtype(torch.float16)
    assert 1e-5 < parity.error(step(model, clip, vae), step(model_for("v1.1"), clip, vae)) < 0.02
