"""Turn an encoded edit into the conditioning and the latent that a sampler takes."""

from typing import Any

import comfy.model_patcher
import comfy.sd
import torch
from torch import Tensor

from ..common.recent import Recent, contents_of
from ..dit.comfy_model import step1x_model
from ..dit.conditioning import Conditioning, check_release, to_conditioning
from ..imaging.resampling import resized
from ..miniature.codec import CELL, CHANNELS
from .encode import EncodedEdit
from .latents import check_vae, encode_pictures

_recent: Recent[Tensor] = Recent(64 * 2**20, lambda latent: latent.nbytes)


def sampler_inputs(
    model: comfy.model_patcher.ModelPatcher, edit: EncodedEdit, vae: comfy.sd.VAE
) -> tuple[Conditioning, Conditioning, dict[str, Any]]:
    """Return the positive and negative conditioning and the whole LATENT, with a noise mask if the edit has a mask."""
    positive, negative, samples = connect(model, edit, vae)
    mask = noise_mask(edit)
    return positive, negative, {"samples": samples} | ({} if mask is None else {"noise_mask": mask})


def connect(
    model: comfy.model_patcher.ModelPatcher, edit: EncodedEdit, vae: comfy.sd.VAE
) -> tuple[Conditioning, Conditioning, Tensor]:
    """Return the positive and negative conditioning and the latent tensor, without a noise mask.

    The latent is the encoded source image instead of an empty one, so that denoise below 1 works.
    """
    check_release(edit.release, step1x_model(model).release)
    check_vae(vae, edit.release)
    if edit.reference is None:
        reference, latent = None, torch.zeros(1, CHANNELS, edit.size[1] // CELL, edit.size[0] // CELL)
    else:
        reference = latent = _encoded(vae, edit.reference)
    return to_conditioning(edit.positive, reference), to_conditioning(edit.negative, reference), latent


def _encoded(vae: comfy.sd.VAE, images: Tensor) -> Tensor:
    """A new instruction for the same image does not need the VAE, which would have to be moved to the GPU again."""
    return _recent.get(vae, contents_of(images), lambda: encode_pictures(vae, images)).clone()


def noise_mask(edit: EncodedEdit) -> Tensor | None:
    """Build the mask that keeps the latent unchanged outside the user's mask, so the edit matches its surroundings."""
    if all(selection is None for selection in edit.selections):
        return None
    width, height = edit.size[0] // CELL, edit.size[1] // CELL
    masks = [
        torch.ones(height, width)
        if selection is None
        else torch.from_numpy(resized(selection.weight, (width, height)) > 0)
        for selection in edit.selections
    ]
    return torch.stack([mask.float() for mask in masks])[:, None]
