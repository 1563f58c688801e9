"""Encoding, sampling and decoding: the options, and what is refused."""

import hashlib
from dataclasses import replace

import comfy.sample
import comfy.samplers
import comfy.sd
import node_helpers
import pytest
import torch

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.encoder import cache as encoder_cache
from step1x_edit.engine.encoder.read_prompts import qwen_of
from step1x_edit.engine.hub import texts
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.pipeline.encode import encode_edit
from step1x_edit.engine.sampling.guidance import with_guidance
from step1x_edit.engine.sampling.sample import sample
from step1x_edit.engine.sampling.schedule import sigmas_for
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.encoder import build_encoder, load_encoder
from support import layouts, parity
from support.notices import heard
from support.pipeline import encode, noise_pictures, raw, sampled


@pytest.mark.parametrize(("side", "steps"), [(64, 8), (128, 28), (200, 50)])
def test_schedule_is_diffusers(side, steps):
    from diffusers import FlowMatchEulerDiscreteScheduler
    from diffusers.pipelines.flux.pipeline_flux import calculate_shift

    scheduler = FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True)
    scheduler.set_timesteps(sigmas=[1 - i / steps for i in range(steps)], mu=calculate_shift(side * side // 4))
    assert parity.error(sigmas_for(torch.empty(1, 16, side, side), steps, 1.0), scheduler.sigmas) < 1e-6


def test_vae_is_diffusers(vae):
    images, theirs = noise_pictures(), layouts.diffusers_vae(parity.weights("vae"))
    latent = theirs.encode(images.movedim(-1, 1) * 2 - 1).latent_dist.mean
    assert parity.error(vae.encode(images), latent) < 1e-4
    assert parity.error(vae.decode(latent), (theirs.decode(latent).sample / 2 + 0.5).clamp(0, 1).movedim(1, -1)) < 1e-4


def test_lower_denoise_stays_nearer_the_source(model_for, clip, vae):
    model = model_for("v1.1")
    edit = encode(model, clip, noise_pictures())
    source = connect(model, edit, vae)[2]
    errors = [parity.error(sampled(model, edit, vae, denoise=denoise), source) for denoise in (0.0, 0.1, 0.5, 1.0)]
    assert errors[0] < 1e-6 < errors[1] < errors[2] < errors[3]


@pytest.mark.parametrize("version", ["v1.1", "v1.2"])
def test_a_batch_equals_single_runs_with_the_same_noise(version, model_for, clip, vae):
    model, images = model_for(version), noise_pictures(2)
    noise = comfy.sample.prepare_noise(torch.empty(2, 16, 6, 8), 0)

    def run(part):
        positive, negative, latent = connect(model, encode(model, clip, images[part], 'write "A"'), vae)
        euler, sigmas = comfy.samplers.sampler_object("euler"), sigmas_for(latent, 1, 1.0)
        guided = with_guidance(model)
        return comfy.sample.sample_custom(guided, noise[part], 6.0, euler, sigmas, positive, negative, latent)

    assert parity.error(run(slice(0, 2)), torch.cat([run(slice(0, 1)), run(slice(1, 2))])) < 1e-4


def test_a_lora_before_the_encode_node_does_not_run_the_encoder(model_for, clip, monkeypatch):
    calls, read = [], encoder_cache.read_prompts
    monkeypatch.setattr(encoder_cache, "read_prompts", lambda *args: calls.append(1) or read(*args))
    first = encode(model_for("v1.1"), clip, noise_pictures(), "once")
    encode(*comfy.sd.load_lora_for_models(model_for("v1.1"), clip, {}, 1.0, 1.0), noise_pictures(), "once")
    assert len(calls) == 1

    patched = clip.clone()
    assert patched.add_patches({"qwen25_7b.transformer.model.norm.weight": ("diff", (torch.ones(256),))})
    assert not torch.equal(
        encode(model_for("v1.1"), patched, noise_pictures(), "once").positive.states, first.positive.states
    )
    encode(model_for("v1.1"), clip, 1 - noise_pictures(), "once")
    assert len(calls) == 3


def test_v1_2_text_to_image_uses_the_published_negative(model_for, clip, vae, tmp_path, monkeypatch):
    stand_in = replace(texts.TEXT_TO_IMAGE_NEGATIVE, sha256=hashlib.sha256(b"blurry").hexdigest())
    monkeypatch.setattr(texts, "TEXT_TO_IMAGE_NEGATIVE", stand_in)
    (tmp_path / stand_in.source.name).write_text("negative_prompt = '' if image else 'blurry'")
    model = model_for("v1.2")
    options = EditOptions(size=640, preamble=parity.preamble("v1.2"))
    edit = encode_edit(model, clip, None, "a lighthouse", options, tmp_path, canvas=(100, 64))
    black = encode(model, clip, torch.zeros(1, 640, 640, 3), "a lighthouse", 640, negative="blurry")
    assert torch.equal(edit.negative.states, black.negative.states)
    assert torch.equal(edit.positive.layout.positions, black.positive.layout.positions)
    assert "reference_latents" not in connect(model, edit, vae)[0][0][1]
    assert raw(sampled(model, edit, vae), vae, edit).shape == (1, 64, 96, 3)


@pytest.mark.parametrize("channels", [1, 4])
def test_grey_and_four_channel_images_are_taken_as_rgb(mini, channels):
    images = noise_pictures(channels=channels)
    images[..., 3:] = 1
    rgb = images[..., :3].expand(-1, -1, -1, 3)
    assert torch.equal(encode(*mini[:2], images).reference, encode(*mini[:2], rgb).reference)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (None, "cannot make an image from text alone"),
        (noise_pictures(height=2, width=200), "32:1"),
        (torch.zeros(1, 1, 1, 3).expand(1, 20000, 20000, 3), "400 megapixels"),
        (torch.zeros(300, 8, 8, 3), "limit is 256"),
        (torch.full((1, 8, 8, 3), torch.nan), "NaN"),
        (torch.zeros(8, 8), "shape"),
    ],
)
def test_unusable_images_are_refused(model_for, clip, images, message):
    with pytest.raises(Step1XError, match=message):
        encode(model_for("v1.0"), clip, images)


def test_an_encoding_for_another_release_is_refused(model_for, clip, vae):
    edit = encode(model_for("v1.0"), clip, noise_pictures())
    with pytest.raises(Step1XError, match=r"encoded for v1\.0, and this model is v1\.1"):
        connect(model_for("v1.1"), edit, vae)
    positive, negative, latent = connect(model_for("v1.0"), edit, vae)
    with pytest.raises(Step1XError, match=r"encoded for v1\.0, and this model is v1\.1"):
        sample(model_for("v1.1"), positive, negative, {"samples": latent}, EditOptions(seed=0, steps=1, cfg=6.0))


def test_foreign_conditioning_is_refused(mini):
    model, clip, vae = mini
    positive, negative, latent = connect(model, encode(model, clip, noise_pictures()), vae)
    with pytest.raises(Step1XError, match="from Step1X Connector"):
        sample(
            model,
            positive,
            clip.encode_from_tokens_scheduled(clip.tokenize("x")),
            {"samples": latent},
            EditOptions(seed=0, steps=1, cfg=6.0),
        )
    two = node_helpers.conditioning_set_values(positive, {"reference_latents": [latent]}, append=True)
    with pytest.raises(Step1XError, match="2 reference images"):
        sample(model, two, negative, {"samples": latent}, EditOptions(seed=0, steps=1, cfg=6.0))


def test_counts_must_match_unless_there_is_one_source(mini):
    model, clip, vae = mini
    edit = encode(model, clip, noise_pictures(2))
    positive, negative, latent = connect(model, edit, vae)
    with pytest.raises(Step1XError, match="latents is 1, and that of source images is 2"):
        sample(model, positive, negative, {"samples": latent[:1]}, EditOptions(seed=0, steps=1, cfg=1.0))
    with pytest.raises(Step1XError, match="latents is 4, and that of source images is 2"):
        raw(latent.repeat(2, 1, 1, 1), vae, edit)

    edit = encode(model, clip, noise_pictures())
    positive, negative, latent = connect(model, edit, vae)
    tries = sample(
        model, positive, negative, {"samples": latent.repeat(3, 1, 1, 1)}, EditOptions(seed=0, steps=1, cfg=1.0)
    )["samples"]
    assert raw(tries, vae, edit).shape == (3, 48, 64, 3)


def test_nan_is_an_error_and_never_a_black_picture(model_for, clip, vae):
    weights = parity.weights("v1p1") | {"img_in.bias": torch.full((256,), torch.nan)}
    edit = encode(model_for("v1.1"), clip, noise_pictures())
    with pytest.raises(Step1XError, match=r"model returned NaN.*SageAttention"):
        sampled(build_model(weights, "broken"), edit, vae)
    with pytest.raises(Step1XError, match="latent contains NaN"):
        raw(torch.full((1, 16, 6, 8), torch.nan), vae, edit)
    with pytest.raises(Step1XError, match="VAE returned NaN"):
        raw(torch.full((1, 16, 6, 8), 3e38), vae, edit)


def test_an_encoder_whose_vision_tower_was_never_loaded_is_refused(model_for):
    blind = build_encoder(parity.weights("encoder"), "blind")
    for parameter in qwen_of(blind).visual.parameters():
        parameter.data = torch.zeros_like(parameter)
    with pytest.raises(Step1XError, match="vision weights are missing"):
        encode(model_for("v1.1"), blind, noise_pictures())


def test_v1_2s_encoder_with_v1_1_is_warned_about(models, model_for):
    tuned = load_encoder(models / "diffusers" / "pipeline-v1p2" / "text_encoder")
    assert "fine-tuned encoder" in heard(encode, model_for("v1.1"), tuned, noise_pictures())[1][0]
    assert heard(encode, model_for("v1.2"), tuned, noise_pictures())[1] == []
