"""Turbo's second stage: draws crops of an enlarged edit again, from low noise, so that they stay the same edit."""

import math
from dataclasses import replace

import comfy.utils
import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from torch import Tensor
from torch.nn import functional

from ..common.notices import collected
from ..imaging.arrays import Array, converted, from_levels, levels, size_of, unit_of
from ..imaging.filters import distance_to, fade
from ..imaging.restoring.intent import intent_of
from ..imaging.sizing import Size
from ..imaging.tensors import from_array, to_array
from ..imaging.texture.grain import missing_grain
from ..miniature.codec import CELL
from ..pipeline.connect import connect
from ..pipeline.encode import EncodedEdit
from ..pipeline.job import Job
from ..pipeline.latents import decode_pictures, encode_pictures
from ..sampling.presets import Step
from ..sampling.sample import sample_steps
from .crops import Crop
from .schedule import refining_sigmas

_FEATHER = 1.0  # in multiples of `unit_of`


def refine(job: Job, source: Array, edited: Array, crops: list[Crop], plan: list[Step]) -> Array:
    """Returns `edited` with the crops' areas drawn again. It has the size of `source`, which is in whole tokens."""
    picture = edited.copy()
    sigmas, bar = refining_sigmas(len(plan), job.options.denoise), comfy.utils.ProgressBar(len(crops) * len(plan))
    # Each model does all its work in one go, so that a small GPU swaps it in only once.
    edits = [_encoded(job, source, crop) for crop in crops]
    inputs = [connect(job.model, edit, job.vae)[:2] for edit in edits]
    starts = [encode_pictures(job.vae, from_array(picture[_window(crop)])[None]) for crop in crops]
    results, unguided = [], replace(job.options, cfg=1.0)
    for crop, (positive, negative), start in zip(crops, inputs, starts, strict=True):
        latent = {"samples": start} | ({} if crop.area.all() else {"noise_mask": _noise_mask(crop.area)})
        results.append(
            sample_steps(job.model, positive, negative, latent, unguided, plan, sigmas, lambda *_: bar.update(1))
        )
    keeps_grain = not intent_of(job.instruction).removes_detail
    for crop, samples in zip(crops, results, strict=True):
        check_cancel()
        drawn, before = to_array(decode_pictures(job.vae, samples)[0]), picture[_window(crop)]
        patch = _matched(drawn, before, crop.area, keeps_grain)
        weight = fade(distance_to(crop.area), _FEATHER * unit_of(picture))[..., None]
        before[:] = from_levels(levels(before) * (1 - weight) + patch * weight, before.dtype)
    return picture


def size_of_crop(crop: Crop) -> Size:
    return crop.box[2] - crop.box[0], crop.box[3] - crop.box[1]


def _window(crop: Crop) -> tuple[slice, slice]:
    return slice(crop.box[1], crop.box[3]), slice(crop.box[0], crop.box[2])


def _encoded(job: Job, source: Array, crop: Crop) -> EncodedEdit:
    """The size is chosen so that the model sees the crop's own pixels."""
    job = replace(job, image=from_array(source[_window(crop)])[None], mask=None)
    with collected():  # the first pass has said all that concerns the user's own image
        return job.having(
            size=math.ceil(math.sqrt(crop.area.size)), fill_transparent=False, require_mask=False
        ).encoded()


def _noise_mask(area: Array) -> Tensor:
    cells = functional.max_pool2d(torch.from_numpy(area).float()[None, None], CELL)
    return functional.max_pool2d(cells, 3, stride=1, padding=1)


def _matched(drawn: Array, before: Array, area: Array, keeps_grain: bool) -> Array:
    """Returns `drawn` in levels, without the VAE's colour cast and with the grain that the VAE has lost.

    Both are measured in the surroundings, which went through the VAE and not through the model.
    """
    patch, around = levels(drawn), _noise_mask(area)[0, 0].numpy().repeat(CELL, 0).repeat(CELL, 1) == 0
    if not around.any():
        return patch
    patch -= np.median((patch - levels(before))[around], axis=0)
    if keeps_grain and (grain := missing_grain(before, converted(drawn, np.uint8), patch, around)):
        patch += grain.within((0, 0, *size_of(patch)), size_of(patch))
    return patch
