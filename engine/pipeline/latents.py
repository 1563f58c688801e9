"""Encode and decode images with the VAE, in tiles if VRAM is short, and validate VAEs."""

import comfy.model_management
import comfy.sd
from torch import Tensor

from ..common.errors import Step1XError, WrongVAEError
from ..common.notices import Notice, note
from ..miniature.codec import CELL, CHANNELS, CodecVAE
from ..releases import Release

_TILE, _OVERLAP = 512, 64
FLUX_VAE = Notice("edit.flux_vae")


def check_vae(vae: comfy.sd.VAE, release: Release) -> None:
    if release.built_in and not isinstance(vae, CodecVAE):
        raise WrongVAEError(Notice("edit.needs_mini_vae"))
    if not release.built_in and isinstance(vae, CodecVAE):
        raise WrongVAEError(Notice("edit.mini_vae_misused", release=release.name, wanted=FLUX_VAE))
    if vae.latent_dim == 3:
        raise WrongVAEError(Notice("edit.video_vae", wanted=FLUX_VAE))
    if (vae.latent_channels, vae.latent_dim, vae.spacial_compression_decode()) != (CHANNELS, 2, CELL):
        raise WrongVAEError(Notice("edit.other_vae", channels=vae.latent_channels, wanted=FLUX_VAE))


def encode_pictures(vae: comfy.sd.VAE, images: Tensor) -> Tensor:
    """ComfyUI's VAE gives the mean, where the publisher's code draws a sample, so one seed always gives one result."""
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
    # ComfyUI switches to tiles only after an out-of-memory error. On Windows that error never comes: the driver
    # spills into RAM and becomes very slow. So decide beforehand.
    room = comfy.model_management.get_total_memory(vae.device) - comfy.model_management.extra_reserved_memory()
    if needed > room:
        note(Notice("edit.tiled_vae", needed=needed / 2**30, room=room / 2**30))
    return needed <= room


def _finite(values: Tensor) -> Tensor:
    if not values.isfinite().all():
        raise Step1XError(Notice("edit.vae_nan"))
    return values
