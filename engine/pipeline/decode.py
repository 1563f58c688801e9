"""Decode a sampled latent, and put the edit back into its source image."""

import comfy.model_patcher
import comfy.sd
import torch
from torch import Tensor

from ..common.notices import Notice, warn
from ..dit.conditioning import check_counts
from ..imaging.restoring.restore import check_same_shape
from ..miniature.codec import CELL
from ..sampling.latent import check_latent
from .encode import EncodedEdit
from .inputs import check_results
from .latents import check_vae, decode_pictures
from .results import Results, restore_batch


def decode(latent: Tensor, vae: comfy.sd.VAE, edit: EncodedEdit) -> Results:
    """Return images at the source's size. With `restore` off and no mask, they match the official code's output."""
    check_vae(vae, edit.release)
    check_latent(latent)
    check_counts(len(latent), len(edit.positive.states))
    size = latent.shape[3] * CELL, latent.shape[2] * CELL
    if edit.source is not None:
        check_same_shape(edit.size, size)
        size = edit.source.shape[2], edit.source.shape[1]
    check_results(len(latent), size)
    images = decode_pictures(vae, latent)
    if edit.source is None:
        if edit.options.strength != 1:
            warn(Notice("edit.nothing_to_fade_to"))
        return Results(images, torch.ones(images.shape[:3]))
    return restore_batch(edit.source, images, edit.options, edit.instruction, edit.selections)
