"""Into and out of the VAE's latent space."""

import logging

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import torch
from torch import Tensor

from ..errors import Step1XError
from ..imaging.arrays import resized
from ..imaging.restore import check_same_shape
from ..imaging.sizing import MAX_LEVEL
from .codec import CELL, CHANNELS, CodecVAE
from .conditioning import Conditioning, check_counts, check_release, to_conditioning
from .edit import EncodedEdit
from .native import step1x_model
from .releases import MINI, Release
from .results import Results, restore_batch
from .sources import MAX_BATCH, check_results

_TILE, _OVERLAP = 512, 64
_LARGEST_SIDE = 2 * MAX_LEVEL
FLUX_VAE = "the Flux VAE (vae.safetensors from Step1X-Edit, or ae.safetensors from FLUX.1)"


def check_vae(vae: comfy.sd.VAE, release: Release) -> None:
    if release == MINI and not isinstance(vae, CodecVAE):
        raise Step1XError("The miniature has its own codec in place of a VAE. Choose mini in Step1X Load VAE.")
    if release != MINI and isinstance(vae, CodecVAE):
        raise Step1XError(f"The VAE is the miniature's codec, and {release.name} needs {FLUX_VAE}.")
    if (vae.latent_channels, vae.latent_dim, vae.spacial_compression_decode()) != (CHANNELS, 2, CELL):
        kind = "a video or Qwen-Image VAE" if vae.latent_dim == 3 else f"one with {vae.latent_channels} channels"
        raise Step1XError(f"The VAE is {kind}, and Step1X-Edit needs {FLUX_VAE}.")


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


def encode_pictures(vae: comfy.sd.VAE, images: Tensor) -> Tensor:
    return _finite(_encode(vae, images).float())


def decode_pictures(vae: comfy.sd.VAE, latent: Tensor) -> Tensor:
    return _finite(_decode(vae, latent))


def _encode(vae: comfy.sd.VAE, images: Tensor) -> Tensor:
    needed = vae.memory_used_encode(images.movedim(-1, 1).shape, vae.vae_dtype)
    return vae.encode(images) if _fits(vae, needed) else vae.encode_tiled(images, _TILE, _TILE, _OVERLAP)


def _decode(vae: comfy.sd.VAE, latent: Tensor) -> Tensor:
    if _fits(vae, vae.memory_used_decode(latent.shape, vae.vae_dtype)):
        return vae.decode(latent)
    return vae.decode_tiled(latent, _TILE // CELL, _TILE // CELL, _OVERLAP // CELL)


def _fits(vae: comfy.sd.VAE, needed: float) -> bool:
    # ComfyUI tiles only after running out of memory. On Windows the driver spills into RAM instead, and crawls.
    room = comfy.model_management.get_total_memory(vae.device) - comfy.model_management.extra_reserved_memory()
    if needed > room:
        logging.info("Step1X-Edit: the VAE works in tiles, as it needs %.1f GB of %.1f", needed / 2**30, room / 2**30)
    return needed <= room


def check_latent(latent: Tensor) -> None:
    if not isinstance(latent, Tensor) or latent.ndim != 4 or latent.shape[1] != CHANNELS:
        raise Step1XError(
            f"The latent has shape {tuple(latent.shape)}, so it was made for another model. "
            "Start from the latent of Step1X Connector."
        )
    height, width = (side * CELL for side in latent.shape[2:])
    if not 1 <= len(latent) <= MAX_BATCH or width * height > _LARGEST_SIDE**2:
        raise Step1XError(
            f"The latent is a batch of {len(latent)} at {width} x {height}. The limit is {MAX_BATCH} pictures, "
            f"with the area of {_LARGEST_SIDE} x {_LARGEST_SIDE}. Make it smaller."
        )
    if not latent.isfinite().all():
        raise Step1XError("The latent holds NaN, which would decode as a black picture. Check the node that made it.")


def _finite(values: Tensor) -> Tensor:
    if not values.isfinite().all():
        raise Step1XError("The VAE returned NaN. Start ComfyUI with --fp32-vae; if that fails, download the VAE again.")
    return values
