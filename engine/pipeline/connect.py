"""The stages on either side of the sampler: connecting an encoded edit, and decoding its result."""

import comfy.model_patcher
import comfy.sd
import torch
from torch import Tensor

from ..imaging.arrays import resized
from ..imaging.restore import check_same_shape
from .codec import CELL, CHANNELS
from .conditioning import Conditioning, check_counts, check_release, to_conditioning
from .edit import EncodedEdit
from .latents import check_latent, check_vae, decode_pictures, encode_pictures
from .native import step1x_model
from .results import Results, restore_batch
from .sources import check_results


def connect(
    model: comfy.model_patcher.ModelPatcher, edit: EncodedEdit, vae: comfy.sd.VAE
) -> tuple[Conditioning, Conditioning, Tensor]:
    """Positive, negative, and the latent to start from: the source's own, so that denoise below 1 works."""
    check_release(edit.release, step1x_model(model).release)
    check_vae(vae, edit.release)
    if edit.reference is None:
        reference, latent = None, torch.zeros(1, CHANNELS, edit.size[1] // CELL, edit.size[0] // CELL)
    else:
        reference = latent = encode_pictures(vae, edit.reference)
    return to_conditioning(edit.positive, reference), to_conditioning(edit.negative, reference), latent


def noise_mask(edit: EncodedEdit) -> Tensor | None:
    """Holds the model to the source outside the mask, so that the edit joins its surroundings."""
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


def decode(latent: Tensor, vae: comfy.sd.VAE, edit: EncodedEdit, restore: str = "auto") -> Results:
    """At the source's size. With `restore` off and no mask, this is the publisher's picture."""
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
        return Results(images, torch.ones(images.shape[:3]))
    return restore_batch(edit.source, images, restore, edit.selections)
