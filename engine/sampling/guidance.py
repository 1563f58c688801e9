"""The publisher's classifier-free guidance, which damps large corrections token by token."""

import math
from functools import partial
from typing import Any

import comfy.model_patcher
from torch import Tensor
from torch.nn import functional

from ..dit.comfy_model import step1x_model
from ..releases import Guidance

_DAMPING_POWER = 0.4


def with_guidance(model: comfy.model_patcher.ModelPatcher) -> comfy.model_patcher.ModelPatcher:
    guided = model.clone()
    guided.set_model_sampler_cfg_function(partial(_cfg_function, step1x_model(model).release.guidance))
    return guided


def _cfg_function(rule: Guidance, args: dict[str, Any]) -> Tensor:
    # ComfyUI works with sigma times the velocity, and the publisher's rule with the velocity itself.
    if math.isclose(args["cond_scale"], 1.0):
        return args["cond"]  # the negative branch was not run
    sigma = args["sigma"].view(-1, 1, 1, 1)
    return sigma * guide(rule, args["cond"] / sigma, args["uncond"] / sigma, args["cond_scale"], sigma)


def guide(rule: Guidance, positive: Tensor, negative: Tensor, cfg: float, sigma: Tensor) -> Tensor:
    difference = positive - negative
    damping = _token_norms(difference).clamp(min=1) ** _DAMPING_POWER
    guided = negative + cfg * difference / damping.where(sigma > rule.damped_above, 1.0)
    return guided.where(sigma > rule.guided_above, positive)


def _token_norms(values: Tensor) -> Tensor:
    """The L2 norm of each 2 x 2 token over all channels, repeated over its four latent pixels."""
    squares = functional.avg_pool2d(values.square().sum(1, keepdim=True), 2, ceil_mode=True, divisor_override=1)
    spread = functional.interpolate(squares.sqrt(), scale_factor=2)
    return spread[..., : values.shape[-2], : values.shape[-1]]
