"""The publisher's sampling recipe on ComfyUI's sampler: Euler steps, its schedule and its guidance."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import comfy.model_patcher
import comfy.sample
import comfy.sampler_helpers
import comfy.samplers
import comfy.utils
import latent_preview
import torch
from torch import Tensor

from ..common.errors import Step1XError
from ..common.options import MAX_SEED
from ..dit.comfy_model import step1x_model
from ..dit.conditioning import Conditioning, is_typed, item_of, reference_of
from ..pipeline.latents import check_latent
from .denoiser import exact_euler
from .guidance import with_guidance
from .preset_sampler import PresetSampler
from .presets import Step, check_speed, plan_steps
from .schedule import sigmas_for

Latent = dict[str, Any]


def starting_latent(model: comfy.model_patcher.ModelPatcher, latent: Latent) -> Latent:
    """Returns `latent` with this model's channels. A stock Empty Latent Image has another model's."""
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
    speed: str = "exact",
    warn: Callable[[str], None] = lambda message: None,
) -> Latent:
    check_speed(speed)
    warn = cache(warn)  # so that what every pass reports is said once
    if cfg == 1 and is_typed(negative):
        warn("The negative prompt has no effect, because cfg is 1. Raise cfg to use it.")
    latent = starting_latent(model, latent)
    start, mask = latent["samples"], latent.get("noise_mask")
    model = _guided(model)
    noise = comfy.sample.prepare_noise(start, seed, latent.get("batch_index"))
    sigmas, quiet = sigmas_for(start, steps, denoise), not comfy.utils.PROGRESS_BAR_ENABLED
    run = partial(comfy.sample.sample_custom, model, cfg=cfg, sigmas=sigmas, seed=seed, disable_pbar=quiet)
    if speed == "exact":
        euler = comfy.samplers.KSAMPLER(exact_euler, {"warn": warn})
        callback = latent_preview.prepare_callback(model, steps)
        conds = {"positive": positive, "negative": negative}
        return latent | {
            "samples": run(noise, sampler=euler, latent_image=start, noise_mask=mask, callback=callback, **conds)
        }

    _check_no_easycache(model)
    if mask is not None:
        mask = comfy.sampler_helpers.prepare_mask(mask, start.shape, start.device)
    plan = plan_steps(speed, steps, step1x_model(model).release.velocity_decay, mask is not None, denoise)
    callback, results = latent_preview.prepare_callback(model, steps * len(start)), []
    for index in range(len(start)):  # one at a time, because each image has its own region
        item = slice(index, index + 1)
        conds = {"positive": item_of(positive, index, len(start)), "negative": item_of(negative, index, len(start))}
        own_mask = None if mask is None else mask[item]
        sampler = PresetSampler(plan, _matching_reference(model, conds["positive"], start), own_mask, warn)
        progress = partial(_progress, callback, index * steps, steps * len(start))
        inputs = {"latent_image": start[item], "noise_mask": own_mask, "callback": progress}
        results.append(run(noise[item], sampler=comfy.samplers.KSAMPLER(sampler), **inputs, **conds))
    return latent | {"samples": torch.cat(results)}


def sample_steps(
    model: comfy.model_patcher.ModelPatcher,
    positive: Conditioning,
    negative: Conditioning,
    latent: Latent,
    seed: int,
    plan: Sequence[Step],
    sigmas: Tensor,
    cfg: float,
    progress: Callable[..., None],
    warn: Callable[[str], None],
) -> Tensor:
    """Samples a single image with the caller's own steps and noise levels."""
    _check_no_easycache(model)
    start, sampler = latent["samples"], comfy.samplers.KSAMPLER(PresetSampler(plan, None, None, cache(warn)))
    inputs = comfy.sample.prepare_noise(start, seed), cfg, sampler, sigmas, positive, negative, start
    quiet = not comfy.utils.PROGRESS_BAR_ENABLED
    return comfy.sample.sample_custom(_guided(model), *inputs, latent.get("noise_mask"), progress, quiet, seed)


def sample_tries(tries: int, seed: int, latent: Latent, sample_with: Callable[[int], Latent]) -> Latent:
    """Returns a batch of tries. They run one at a time, so each equals a single run with its seed."""
    if tries == 1:
        return sample_with(seed)
    if len(latent["samples"]) > 1:
        raise Step1XError(
            f"Several tries need a single image, and this is a batch of {len(latent['samples'])}. "
            "Give the images as a list, as Step1X Load Folder and Step1X Pair Instructions do."
        )
    results = [sample_with((seed + number) & MAX_SEED) for number in range(tries)]
    kept = {key: value for key, value in results[0].items() if key != "batch_index"}
    return kept | {"samples": torch.cat([result["samples"] for result in results])}


def _guided(model: comfy.model_patcher.ModelPatcher) -> comfy.model_patcher.ModelPatcher:
    """A guidance node in the workflow takes precedence."""
    return model if "sampler_cfg_function" in model.model_options else with_guidance(model)


def _check_no_easycache(model: comfy.model_patcher.ModelPatcher) -> None:
    if "easycache" in model.model_options.get("transformer_options", {}):
        raise Step1XError("EasyCache and a speed preset would each skip the other's steps. Use only one of them.")


def _matching_reference(
    model: comfy.model_patcher.ModelPatcher, positive: Conditioning, start: Tensor
) -> Tensor | None:
    reference = reference_of(positive)
    if reference is None or reference.shape[1:] != start.shape[1:] or start.shape[2] % 2 or start.shape[3] % 2:
        return None
    return model.model.process_latent_in(reference)


def _progress(callback: Any, before: int, total: int, step: int, denoised: Tensor, x: Tensor, _: int) -> None:
    callback(before + step, denoised, x, total)
