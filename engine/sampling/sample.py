"""The publisher's sampling recipe on ComfyUI's sampler: Euler steps, its schedule and its guidance."""

from collections.abc import Callable, Sequence
from functools import partial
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
from ..common.notices import Notice, warn
from ..common.options import EXACT, EditOptions
from ..dit.comfy_model import step1x_model
from ..dit.conditioning import Conditioning, is_typed, item_of, reference_of
from .denoiser import exact_euler
from .guidance import with_guidance
from .latent import Latent, starting_latent
from .preset_sampler import PresetSampler
from .presets import Step, plan_steps
from .schedule import sigmas_for


def sample(
    model: comfy.model_patcher.ModelPatcher,
    positive: Conditioning,
    negative: Conditioning,
    latent: Latent,
    options: EditOptions,
) -> Latent:
    seed, steps, cfg, denoise = options.seed, options.steps, options.cfg, options.denoise
    if cfg == 1 and is_typed(negative):
        warn(Notice("edit.negative_at_cfg_1"))
    latent = starting_latent(model, latent)
    start, mask = latent["samples"], latent.get("noise_mask")
    model = _guided(model)
    noise = comfy.sample.prepare_noise(start, seed, latent.get("batch_index"))
    sigmas, quiet = sigmas_for(start, steps, denoise), not comfy.utils.PROGRESS_BAR_ENABLED
    run = partial(comfy.sample.sample_custom, model, cfg=cfg, sigmas=sigmas, seed=seed, disable_pbar=quiet)
    if options.speed == EXACT:
        euler = comfy.samplers.KSAMPLER(exact_euler)
        callback = latent_preview.prepare_callback(model, steps)
        conds = {"positive": positive, "negative": negative}
        return latent | {
            "samples": run(noise, sampler=euler, latent_image=start, noise_mask=mask, callback=callback, **conds)
        }

    _check_no_easycache(model)
    if mask is not None:
        mask = comfy.sampler_helpers.prepare_mask(mask, start.shape, start.device)
    plan = plan_steps(options.speed, steps, step1x_model(model).release.velocity_decay, mask is not None, denoise)
    callback, results = latent_preview.prepare_callback(model, steps * len(start)), []
    for index in range(len(start)):  # one at a time, because each image has its own region
        item = slice(index, index + 1)
        conds = {"positive": item_of(positive, index, len(start)), "negative": item_of(negative, index, len(start))}
        own_mask = None if mask is None else mask[item]
        sampler = PresetSampler(plan, _matching_reference(model, conds["positive"], start), own_mask)
        progress = partial(_progress, callback, index * steps, steps * len(start))
        inputs = {"latent_image": start[item], "noise_mask": own_mask, "callback": progress}
        results.append(run(noise[item], sampler=comfy.samplers.KSAMPLER(sampler), **inputs, **conds))
    return latent | {"samples": torch.cat(results)}


def sample_steps(
    model: comfy.model_patcher.ModelPatcher,
    positive: Conditioning,
    negative: Conditioning,
    latent: Latent,
    options: EditOptions,
    plan: Sequence[Step],
    sigmas: Tensor,
    progress: Callable[..., None] | None = None,
) -> Tensor:
    """Samples a single image with the caller's own steps and noise levels. By default, it shows previews."""
    _check_no_easycache(model)
    start, sampler = latent["samples"], comfy.samplers.KSAMPLER(PresetSampler(plan, None, None))
    inputs = comfy.sample.prepare_noise(start, options.seed), options.cfg, sampler, sigmas, positive, negative, start
    progress, quiet = (
        progress or latent_preview.prepare_callback(model, len(plan)),
        not comfy.utils.PROGRESS_BAR_ENABLED,
    )
    return comfy.sample.sample_custom(_guided(model), *inputs, latent.get("noise_mask"), progress, quiet, options.seed)


def sample_tries(
    model: comfy.model_patcher.ModelPatcher,
    positive: Conditioning,
    negative: Conditioning,
    latent: Latent,
    options: EditOptions,
    tries: int,
) -> Latent:
    """Returns a batch of tries. They run one at a time, so each equals a single run with its seed."""
    if tries == 1:
        return sample(model, positive, negative, latent, options)
    if len(latent["samples"]) > 1:
        raise Step1XError(Notice("edit.tries_of_a_batch", count=len(latent["samples"])))
    results = [sample(model, positive, negative, latent, each) for each in options.with_next_seeds(tries)]
    kept = {key: value for key, value in results[0].items() if key != "batch_index"}
    return kept | {"samples": torch.cat([result["samples"] for result in results])}


def _guided(model: comfy.model_patcher.ModelPatcher) -> comfy.model_patcher.ModelPatcher:
    """A guidance node in the workflow takes precedence."""
    return model if "sampler_cfg_function" in model.model_options else with_guidance(model)


def _check_no_easycache(model: comfy.model_patcher.ModelPatcher) -> None:
    if "easycache" in model.model_options.get("transformer_options", {}):
        raise Step1XError(Notice("edit.easycache"))


def _matching_reference(
    model: comfy.model_patcher.ModelPatcher, positive: Conditioning, start: Tensor
) -> Tensor | None:
    reference = reference_of(positive)
    if reference is None or reference.shape[1:] != start.shape[1:] or start.shape[2] % 2 or start.shape[3] % 2:
        return None
    return model.model.process_latent_in(reference)


def _progress(callback: Any, before: int, total: int, step: int, denoised: Tensor, x: Tensor, _: int) -> None:
    callback(before + step, denoised, x, total)
