"""Into and out of the VAE's latent space."""

import logging

import comfy.model_management
import comfy.sd
from torch import Tensor

from ..errors import Step1XError
from ..imaging.sizing import MAX_LEVEL
from .codec import CELL, CHANNELS, CodecVAE
from .releases import MINI, Release
from .sources import MAX_BATCH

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
