"""Run every stage of an edit in one call. Step1X Think and Reflect uses this for each round."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import comfy.model_patcher
import comfy.sd
from torch import Tensor

from ..sampling.sample import sample
from .connect import sampler_inputs
from .decode import decode
from .encode import EditRequest, encode_edit
from .inputs import check_masks, with_holes
from .results import Results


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

    def after_filling(self, image: Tensor) -> "WholeEdit":
        """Return the editor for a further round on the result of `image`. It keeps to the area that was filled."""
        if not self.request.fill_transparent:
            return self
        holes = with_holes(image, check_masks(self.mask, len(image)))
        return replace(
            self, request=replace(self.request, fill_transparent=False), mask=self.mask if holes is None else holes
        )

    def __call__(self, image: Tensor, instruction: str, seed: int, warn: Callable[[str], None]) -> Results:
        request = replace(self.request, instruction=instruction)
        edit = encode_edit(self.model, self.clip, image, request, self.texts_folder, self.mask)
        for warning in edit.warnings:
            warn(warning)
        positive, negative, latent = sampler_inputs(self.model, edit, self.vae)
        result = sample(self.model, positive, negative, latent, seed, self.steps, self.cfg, 1.0, self.speed, warn)
        return decode(result["samples"], self.vae, edit, self.restore)
