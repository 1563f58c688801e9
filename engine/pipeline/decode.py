"""Decode a sampled latent, and put the edit back into its source image."""

import comfy.model_patcher
import comfy.sd
import torch
from torch import Tensor

from ..dit.conditioning import check_counts
from ..imaging.restore import Finishing, check_same_shape
from ..miniature.codec import CELL
from .encode import EncodedEdit
from .inputs import check_results
from .latents import check_latent, check_vae, decode_pictures
from .results import Results, restore_batch


def decode(
    latent: Tensor, vae: comfy.sd.VAE, edit: EncodedEdit, restore: str = "auto", strength: float = 1.0
) -> Results:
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
        ignored = ["strength has no effect, because there is no original image to fade to."] * (strength != 1)
        return Results(images, torch.ones(images.shape[:3]), warnings=ignored)
    finishing = Finishing(edit.instruction, strength, fill_transparent=edit.fill_transparent)
    return restore_batch(edit.source, images, restore, edit.selections, finishing)
