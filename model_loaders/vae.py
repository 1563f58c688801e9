"""Load the Flux VAE, or the miniature's codec, as a VAE."""

import json
from pathlib import Path

import comfy.diffusers_convert
import comfy.latent_formats
import comfy.model_patcher
import comfy.sd

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from ..engine.miniature.codec import CHANNELS, CodecVAE
from ..engine.pipeline.latents import FLUX_VAE
from .checkpoint import describe, files_of
from .weights import Weights, read_weights


def load_vae(path: Path) -> comfy.sd.VAE:
    if path.is_dir() and (config := files_of(path, "vae")[0].with_name("config.json")).is_file():
        _check_scaling(config)
    vae = build_vae(read_weights(path, "vae"), path.name)
    vae.patcher.cached_patcher_init = (_load_patcher, (path,))
    return vae


def _load_patcher(path: Path, disable_dynamic: bool = False) -> comfy.model_patcher.ModelPatcher:
    return load_vae(path).patcher


def build_vae(weights: Weights, name: str) -> comfy.sd.VAE:
    if weights.keys() == {"analysis", "synthesis"}:
        return CodecVAE(weights)
    entry = weights.get("decoder.conv_in.weight")
    if entry is None or entry.ndim != 4 or entry.shape[1] != CHANNELS:
        if (kind := describe(weights)) == Notice("models.a_vae"):
            kind = Notice("models.another_vae")
        raise Step1XError(Notice("models.not_flux_vae", name=name, kind=kind, vae=FLUX_VAE))
    if "decoder.up_blocks.0.resnets.0.norm1.weight" in weights:
        weights = comfy.diffusers_convert.convert_vae_state_dict(weights)
    vae = comfy.sd.VAE(sd=weights)
    if missing := sorted(vae.get_sd().keys() - weights.keys()):
        raise Step1XError(
            Notice("models.vae_lacks_tensors", name=name, count=len(missing), tensor=missing[0], vae=FLUX_VAE)
        )
    return vae


def _check_scaling(config: Path) -> None:
    """Reject another model's VAE, such as Stable Diffusion 3's, which has the same shapes but another config."""
    expected = comfy.latent_formats.Flux().scale_factor
    try:
        found = float(json.loads(config.read_bytes()).get("scaling_factor", expected))
    except (ValueError, TypeError, AttributeError):
        raise Step1XError(Notice("models.bad_vae_config", file=config)) from None
    if abs(found - expected) > 1e-3:
        raise Step1XError(
            Notice("models.other_vae_scaling", folder=config.parent, found=found, expected=expected, vae=FLUX_VAE)
        )
