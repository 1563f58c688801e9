"""The speed presets."""

from collections import Counter

import comfy.sample
import comfy.samplers
import pytest
import torch
from comfy_extras.nodes_easycache import EasyCacheNode
from hypothesis import given
from hypothesis import strategies as st

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.dit import region
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.releases import V1_1, V1_2
from step1x_edit.engine.sampling.preset_sampler import PresetSampler
from step1x_edit.engine.sampling.presets import Step, plan_steps
from step1x_edit.engine.sampling.sample import sample
from support import parity
from support.notices import heard
from support.photos import photo, psnr
from support.pipeline import calls_of, encode, noise_pictures, plain, raw, sampled


def ball(left=32):
    image = to_tensor(photo("rocket", (256, 256)))[None]
    image[:, 32:96, left : left + 64] = torch.tensor([0.8, 0.1, 0.1])
    return image


@pytest.mark.parametrize(("release", "counts"), [(V1_1, (9, 5, 14)), (V1_2, (9, 4, 15))], ids=["v1.1", "v1.2"])
def test_fast_at_28_steps_is_regiones_published_plan(release, counts):
    work = Counter(step.work for step in plan_steps("fast", 28, release.velocity_decay, masked=False, denoise=1.0))
    assert (work["full"], work["region"], work["reuse"]) == counts


@given(st.sampled_from(["balanced", "fast"]), st.integers(1, 200), st.booleans(), st.floats(0.01, 1))
def test_any_step_count_has_a_sound_plan(speed, steps, masked, denoise):
    plan = plan_steps(speed, steps, V1_1.velocity_decay, masked, denoise)
    assert len(plan) == steps
    assert plan[0] == Step("full") and plan[-1].work != "reuse"
    assert all(0.98 <= step.decay <= 1 for step in plan)


@pytest.mark.sweep
@pytest.mark.parametrize("speed", ["balanced", "fast"])
@pytest.mark.parametrize("steps", [1, 3, 12, 28])
def test_a_preset_makes_the_same_edit_with_no_more_work(mini, speed, steps):
    model, clip, vae = mini
    edit = encode(model, clip, ball(), "make the red things blue", 256)
    work, pictures = {}, {}
    for name in ("exact", speed):
        with calls_of(model.model.diffusion_model.img_in) as calls:
            pictures[name] = raw(sampled(model, edit, vae, steps=steps, speed=name), vae, edit)
        work[name] = sum(shape[0] * shape[1] for shape in calls)
    assert psnr(pictures[speed], pictures["exact"], 1) > (31 if steps > 3 else 20)
    assert work["exact"] / work[speed] >= ({"balanced": 1.4, "fast": 2.6}[speed] if steps == 28 else 1)


def test_a_partial_pass_with_a_whole_fresh_store_is_exact(model_for, clip, vae):
    """With no step between the two passes, the stored keys are the true ones."""

    model = model_for("v1.1")
    positive, negative, latent = connect(model, encode(model, clip, noise_pictures(), size=96), vae)
    cells = torch.zeros(latent.shape[2] // 2, latent.shape[3] // 2, dtype=torch.bool)
    cells[1:3, 2:5] = cells[0, 0] = True
    outputs = []

    def twice(model, x, sigmas, extra_args, **options):
        for partial in (False, True):
            extra_args["model_options"]["transformer_options"][region.REGION_KEY] = region.Region(cells, partial)
            outputs.append(model(x, sigmas[:1], **extra_args))
        return x

    noise, sampler = comfy.sample.prepare_noise(latent, 0), comfy.samplers.KSAMPLER(twice)
    comfy.sample.sample_custom(model, noise, 3.0, sampler, torch.tensor([0.5, 0.0]), positive, negative, latent)
    live = cells.repeat_interleave(2, 0).repeat_interleave(2, 1)
    assert parity.error(outputs[1][..., live], outputs[0][..., live]) < 2e-5
    assert parity.error(outputs[1][..., ~live], outputs[0][..., ~live]) > 0.1


def test_the_store_is_bounded_dense_near_the_edit_and_covers_the_picture():
    edited = torch.zeros(128, 128, dtype=torch.bool)
    edited[40:60, 40:60] = True
    stored = region.cells_to_store(edited)
    assert stored.sum() == region.STORED_CELLS
    assert stored[39, 40:60].all() and stored[::16, ::16].all()
    assert region.key_sources(edited, stored).max() < 2 * (400 + region.STORED_CELLS)


def test_a_thinned_store_still_makes_the_edit(mini, monkeypatch):
    model, clip, vae = mini
    edit = encode(model, clip, ball(), "make the red things blue", 256)
    whole = sampled(model, edit, vae, steps=28, speed="fast")
    monkeypatch.setattr(region, "STORED_CELLS", 40)
    assert parity.error(sampled(model, edit, vae, steps=28, speed="fast"), whole) < 0.05


def test_with_a_mask_the_rest_is_kept_and_little_is_computed(mini):
    model, clip, vae = mini
    positive, negative, start = connect(model, encode(model, clip, ball(), "invert the colours", 256), vae)
    mask = torch.zeros(1, 256, 256)
    mask[:, 32:112, 32:112] = 1
    latent = {"samples": start, "noise_mask": mask}
    exact = sample(model, positive, negative, latent, EditOptions(seed=0, steps=28, cfg=6.0))["samples"]
    with calls_of(model.model.diffusion_model.img_in) as calls:
        fast = sample(model, positive, negative, latent, EditOptions(seed=0, steps=28, cfg=6.0, speed="fast"))[
            "samples"
        ]
    assert parity.error(fast[..., 15:, :], start[..., 15:, :]) < 1e-5
    assert parity.error(fast[..., 4:14, 4:14], exact[..., 4:14, 4:14]) < 0.05
    assert 2 * 28 * 512 / sum(shape[0] * shape[1] for shape in calls) >= 4


def test_each_picture_of_a_batch_has_its_own_region_and_no_run_affects_the_next(mini):
    model, clip, vae = mini

    def run(*lefts):
        edit = encode(model, clip, torch.cat([ball(left) for left in lefts]), "make the red things blue", 256)
        return sampled(model, edit, vae, steps=14, speed="fast")

    first = run(32, 160)
    assert parity.error(run(96, 160)[1], first[1]) < 1e-5
    assert torch.equal(run(32, 160), first)


def test_text_to_image_takes_a_preset(model_for, clip, vae):
    edit = encode(model_for("v1.1"), clip, None, "a lighthouse", negative="blurry")
    with calls_of(model_for("v1.1").model.diffusion_model.img_in) as calls:
        assert sampled(model_for("v1.1"), edit, vae, steps=14, cfg=1.0, speed="fast").isfinite().all()
    assert len(calls) < 14


def test_a_patched_model_is_computed_whole_and_says_so(mini):
    model, clip, vae = mini
    edit, warnings = encode(model, clip, ball(), "make the red things blue", 256), []
    result, warnings, _ = heard(sampled, plain(model), edit, vae, steps=14, speed="fast")
    assert "computed the whole image" in warnings[0]
    assert parity.error(result, sampled(model, edit, vae, steps=14)) < 0.1


def test_easycache_and_a_preset_together_are_refused(mini):
    model, clip, vae = mini
    cached = EasyCacheNode.execute(model, 0.2, 0.15, 0.95, False).result[0]
    with pytest.raises(Step1XError, match="only one of them"):
        sampled(cached, encode(model, clip, noise_pictures()), vae, speed="fast")


def test_a_conditioning_that_starts_part_way(mini):
    model, clip, vae = mini
    positive, negative, start = connect(model, encode(model, clip, ball(), "make the red things blue", 256), vae)
    ranges = ({"end_percent": 0.3}, {"start_percent": 0.3})
    scheduled = [[positive[0][0], positive[0][1] | limits] for limits in ranges]
    fast, exact = (
        sample(model, scheduled, negative, {"samples": start}, EditOptions(seed=0, steps=28, cfg=6.0, speed=speed))[
            "samples"
        ]
        for speed in ("fast", "exact")
    )
    assert parity.error(fast, exact) < 0.1


def test_a_reused_step_moves_by_the_last_velocity_times_its_decay(mini):
    model, clip, vae = mini
    positive, negative, start = connect(model, encode(model, clip, noise_pictures()), vae)
    noise, sigmas = comfy.sample.prepare_noise(start, 0), torch.tensor([1.0, 0.5, 0.0])

    def result(decay):
        sampler = comfy.samplers.KSAMPLER(PresetSampler([Step("full"), Step("reuse", decay)], None, None))
        return comfy.sample.sample_custom(model, noise, 1.0, sampler, sigmas, positive, negative, start)

    stopped, halved, whole = map(result, (0.0, 0.5, 1.0))
    assert parity.error(halved, (stopped + whole) / 2) < 1e-5 and parity.error(halved, whole) > 0.05
