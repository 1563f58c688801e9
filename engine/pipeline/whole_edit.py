"""All the stages of one edit, for a node that edits more than once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import comfy.model_patcher
import comfy.sd
from torch import Tensor

from .edit import EditRequest, encode_edit
from .results import Results
from .sampling import sample
from .stages import connect, decode, noise_mask


@dataclass(frozen=True)
class WholeEdit:
    model: comfy.model_patcher.ModelPatcher
    clip: comfy.sd.CLIP
    vae: comfy.sd.VAE
    request: EditRequest
    texts_folder: Path
    steps: int
    cfg: float
    speed: str = "exact"
    restore: str = "auto"
    mask: Tensor | None = None

    def __call__(self, image: Tensor, instruction: str, seed: int, warn: Callable[[str], None]) -> Results:
        request = replace(self.request, instruction=instruction)
        edit = encode_edit(self.model, self.clip, image, request, self.texts_folder, self.mask)
        for warning in edit.warnings:
            warn(warning)
        positive, negative, start = connect(self.model, edit, self.vae)
        latent = {"samples": start, "noise_mask": noise_mask(edit)}
        result = sample(self.model, positive, negative, latent, seed, self.steps, self.cfg, 1.0, self.speed, warn)
        return decode(result["samples"], self.vae, edit, self.restore)
