"""The rectified-flow loss. Like sampling, it calls `apply_model`, so it uses each release's position ids and time.

The publisher's trainer differs from its own inference code: it gives every release v1.0's position ids, and it scales
the time twice. This follows the inference code.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from comfy.model_patcher import ModelPatcher
from torch import Tensor

from ....engine.dit.comfy_model import step1x_model
from ....engine.dit.conditioning import Conditioning, model_conds, reference_of
from ....engine.dit.token_layout import token_count
from ....engine.sampling.schedule import shifted

_LEAST_NOISE = 1e-3
_FIXED_TIMES = (0.3, 0.7)  # about the quartiles of the times that training draws


def draw_noise(target: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Returns a noise level, shifted for the image's size as in the sampler, and the noise itself."""
    time = torch.randn(1, generator=generator).sigmoid()
    sigma = shifted(time, token_count(target.shape)).clamp(min=_LEAST_NOISE)
    return sigma, torch.randn(target.shape, generator=generator)


def velocity(model: ModelPatcher, x: Tensor, sigma: Tensor, conds: Sequence[Conditioning]) -> Tensor:
    """`conds` has one conditioning for each item in `x`. Only a release that pads its text can take more than one."""
    base, device = step1x_model(model), x.device
    each = [
        model_conds(base.release, {"cross_attn": c[0][0], "noise": x[:1], "device": device, **c[0][1]}) for c in conds
    ]
    inputs: dict[str, Any] = {name: cond.cond for name, cond in each[0].items() if name != "branches"}
    inputs["text_length"] = torch.cat([own["text_length"].cond for own in each])
    references = [reference for cond in conds if (reference := reference_of(cond)) is not None]
    inputs["ref_latents"] = [base.process_latent_in(torch.cat(references)).to(device)]
    states = torch.cat([cond[0][0] for cond in conds])
    denoised = base.apply_model(
        x, sigma, c_crossattn=states, transformer_options=model.model_options["transformer_options"], **inputs
    )
    return (x - denoised) / sigma[:, None, None, None]


def flow_loss(
    model: ModelPatcher, targets: Sequence[Tensor], conds: Sequence[Conditioning], generator: torch.Generator
) -> Tensor:
    sigma, noise = (torch.cat(parts) for parts in zip(*(draw_noise(t, generator) for t in targets), strict=True))
    return _loss(model, torch.cat(list(targets)), conds, sigma, noise)


@torch.no_grad()
def fixed_loss(model: ModelPatcher, target: Tensor, cond: Conditioning, seed: int) -> float:
    """The loss with the same noise every time, so that only the model can change it."""
    sigmas = shifted(torch.tensor(_FIXED_TIMES), token_count(target.shape))
    noises = torch.randn(len(sigmas), *target.shape, generator=torch.Generator().manual_seed(seed))
    return fmean(
        _loss(model, target, [cond], sigma[None], noise).item() for sigma, noise in zip(sigmas, noises, strict=True)
    )


def _loss(model: ModelPatcher, targets: Tensor, conds: Sequence[Conditioning], sigma: Tensor, noise: Tensor) -> Tensor:
    clean = model.model.process_latent_in(targets).to(model.load_device)
    sigma, noise = sigma.to(clean), noise.to(clean)
    noisy = torch.lerp(clean, noise, sigma[:, None, None, None])
    return torch.nn.functional.mse_loss(velocity(model, noisy, sigma, conds), noise - clean)
