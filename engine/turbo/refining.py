"""Turbo's second stage: draws crops of an enlarged draft again, from low noise, so that they stay the same edit."""

import math
from collections.abc import Callable
from dataclasses import replace

import comfy.utils
import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from torch import Tensor
from torch.nn import functional

from ..imaging.arrays import Array, distance_to, fade, from_levels, levels, unit_of
from ..imaging.sizing import Size
from ..imaging.tensors import from_array, to_array
from ..miniature.codec import CELL
from ..pipeline.connect import connect
from ..pipeline.encode import EncodedEdit, encode_edit
from ..pipeline.latents import decode_pictures, encode_pictures
from ..sampling.presets import Step
from ..sampling.sample import sample_steps
from .crops import Crop
from .drafting import Draft
from .schedule import refining_sigmas

_FEATHER = 1.0  # in multiples of `unit_of`


def refine(draft: Draft, crops: list[Crop], plan: list[Step], warn: Callable[[str], None]) -> Array:
    """Returns the draft's picture with the crops' areas drawn again."""
    editor, picture = draft.editor, draft.reading.picture.copy()
    sigmas, bar = refining_sigmas(len(plan), editor.denoise), comfy.utils.ProgressBar(len(crops) * len(plan))
    # Each model does all its work in one go, so that a small GPU swaps it in only once.
    edits = [_encoded(draft, crop) for crop in crops]
    inputs = [connect(editor.model, edit, editor.vae)[:2] for edit in edits]
    starts = [encode_pictures(editor.vae, from_array(picture[_window(crop)])[None]) for crop in crops]
    results = []
    for crop, (positive, negative), start in zip(crops, inputs, starts, strict=True):
        latent = {"samples": start} | ({} if crop.area.all() else {"noise_mask": _noise_mask(crop.area)})
        settings = draft.seed, plan, sigmas, 1.0, lambda *_: bar.update(1), warn
        results.append(sample_steps(editor.model, positive, negative, latent, *settings))
    for crop, samples in zip(crops, results, strict=True):
        check_cancel()
        drawn = levels(to_array(decode_pictures(editor.vae, samples)[0]))
        _paste(drawn, crop.area, picture[_window(crop)], _FEATHER * unit_of(picture))
    return picture


def size_of_crop(crop: Crop) -> Size:
    return crop.box[2] - crop.box[0], crop.box[3] - crop.box[1]


def _window(crop: Crop) -> tuple[slice, slice]:
    return slice(crop.box[1], crop.box[3]), slice(crop.box[0], crop.box[2])


def _encoded(draft: Draft, crop: Crop) -> EncodedEdit:
    """The size is chosen so that the model sees the crop's own pixels."""
    editor, level = draft.editor, math.ceil(math.sqrt(crop.area.size))
    request = replace(editor.request, instruction=draft.edit.instruction, size=level, fill_transparent=False)
    image = from_array(draft.source[_window(crop)])[None]
    return encode_edit(editor.model, editor.clip, image, request, editor.texts_folder)


def _noise_mask(area: Array) -> Tensor:
    cells = functional.max_pool2d(torch.from_numpy(area).float()[None, None], CELL)
    return functional.max_pool2d(cells, 3, stride=1, padding=1)


def _paste(drawn: Array, area: Array, into: Array, feather: float) -> None:
    """The surroundings went through the VAE unchanged, so what differs there is the VAE's colour cast."""
    weight, before = fade(distance_to(area), feather)[..., None], levels(into)
    around = weight[..., 0] == 0
    cast = np.median((drawn - before)[around], axis=0) if around.any() else 0
    into[:] = from_levels(before + weight * (drawn - cast - before), into.dtype)
