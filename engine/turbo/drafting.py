"""Turbo's first stage: a small edit with few steps."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, partial

import comfy.utils
import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from PIL import Image
from torch import Tensor

from ..common.notices import Notice
from ..common.options import MIN_LEVEL, RESTORE, EditOptions
from ..common.recent import Recent, contents_of
from ..imaging.arrays import Array, as_picture, converted, size_of
from ..imaging.resampling import resized
from ..imaging.restoring.blend import Corrections, blend
from ..imaging.sizing import working_size
from ..imaging.tensors import to_array, to_picture
from ..pipeline.connect import sampler_inputs
from ..pipeline.encode import EncodedEdit, at_working_size
from ..pipeline.inputs import seen_size
from ..pipeline.job import Job
from ..pipeline.latents import decode_pictures
from ..sampling.sample import sample_steps
from .reading import Reading, read_draft
from .schedule import draft_level, draft_sigmas, draft_steps
from .work import Work

_PREVIEW_SIDE = 1024
_recent: Recent[Reading] = Recent(256 * 2**20, lambda reading: 2 * reading.picture.nbytes)


@dataclass(frozen=True, repr=False)
class Draft:
    job: Job
    """For a single image, with this draft's seed."""
    edit: EncodedEdit
    """At the draft's size."""
    source: Array
    """What exact would show the model: the image, or the crop around its mask, at the job's size."""
    reading: Reading
    preview: Array
    """The reading's picture as it will look when finished: faded into the source at the mask's edge."""
    work: float
    key: Hashable
    """Equal for drafts of one model that have the same result."""


def why_no_draft(options: EditOptions) -> Notice | None:
    if draft_level(options.size) < MIN_LEVEL:
        return Notice("turbo.too_small_to_draft", least=2 * MIN_LEVEL)
    return Notice("turbo.nothing_to_draft") if options.denoise <= 0 else None


def make_drafts(job: Job, count: int) -> list[Draft]:
    """The job has a single image. Each draft has the next seed."""
    options, edit = job.options, job.having(size=draft_level(job.options.size)).encoded()
    positive, negative, latent = sampler_inputs(job.model, edit, job.vae)
    selection, plan = edit.selections[0], draft_steps(options.steps)
    size = working_size(seen_size(job.image, edit.selections), options.size)
    working = at_working_size(job.model, job.image, edit.selections, size)[0][1]
    source = converted(to_array(working), np.uint8)
    weight = None if selection is None else resized(selection.weight, size_of(source))
    mask = None if weight is None else weight > 0
    sigmas = draft_sigmas(len(plan), options.denoise)

    def decoded(samples: Tensor) -> Image.Image:
        return to_picture(decode_pictures(job.vae, samples)[0])

    unedited = cache(partial(decoded, latent["samples"]))

    def drafted(own: EditOptions) -> Reading:
        draft = decoded(sample_steps(job.model, positive, negative, latent, own, plan, sigmas))
        check_cancel()
        return read_draft(source, draft, job.instruction, options.restore, mask, unedited())

    masks = latent.get("noise_mask"), None if mask is None else torch.from_numpy(mask)
    tensors = edit.positive.states, edit.negative.states, latent["samples"], working, *masks
    inputs = job.instruction, *map(contents_of, tensors)
    work, drafts = Work(edit.release).of_edit(edit.size, plan, options.cfg, decodes=2), []
    for own in job.tries(count):
        key = own.options.up_to(RESTORE), inputs
        reading = _recent.get(job.model, key, partial(drafted, own.options))
        preview = (
            reading.picture if weight is None else blend(source, reading.picture, weight, Corrections()).over(source)
        )
        drafts.append(Draft(own, edit, source, reading, preview, work, key))
        show(preview)
    return drafts


def show(picture: Array) -> None:
    """Puts the picture on the running node, whichever preview method ComfyUI is set to."""
    comfy.utils.ProgressBar(1).update_absolute(1, preview=("JPEG", as_picture(picture), _PREVIEW_SIDE))
