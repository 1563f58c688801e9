"""Run every stage of an edit in one call, for Step1X Edit Image and for each round of Step1X Reflect.

ComfyUI caches only whole nodes, so each slow stage keeps its recent results. A new seed then does not run the encoder
or the VAE's encoder again, and a new strength does not sample again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import comfy.model_patcher
import comfy.sd
from torch import Tensor

from ..common.recent import Recent, contents_of
from ..dit.conditioning import Conditioning
from ..sampling.sample import sample
from .connect import sampler_inputs
from .decode import decode
from .encode import EditRequest, encode_edit
from .inputs import check_masks, with_holes
from .results import Results

_recent: Recent[tuple[Tensor, list[str]]] = Recent(256 * 2**20, lambda result: result[0].nbytes)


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
    denoise: float = 1.0
    strength: float = 1.0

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
        positive, negative, latent = sampler_inputs(self.model, edit, self.vae)
        settings = seed, self.steps, self.cfg, self.denoise, self.speed

        def sampled() -> tuple[Tensor, list[str]]:
            said: list[str] = []
            return self.sample(positive, negative, latent, seed, said.append), said

        tensors = edit.positive.states, edit.negative.states, latent["samples"], latent.get("noise_mask")
        samples, warnings = _recent.get(self.model, (request, settings, *map(contents_of, tensors)), sampled)
        for warning in (*edit.warnings, *warnings):
            warn(warning)
        return decode(samples, self.vae, edit, self.restore, self.strength)

    def sample(
        self,
        positive: Conditioning,
        negative: Conditioning,
        latent: dict[str, Any],
        seed: int,
        warn: Callable[[str], None],
    ) -> Tensor:
        settings = seed, self.steps, self.cfg, self.denoise, self.speed
        return sample(self.model, positive, negative, latent, *settings, warn)["samples"]
