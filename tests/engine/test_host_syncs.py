"""After its first step, an exact edit never waits for the GPU."""

import comfy.sample
import comfy.samplers
import pytest
import torch
from comfy.ldm.modules import attention
from comfy_api.torch_helpers import set_torch_compile_wrapper
from torch.utils._python_dispatch import TorchDispatchMode

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.dit import fast_pass
from step1x_edit.engine.dit.conditioning import LAYOUT_KEY
from step1x_edit.engine.dit.modulation import vector_count
from step1x_edit.engine.dit.precompute import Moment
from step1x_edit.engine.dit.step import STEP_KEY, StepInfo
from step1x_edit.engine.memory.activations import Split
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.sampling import denoiser
from step1x_edit.engine.sampling.sample import sample
from step1x_edit.engine.sampling.schedule import sigmas_for
from step1x_edit.model_loaders.dit import build_model, load_model
from support import parity
from support.miniature import MODEL_FILE
from support.pipeline import encode, noise_pictures, sampled
from support.tools import from_tools

host_syncs = from_tools("bench.host_syncs")
CARD = torch.device("meta")


def syncs(model, clip, vae, masked=False, **options):
    positive, negative, start = connect(model, encode(model, clip, noise_pictures(1, 32, 32), 'write "A"', 32), vae)
    latent = {"samples": start} | ({"noise_mask": torch.ones(1, 1, 4, 4).triu()} if masked else {})
    with host_syncs.counting_after_the_first_step() as found:
        sample(model, positive, negative, latent, EditOptions(seed=0, steps=3, cfg=6.0, **options))
    return found


def test_the_counter_sees_each_kind_of_read():
    x = torch.ones(3)
    for read in (x.tolist, x.numpy, x.nonzero, x[0].item, lambda: bool(x[0]), lambda: x.equal(x), lambda: x[x > 0]):
        with host_syncs.counting() as found:
            read()
        assert found.total() >= 1, read


@pytest.mark.parametrize("version", ["v1.1", "v1.2"])
def test_each_release(version, model_for, clip, vae):
    assert syncs(model_for(version), clip, vae) == {}


@pytest.mark.parametrize("precision", ["int8", "fp8"])
def test_a_quantised_model_with_a_mask(mini, precision):
    assert syncs(load_model(MODEL_FILE, precision), *mini[1:], masked=True) == {}


def test_the_balanced_preset_and_an_attention_override(mini):
    model = mini[0].clone()
    model.model_options["transformer_options"]["optimized_attention_override"] = lambda f, *a, **k: f(*a, **k)
    assert syncs(model, *mini[1:], speed="balanced") == {}


def test_torch_compile_is_not_taken_for_a_wrapper_that_changes_the_inputs(mini):
    model = mini[0].clone()
    set_torch_compile_wrapper(model, backend="eager")
    options = model.model_options | {"transformer_options": {"wrappers": model.wrappers}}
    assert denoiser._reaches_the_model_unchanged(options)


def test_a_wrapper_is_not_trusted_and_may_change_the_time(mini):
    def later(apply_model, args):
        return apply_model(args["input"], args["timestep"] * 0.9, **args["c"])

    model = mini[0].clone()
    model.set_model_unet_function_wrapper(later)
    assert syncs(model, *mini[1:])["tolist"]
    edit = encode(*mini[:2], noise_pictures())
    positive, negative, latent = connect(model, edit, mini[2])
    noise, euler = comfy.sample.prepare_noise(latent, 0), comfy.samplers.sampler_object("euler")
    stock = comfy.sample.sample_custom(model, noise, 1.0, euler, sigmas_for(latent, 2, 1.0), positive, negative, latent)
    assert torch.equal(sampled(model, edit, mini[2], cfg=1.0), stock)


@pytest.mark.parametrize("speed", ["exact", "balanced"])
@pytest.mark.parametrize(("bad_pass", "passes"), [(1, 1), (3, 4)])
def test_nan_stops_the_first_step_at_once_and_a_later_one_at_the_end(mini, speed, bad_pass, passes):
    edit, count = encode(*mini[:2], noise_pictures()), []
    layer = mini[0].model.diffusion_model.img_in
    hook = layer.register_forward_hook(
        lambda _, x, y: count.append(1) or y * (torch.nan if len(count) == bad_pass else 1)
    )
    try:
        with pytest.raises(Step1XError, match="returned NaN"):
            sampled(mini[0], edit, mini[2], steps=4, cfg=1.0, speed=speed)
    finally:
        hook.remove()
    assert len(count) == passes


class Uploads(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.count = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        given = [each for each in args if isinstance(each, torch.Tensor) and each.ndim]
        self.count += getattr(result, "is_meta", False) and any(each.is_cpu for each in given)
        return result


def test_a_pass_on_another_device_reads_nothing_back_and_uploads_only_through_pinned_memory(clip, vae, monkeypatch):
    """The meta device plays the GPU. It has no values, so reading one raises."""
    model = build_model(parity.weights("v1p2"), "x")
    (states, extras), latent = (
        connect(model, encode(model, clip, noise_pictures(), 'write "A"'), vae)[0][0],
        torch.empty(1, 16, 6, 8, device=CARD),
    )
    conds = model.model.extra_conds(cross_attn=states, noise=latent, device=CARD, **extras)
    inputs = {name: cond.process_cond(batch_size=1).concat([]) for name, cond in conds.items()}
    dit, timeline = model.model.diffusion_model.to(CARD), inputs["branches"][0].timeline
    vectors = vector_count(dit)
    timeline._states = inputs["c_crossattn"]  # as the first step leaves it
    timeline._moments = {0.5: Moment(torch.ones(1, extras[LAYOUT_KEY].length, 256), torch.ones(1, vectors, 256))}
    monkeypatch.setattr(attention, "optimized_attention", attention.attention_pytorch)
    pinned, upload = [], fast_pass.upload
    monkeypatch.setattr(fast_pass, "upload", lambda tensor, device: pinned.append(1) or upload(tensor, device))
    options, sigma = {STEP_KEY: StepInfo(1, [1.0, 0.5])}, torch.empty(1, device=CARD)
    with Uploads() as uploads:
        assert dit(
            latent, sigma, inputs.pop("c_crossattn"), transformer_options=options, split=Split(1), **inputs
        ).is_meta
    assert uploads.count == len(pinned) > 0
