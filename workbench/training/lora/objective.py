"""The rectified-flow loss. Like sampling, it calls `apply_model`, so it uses each release's position ids and time."""

from collections.abc import Sequence
from typing import Any

import comfy.model_patcher
import torch
from torch import Tensor

from ....engine.dit.comfy_model import step1x_model
from ....engine.dit.conditioning import Conditioning, model_conds, reference_of
from ....engine.sampling.schedule import shifted, token_count

_LEAST_NOISE = 1e-3


def draw_noise(target: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Returns a noise level, shifted for the image's size as in the sampler, and the noise itself."""
    time = torch.randn(1, generator=generator).sigmoid()
    return shifted(time, token_count(target.shape)).clamp(min=_LEAST_NOISE), torch.randn(
        target.shape, generator=generator
    )


def velocity(
    model: comfy.model_patcher.ModelPatcher, x: Tensor, sigma: Tensor, conds: Sequence[Conditioning]
) -> Tensor:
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
    model: comfy.model_patcher.ModelPatcher,
    targets: Sequence[Tensor],
    conds: Sequence[Conditioning],
    generator: torch.Generator,
) -> Tensor:
    clean = model.model.process_latent_in(torch.cat(list(targets))).to(model.load_device)
    sigma, noise = (
        torch.cat(parts).to(clean) for parts in zip(*(draw_noise(t, generator) for t in targets), strict=True)
    )
    noisy = torch.lerp(clean, noise, sigma[:, None, None, None])
    return torch.nn.functional.mse_loss(velocity(model, noisy, sigma, conds), noise - clean)
