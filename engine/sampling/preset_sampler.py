"""Euler sampling that follows a speed preset's list of steps, for one picture."""

from collections.abc import Callable, Sequence
from typing import Any

import comfy.utils
import torch
from torch import Tensor
from torch.nn import functional

from .presets import Step
from .region import REGION_KEY, Region

_UNCHANGED_COSINE = 0.88  # RegionE's
_WORTH_A_PARTIAL_PASS = 0.8  # of the picture, at most


class PresetSampler:
    """A sampling function for ComfyUI's KSAMPLER. Use it for one run."""

    def __init__(self, steps: Sequence[Step], reference: Tensor | None, mask: Tensor | None) -> None:
        """`reference` is the source in model space, if it has the target's size. `mask` has the latent's size."""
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
                velocity = computed = (x - self._denoise(model, x, sigma, extra_args, step, region)) / sigma
                if region is None or not (region.partial and region.honoured):
                    everywhere = computed
                    self._find_region(x - sigma * computed)
                elif not self.masked:  # ComfyUI itself holds what lies outside a mask
                    velocity = computed = computed.where(_spread(region.cells, x), everywhere)
            if callback is not None:
                callback({"x": x, "i": index, "sigma": sigma, "sigma_hat": sigma, "denoised": x - sigma * velocity})
            x = x + (sigmas[index + 1] - sigma) * velocity
        return x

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
        self, model: Any, x: Tensor, sigma: Tensor, extra_args: dict[str, Any], step: Step, region: Region | None
    ) -> Tensor:
        options = extra_args["model_options"]
        if region is not None:
            options = options | {"transformer_options": options["transformer_options"] | {REGION_KEY: region}}
        guider, cfg = model.inner_model, model.inner_model.cfg
        guider.set_cfg(cfg if step.guided else 1.0)
        try:
            denoised = model(x, sigma.expand(len(x)), **extra_args | {"model_options": options})
        finally:
            guider.set_cfg(cfg)
        self._stored = region is not None
        self.regions_refused |= region is not None and not region.honoured
        return denoised

    def _find_region(self, denoised: Tensor) -> None:
        if self.masked or self.reference is None:
            return
        a, b = (functional.pixel_unshuffle(latent.to(denoised), 2) for latent in (denoised, self.reference))
        self.cells = _grown(_eroded(functional.cosine_similarity(a, b, dim=1) <= _UNCHANGED_COSINE), 5)


def _eroded(cells: Tensor) -> Tensor:
    """By a 3 x 3 cross. Beyond the border counts as edited, so that an edit along it survives."""
    padded = functional.pad(cells, (1, 1, 1, 1), value=True)
    return cells & padded[:, :-2, 1:-1] & padded[:, 2:, 1:-1] & padded[:, 1:-1, :-2] & padded[:, 1:-1, 2:]


def _grown(cells: Tensor, side: int) -> Tensor:
    return functional.max_pool2d(cells.float(), side, stride=1, padding=side // 2)[0].bool().cpu()


def _spread(cells: Tensor, latent: Tensor) -> Tensor:
    return cells.to(latent.device).repeat_interleave(2, dim=0).repeat_interleave(2, dim=1)
