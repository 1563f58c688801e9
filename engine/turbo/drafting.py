"""Turbo's first stage: a small edit with few steps."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, partial

import comfy.utils
import latent_preview
import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from PIL import Image
from torch import Tensor

from ..common.recent import Recent, contents_of
from ..encoder.preprocess import prepare
from ..imaging.arrays import Array, as_picture, converted, resized, size_of
from ..imaging.blend import Corrections, blend
from ..imaging.sizing import MIN_LEVEL, working_size
from ..imaging.tensors import seen_by_viewer, to_array, to_picture
from ..pipeline.connect import sampler_inputs
from ..pipeline.encode import EncodedEdit, encode_edit
from ..pipeline.inputs import cropped
from ..pipeline.latents import decode_pictures
from ..pipeline.whole_edit import WholeEdit
from ..sampling.sample import sample_steps
from .reading import Reading, read_draft
from .schedule import draft_level, draft_sigmas, draft_steps
from .work import Work

_PREVIEW_SIDE = 1024
_recent: Recent[tuple[Reading, list[str]]] = Recent(256 * 2**20, lambda result: 2 * result[0].picture.nbytes)


@dataclass(frozen=True, repr=False)
class Draft:
    editor: WholeEdit
    edit: EncodedEdit
    """At the draft's size, for a single image."""
    seed: int
    source: Array
    """What exact would show the model: the image, or the crop around its mask, at the editor's size."""
    reading: Reading
    preview: Array
    """The reading's picture as it will look when finished: faded into the source at the mask's edge."""
    work: float
    key: Hashable
    """Equal for drafts of one model that have the same result."""


def why_no_draft(editor: WholeEdit) -> str | None:
    if draft_level(editor.request.size) < MIN_LEVEL:
        return f"Turbo needs a size of {2 * MIN_LEVEL} or more, because its draft has half the size."
    return "Turbo needs a denoise above 0, because at 0 there is nothing to draft." if editor.denoise <= 0 else None


def make_drafts(
    editor: WholeEdit, image: Tensor, instruction: str, seeds: list[int], warn: Callable[[str], None]
) -> list[Draft]:
    """One draft for each seed. `image` is a batch of one."""
    request = replace(editor.request, instruction=instruction, size=draft_level(editor.request.size))
    edit = encode_edit(editor.model, editor.clip, image, request, editor.texts_folder, editor.mask)
    positive, negative, latent = sampler_inputs(editor.model, edit, editor.vae)
    selection, plan = edit.selections[0], draft_steps(editor.steps)
    picture = to_picture(cropped(seen_by_viewer(image[0]), selection))
    working = prepare(picture, working_size(picture.size, editor.request.size), edit.release)[1]
    source = converted(to_array(working), np.uint8)
    weight = None if selection is None else resized(selection.weight, size_of(source))
    mask = None if weight is None else weight > 0
    sigmas = draft_sigmas(len(plan), editor.denoise)

    def decoded(samples: Tensor) -> Image.Image:
        return to_picture(decode_pictures(editor.vae, samples)[0])

    unedited = cache(partial(decoded, latent["samples"]))

    def drafted(seed: int) -> tuple[Reading, list[str]]:
        said: list[str] = []
        progress = latent_preview.prepare_callback(editor.model, len(plan))
        samples = sample_steps(
            editor.model, positive, negative, latent, seed, plan, sigmas, editor.cfg, progress, said.append
        )
        draft = decoded(samples)
        check_cancel()
        return read_draft(source, draft, instruction, editor.restore, mask, unedited()), said

    masks = latent.get("noise_mask"), None if mask is None else torch.from_numpy(mask)
    tensors = edit.positive.states, edit.negative.states, latent["samples"], working, *masks
    settings = request, editor.steps, editor.cfg, editor.denoise, editor.restore, *map(contents_of, tensors)
    work, drafts = Work(edit.release).of_edit(edit.size, plan, editor.cfg, decodes=2), []
    for seed in seeds:
        reading, said = _recent.get(editor.model, (seed, settings), partial(drafted, seed))
        for warning in (*edit.warnings, *said):
            warn(warning)
        preview = reading.picture if weight is None else blend(source, reading.picture, weight, Corrections())
        drafts.append(Draft(editor, edit, seed, source, reading, preview, work, (seed, settings)))
        show(preview)
    return drafts


def show(picture: Array) -> None:
    """Puts the picture on the running node, whichever preview method ComfyUI is set to."""
    comfy.utils.ProgressBar(1).update_absolute(1, preview=("JPEG", as_picture(picture), _PREVIEW_SIDE))
