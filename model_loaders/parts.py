"""The folders for a release's three parts: model, encoder and VAE. This module does not import ComfyUI."""

from dataclasses import dataclass

from ..engine.common.notices import Notice, Words


@dataclass(frozen=True)
class Kind:
    folder: str
    """ComfyUI's name for the standard folder."""
    component: str
    """The subfolder in a diffusers pipeline."""
    direct: str
    """A key in extra_model_paths.yaml whose entries are paths of checkpoints, rather than folders to search."""
    title: Words


MODEL = Kind("diffusion_models", "transformer", "step1x_model", Notice("models.model"))
ENCODER = Kind("text_encoders", "text_encoder", "step1x_encoder", Notice("models.encoder"))
VAE = Kind("vae", "vae", "step1x_vae", "VAE")
PARTS = {"model": MODEL, "encoder": ENCODER, "vae": VAE}
