"""What each precision does on each kind of machine, and that the loader reports it correctly."""

import json
from dataclasses import replace
from types import SimpleNamespace

import comfy.model_management
import comfy.sd
import pytest
import safetensors.torch
import torch
from comfy.quant_ops import ck
from comfy_kitchen.constraints import FunctionConstraints

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.dit.nan import check_finite
from step1x_edit.model_loaders.dit import build_model, load_model
from step1x_edit.model_loaders.quantization import formats, products
from step1x_edit.model_loaders.quantization.machine import Machine
from step1x_edit.model_loaders.quantization.precision import choose_for_dit
from step1x_edit.model_loaders.quantization.report import report_of
from support import parity
from support.miniature import MODEL_FILE
from support.notices import heard
from support.pipeline import encode, noise_pictures, operations, sampled
from support.stored import STORED

GB = 2**30
RTX_3060 = Machine(12 * GB, 32 * GB, True, ("int8",))
RTX_4090 = Machine(24 * GB, 64 * GB, True, ("int8", "fp8"))
RTX_4070_ON_CUDA_12 = Machine(12 * GB, 32 * GB, True, ("fp8",), needs_cuda_13=True)
RTX_2060 = Machine(6 * GB, 32 * GB, True, ("int8",), has_bf16=False)
RADEON_6800 = Machine(16 * GB, 16 * GB, True, has_bf16=False, pins_weights=True)
APPLE = Machine(32 * GB, 32 * GB, False)


@pytest.fixture
def on(monkeypatch):
    """Load a model as if on the given machine. The computation still runs on this CPU."""

    def become(machine):
        monkeypatch.setattr(Machine, "here", lambda device: machine)
        monkeypatch.setattr(comfy.model_management, "SUPPORT_FP8_OPS", "fp8" in machine.kernels)

    return become


def mini_in(weight_format):
    weights = safetensors.torch.load_file(MODEL_FILE).items()
    target = formats.FORMATS.get(weight_format)
    return {key: part for name, tensor in weights for key, part in formats.convert(name, tensor, target).items()}


def multiplies_in(model, mini):
    """What a pass really does."""
    edit = encode(model, mini[1], noise_pictures(1, 32, 32))
    with operations() as seen:
        sampled(model, edit, mini[2], steps=1, cfg=1.0)
    if seen["_int_mm"] or seen["int8_linear"]:
        return "int8"
    return "fp8" if seen["quantize_fp8"] else formats.dtype_name(model.model.get_dtype_inference())


@pytest.mark.parametrize(
    ("machine", "chosen", "words"),
    [
        (RTX_2060, "int8", "has int8 kernels"),
        (RTX_4090, "int8", "step1x quantize --format int8"),
        (RTX_4070_ON_CUDA_12, "fp8", "to save VRAM"),
        (replace(RTX_4070_ON_CUDA_12, card_bytes=24 * GB), None, "the model fits"),
        (replace(RTX_3060, ram_bytes=16 * GB), None, "too little RAM"),
        (replace(APPLE, card_bytes=16 * GB), None, "neither"),
        (Machine(None, 64 * GB, True), None, "CPU"),
    ],
)
def test_what_auto_makes_of_the_real_model(machine, chosen, words):
    choice = choose_for_dit("auto", parity.manifest("v1p1"), "x", machine)
    assert getattr(choice.quantise_to, "name", None) == chosen
    assert words in " ".join(map(str, choice.notes + choice.warnings))


@pytest.mark.parametrize(
    ("machine", "in_file", "precision", "stored", "multiplied", "words"),
    [
        (RTX_3060, None, "auto", "int8", "int8", "runs in int8. auto chose int8 because"),
        (RTX_4090, "int8", "auto", "int8", "int8", "runs in int8"),
        (RTX_4090, "int8", "fp32", "int8", "fp32", "stored in int8 and multiplied in fp32"),
        (RTX_4090, "int8", "fp8", "int8", "int8", "already quantised to int8"),
        (RTX_4090, "fp8", "auto", "fp8", "fp32", "An int8 file would be faster"),
        (RTX_4090, "fp8", "int8", "fp8", "fp32", "already quantised to fp8"),
        (RTX_4090, "fp8", "fp8", "fp8", "fp32", "needs input scales"),
        (RTX_4090, None, "fp8", "fp8", "fp32", "needs input scales"),
        (RTX_3060, None, "fp8", "fp8", "fp32", "stored in fp8 and multiplied in fp32"),
        (RTX_4070_ON_CUDA_12, "int8", "auto", "int8", "fp32", "CUDA 13"),
        (replace(RTX_3060, kernels=(), kitchen_fault="no libcublasLt"), None, "fp32", "fp32", "fp32", "no libcublasLt"),
        (APPLE, None, "int8", "int8", "fp32", "saves memory here, but no time"),
        (RADEON_6800, None, "bf16", "bf16", "bf16", "17 GB"),
        (RADEON_6800, "fp8", "auto", "fp8", "fp32", "--disable-pinned-memory"),
    ],
)
def test_the_message_names_what_a_pass_really_does(on, mini, machine, in_file, precision, stored, multiplied, words):
    on(machine)
    model = build_model(mini_in(in_file), "x", precision)
    report = report_of(model)
    assert (report.stored, report.multiplied, multiplies_in(model, mini)) == (stored, multiplied, multiplied)
    _, warnings, (message,) = heard(report.tell)
    assert words in " ".join([message, *warnings])
    assert json.loads(json.dumps(report.as_json())).items() >= {"message": message, "warnings": warnings}.items()


def test_auto_multiplies_in_fp8_only_with_input_scales(on, mini):
    on(RTX_4090)
    file = STORED[0] / "mini_fp8.safetensors"  # this file's notes ask for fp8 products
    assert multiplies_in(load_model(file), mini) == "fp32"
    weights = safetensors.torch.load_file(file)
    layers = [key.removesuffix("weight_scale") for key in weights if key.endswith("weight_scale")]
    calibrated = build_model(weights | {f"{layer}input_scale": torch.tensor(0.1) for layer in layers}, "x")
    assert multiplies_in(calibrated, mini) == "fp8" and not report_of(calibrated).warnings


def test_a_stock_loader_does_not_clip_our_fp8_files(on, mini):
    on(RTX_4090)
    assert multiplies_in(comfy.sd.load_diffusion_model_state_dict(mini_in("fp8")), mini) == "fp32"


def test_a_cpu_widens_a_large_int8_model_to_nearly_the_same_result(mini, monkeypatch):
    edit = encode(*mini[:2], noise_pictures())
    monkeypatch.setattr(products, "_SMALL_ENOUGH_FOR_A_CPU", 0)
    model = build_model(mini_in("int8"), "x")
    assert multiplies_in(model, mini) == report_of(model).multiplied == "fp32"
    assert parity.error(*(sampled(each, edit, mini[2], cfg=1.0) for each in (model, mini[0]))) < 0.01


def test_damaged_notes_are_named():
    damaged = mini_in("int8") | {"single_blocks.0.linear1.comfy_quant": torch.zeros(9, dtype=torch.uint8)}
    with pytest.raises(Step1XError, match="damaged"):
        build_model(damaged, "x")


@pytest.mark.parametrize(
    ("capability", "cuda", "kernels", "needs_cuda_13"),
    [
        ((8, 6), "13.0", ("int8",), False),
        ((8, 6), "12.8", (), True),
        ((6, 1), "12.6", (), False),
        ((7, 0), "13.0", (), False),
    ],
)
def test_the_kernels_are_read_from_comfy_kitchens_registry(monkeypatch, capability, cuda, kernels, needs_cuda_13):
    registry = type(ck.registry)()
    registry.register("cuda", None, {"int8_linear": FunctionConstraints(min_compute_capability=(7, 5))})
    registry.register("eager", None, {"int8_linear": FunctionConstraints()})
    if cuda < "13":
        registry.disable("cuda")  # as ComfyUI does
    monkeypatch.setattr(ck, "registry", registry)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(comfy.model_management, "get_total_memory", lambda device: 12 * GB)
    machine = Machine.here(torch.device("cuda", 0))
    assert (machine.kernels, machine.needs_cuda_13) == (kernels, needs_cuda_13)


@pytest.mark.parametrize(
    ("dtype", "has_bf16", "remedy"),
    [(torch.float16, True, "to bf16"), (torch.float16, False, "to fp32"), (torch.bfloat16, True, None)],
)
def test_the_remedy_for_nan_suits_the_gpu(monkeypatch, dtype, has_bf16, remedy):
    monkeypatch.setattr(comfy.model_management, "should_use_bf16", lambda device: has_bf16)
    with pytest.raises(Step1XError, match="returned NaN") as caught:
        check_finite(torch.tensor(torch.nan), dtype)
    assert [each for each in ("to bf16", "to fp32") if each in str(caught.value)] == [remedy] * bool(remedy)


@pytest.mark.parametrize(("spare_gb", "pins"), [(16, True), (2, False)])
def test_offloaded_weights_are_pinned_only_if_each_step_uses_them_and_ram_is_left(monkeypatch, spare_gb, pins):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=spare_gb * GB, total=32 * GB))
    monkeypatch.setattr(comfy.model_management, "pin_memory", lambda tensor: True)
    model = build_model(mini_in(None), "x")
    model.load(model.load_device, lowvram_model_memory=1)
    assert ("diffusion_model.single_blocks.0.linear1.weight" in model.pinned) == pins
    assert not [key for key in model.pinned if "modulation" in key or "connector" in key]
