"""Euler sampling that follows a speed preset's list of steps, for one image."""

from collections.abc import Callable, Sequence
from typing import Any

import comfy.utils
import torch
from torch import Tensor
from torch.nn import functional

from ..common.notices import Notice, warn
from ..dit.plain_pass import is_patched
from ..dit.region import REGION_KEY, Region
from .denoiser import Denoiser
from .presets import Step

_UNCHANGED_COSINE = 0.88  # RegionE's
_WORTH_A_PARTIAL_PASS = 0.8  # if more of the image than this is edited, computing only the region saves too little
_NEED_WHOLE_PASSES = ("control", "hooks", "timestep_start", "timestep_end")  # in a conditioning


class PresetSampler:
    """A sampling function for ComfyUI's KSAMPLER. Use it for one run."""

    def __init__(self, steps: Sequence[Step], reference: Tensor | None, mask: Tensor | None) -> None:
        """`reference` is the source's latent in model space, or None if its size differs from the target's."""
        self.steps, self.reference = steps, reference
        self.masked = mask is not None
        self.cells = None if mask is None else _grown(functional.max_pool2d(mask.amax(1), 2, ceil_mode=True) > 0, 3)
        self.regions_refused = False
        self._stored = False

    def __call__(
        self,
        model: Any,
        x: Tensor,
        sigmas: Tensor,
        extra_args: dict[str, Any],
        callback: Callable[[dict[str, Any]], None] | None = None,
        disable: bool | None = None,
    ) -> Tensor:
        denoiser, guider = Denoiser(model, sigmas, extra_args), model.inner_model
        if self._needs_region(0) and not _allows_regions(guider, extra_args["model_options"]):
            self.regions_refused = True
            warn(Notice("edit.no_regions"))
        computed = velocity = torch.zeros_like(x)
        everywhere = computed  # the velocity of the last full step, which tokens outside the region keep
        for index in comfy.utils.model_trange(len(self.steps), disable=disable):
            step, sigma = self.steps[index], sigmas[index]
            region = self._region(index)
            if step.work == "reuse":
                velocity = computed * step.decay
            elif region is not None and region.partial and not region.cells.any():
                velocity = computed = everywhere
            else:
                velocity = computed = (x - self._denoise(denoiser, guider, index, x, sigma, region)) / sigma
                if region is None or not region.partial:
                    everywhere = computed
                    if not self.masked and self._needs_region(index + 1):
                        self._find_region(x - sigma * computed)
                elif not self.masked:  # with a mask, ComfyUI itself restores what lies outside it
                    velocity = computed = computed.where(_spread(region.cells, x), everywhere)
            if callback is not None:
                callback({"x": x, "i": index, "sigma": sigma, "sigma_hat": sigma, "denoised": x - sigma * velocity})
            x = x + (sigmas[index + 1] - sigma) * velocity
        return denoiser.checked(x)

    def _needs_region(self, start: int) -> bool:
        """Whether any step from `start` on computes only the edited region."""
        is_possible = self.reference is not None and not self.regions_refused
        return is_possible and any(step.work == "region" for step in self.steps[start:])

    def _region(self, index: int) -> Region | None:
        if self.cells is None or self.reference is None or self.regions_refused:
            return None
        work, *later = (step.work for step in self.steps[index:] if step.work != "reuse")
        if self.cells.float().mean() > _WORTH_A_PARTIAL_PASS:
            return None
        if work == "region" and self._stored:
            return Region(self.cells, partial=True)
        return Region(self.cells, partial=False) if later[:1] == ["region"] else None

    def _denoise(
        self, denoiser: Denoiser, guider: Any, index: int, x: Tensor, sigma: Tensor, region: Region | None
    ) -> Tensor:
        cfg = guider.cfg
        guider.set_cfg(cfg if self.steps[index].guided else 1.0)
        try:
            denoised = denoiser(index, x, sigma.expand(len(x)), **{REGION_KEY: region})
        finally:
            guider.set_cfg(cfg)
        self._stored = region is not None
        return denoised

    def _find_region(self, denoised: Tensor) -> None:
        """The region is where the predicted image differs from the source. Finding it waits for the GPU."""
        assert self.reference is not None
        a, b = (functional.pixel_unshuffle(latent.to(denoised), 2) for latent in (denoised, self.reference))
        self.cells = _grown(_eroded(functional.cosine_similarity(a, b, dim=1) <= _UNCHANGED_COSINE), 5)


def _allows_regions(guider: Any, options: dict[str, Any]) -> bool:
    """Only our own pass can compute a region, and only for a conditioning that has been there from the first step."""
    conds = [cond for branch in guider.conds.values() for cond in branch or ()]
    if any(cond.get(key) is not None for cond in conds for key in _NEED_WHOLE_PASSES):
        return False
    return not is_patched(guider.inner_model.diffusion_model, options["transformer_options"])


def _eroded(cells: Tensor) -> Tensor:
    """Erode by a 3 x 3 cross. Cells beyond the border count as edited, so that an edit along the border survives."""
    padded = functional.pad(cells, (1, 1, 1, 1), value=True)
    return cells & padded[:, :-2, 1:-1] & padded[:, 2:, 1:-1] & padded[:, 1:-1, :-2] & padded[:, 1:-1, 2:]


def _grown(cells: Tensor, side: int) -> Tensor:
    return functional.max_pool2d(cells.float(), side, stride=1, padding=side // 2)[0].bool().cpu()


def _spread(cells: Tensor, latent: Tensor) -> Tensor:
    return cells.to(latent.device).repeat_interleave(2, dim=0).repeat_interleave(2, dim=1)
