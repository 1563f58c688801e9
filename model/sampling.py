"""The publisher's sampling recipe on ComfyUI's sampler: Euler steps, its schedule and its guidance."""

from typing import Any

import comfy.model_patcher
import comfy.sample
import comfy.samplers
import comfy.utils
import latent_preview

from .conditioning import Conditioning
from .guidance import with_guidance
from .latents import check_latent
from .native import step1x_model
from .schedule import sigmas_for

Latent = dict[str, Any]


def starting_latent(model: comfy.model_patcher.ModelPatcher, latent: Latent) -> Latent:
    """`latent` in this model's shape, which a stock Empty Latent Image's is not."""
    step1x_model(model)
    fitted = {key: value for key, value in latent.items() if not key.startswith("downscale_ratio")}
    fitted["samples"] = comfy.sample.fix_empty_latent_channels(
        model, latent["samples"], latent.get("downscale_ratio_spacial")
    )
    check_latent(fitted["samples"])
    return fitted


def sample(
    model: comfy.model_patcher.ModelPatcher,
    positive: Conditioning,
    negative: Conditioning,
    latent: Latent,
    seed: int,
    steps: int,
    cfg: float,
    denoise: float = 1.0,
) -> Latent:
    latent = starting_latent(model, latent)
    start = latent["samples"]
    if "sampler_cfg_function" not in model.model_options:  # a rule that the user wired in wins
        model = with_guidance(model)
    samples = comfy.sample.sample_custom(
        model,
        comfy.sample.prepare_noise(start, seed, latent.get("batch_index")),
        cfg,
        comfy.samplers.sampler_object("euler"),
        sigmas_for(start, steps, denoise),
        positive,
        negative,
        start,
        noise_mask=latent.get("noise_mask"),
        callback=latent_preview.prepare_callback(model, steps),
        disable_pbar=not comfy.utils.PROGRESS_BAR_ENABLED,
        seed=seed,
    )
    return latent | {"samples": samples}
