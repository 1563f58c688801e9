"""Encode and decode images with the VAE, in tiles if VRAM is short, and validate VAEs and latents."""

import logging

import comfy.model_management
import comfy.sd
from torch import Tensor

from ..common.errors import Step1XError, WrongVAEError
from ..imaging.sizing import MAX_LEVEL
from ..miniature.codec import CELL, CHANNELS, CodecVAE
from ..releases import Release
from .inputs import MAX_BATCH

_TILE, _OVERLAP = 512, 64
_LARGEST_SIDE = 2 * MAX_LEVEL
FLUX_VAE = "the Flux VAE (vae.safetensors from Step1X-Edit, or ae.safetensors from FLUX.1)"


def check_vae(vae: comfy.sd.VAE, release: Release) -> None:
    if release.built_in and not isinstance(vae, CodecVAE):
        raise WrongVAEError("The mini test model needs its own VAE. Choose mini in Step1X Load VAE.")
    if not release.built_in and isinstance(vae, CodecVAE):
        raise WrongVAEError(f"The mini VAE only works with the test model. {release.name} needs {FLUX_VAE}.")
    if (vae.latent_channels, vae.latent_dim, vae.spacial_compression_decode()) != (CHANNELS, 2, CELL):
        kind = "a video or Qwen-Image VAE" if vae.latent_dim == 3 else f"one with {vae.latent_channels} channels"
        raise WrongVAEError(f"The VAE is {kind}, and Step1X-Edit needs {FLUX_VAE}.")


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
    # ComfyUI switches to tiles only after an out-of-memory error. On Windows that error never comes: the driver
    # spills into RAM and becomes very slow. So decide beforehand.
    room = comfy.model_management.get_total_memory(vae.device) - comfy.model_management.extra_reserved_memory()
    if needed > room:
        logging.info("Step1X-Edit: using tiled VAE (needs %.1f GB, %.1f GB available)", needed / 2**30, room / 2**30)
    return needed <= room


def check_latent(latent: Tensor) -> None:
    if not isinstance(latent, Tensor) or latent.ndim != 4 or latent.shape[1] != CHANNELS:
        raise Step1XError(
            f"The latent has shape {tuple(latent.shape)}, so it was made for another model. "
            "Use the latent output of Step1X Connector."
        )
    height, width = (side * CELL for side in latent.shape[2:])
    if not 1 <= len(latent) <= MAX_BATCH or width * height > _LARGEST_SIDE**2:
        raise Step1XError(
            f"The latent is a batch of {len(latent)} at {width} x {height}. The limit is {MAX_BATCH} images, "
            f"each with at most the area of {_LARGEST_SIDE} x {_LARGEST_SIDE}. Use a smaller size or batch."
        )
    if not latent.isfinite().all():
        raise Step1XError("The latent contains NaN, which would decode as a black image. Check the node that made it.")


def _finite(values: Tensor) -> Tensor:
    if not values.isfinite().all():
        raise Step1XError("The VAE returned NaN. Start ComfyUI with --fp32-vae; if that fails, download the VAE again.")
    return values
