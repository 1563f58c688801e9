"""Where each of a release's three parts is kept. Needs no ComfyUI."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    folder: str
    """ComfyUI's name for the standard folder."""
    component: str
    """The subfolder in a diffusers pipeline."""
    direct: str
    """A key for extra_model_paths.yaml whose entries are checkpoints themselves, not folders to search."""


MODEL = Kind("diffusion_models", "transformer", "step1x_model")
ENCODER = Kind("text_encoders", "text_encoder", "step1x_encoder")
VAE = Kind("vae", "vae", "step1x_vae")
PARTS = {"model": MODEL, "encoder": ENCODER, "vae": VAE}
