"""Train the miniature on the rectified-flow loss. Run it with `python3 tools/dev.py miniature`."""

import logging
from pathlib import Path

import comfy.model_management
import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from step1x_edit.engine.common import atomic
from step1x_edit.engine.dit.transformer import Step1XDiT
from step1x_edit.engine.releases import BUILT_IN, MINI, MINIATURE_KEY

from . import pictures
from .batches import Batch, Batches
from .codec import fit_codec
from .layers import untrained_model
from .muon import Muon
from .wordings import fit_pooled_vector

_FILES = BUILT_IN["mini"]
STEPS, BATCH, PICTURES = 6000, 7, 1000
WIDTH = 128


def train(folder: Path, steps: int = STEPS, picture_count: int = PICTURES) -> list[float]:
    """Write the model and its codec into `folder`, and return the loss at each step."""
    random = np.random.RandomState(0)
    torch.manual_seed(0)
    images = torch.stack([pictures.generate(random) for _ in range(picture_count)])
    codec = fit_codec(images[:400])
    batches = Batches(images, codec, random)
    model = _new_model()
    fit_pooled_vector(model, batches.states)
    losses = _optimise(model, batches, steps)
    weights = {key: tensor.half() for key, tensor in model.state_dict().items()}
    weights[MINIATURE_KEY] = torch.tensor([1], dtype=torch.uint8)
    atomic.write_bytes(folder / _FILES.model_file.name, safetensors.torch.save(weights))
    atomic.write_bytes(folder / _FILES.codec_file.name, safetensors.torch.save(codec.state_dict()))
    return losses


def _new_model() -> Step1XDiT:
    model = untrained_model(MINI, WIDTH, axes=[16, 56, 56], single_blocks=2)
    _attend_locally(model)
    return model


@torch.no_grad()
def _attend_locally(model: Step1XDiT) -> None:
    """Start with equal queries and keys in the fastest rotary pairs, which makes a token attend to its own place.

    Training sees 96 image tokens at a time, too few to teach attention that stays sharp among 8,000.
    """
    fastest = torch.zeros(WIDTH)
    fastest[16:36] = fastest[72:92] = 4.0
    double = model.double_blocks[0].img_attn
    for layer, norm in [(double.qkv, double.norm)] + [(block.linear1, block.norm) for block in model.single_blocks]:
        layer.weight[: 2 * WIDTH] *= 0.1
        layer.bias[: 2 * WIDTH] = fastest.repeat(2)
        norm.query_norm.weight.fill_(3.5)
        norm.key_norm.weight.fill_(3.5)


def _optimise(model: Step1XDiT, batches: Batches, steps: int) -> list[float]:
    matrices = [parameter for parameter in model.parameters() if parameter.ndim == 2]
    vectors = [parameter for parameter in model.parameters() if parameter.ndim != 2]
    optimisers = [
        Muon(matrices, lr=3e-3),
        torch.optim.AdamW(vectors, lr=2e-3, weight_decay=0.0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 50, 1 - step / steps))
        for optimiser in optimisers
    ]
    losses = []
    comfy.model_management.in_training = True  # selects the rotary code that has gradients
    torch.set_flush_denormal(True)  # sharp attention produces many denormal floats, which are slow on CPUs
    try:
        for step in range(steps):
            # ComfyUI's blocks add in place, so what the backward pass needs is copied when it is saved.
            with torch.autograd.graph.saved_tensors_hooks(torch.clone, lambda saved: saved):
                loss = _loss(model, batches.draw(BATCH))
            model.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            losses.append(loss.item())
            if (step + 1) % 100 == 0:
                logging.info("step %d of %d: loss %.4f", step + 1, steps, np.mean(losses[-100:]))
    finally:
        comfy.model_management.in_training = False
        torch.set_flush_denormal(False)
    return losses


def _loss(model: Step1XDiT, batch: Batch) -> Tensor:
    sigma = (0.05 + 1.1 * torch.rand(len(batch.target))).clamp(max=1)
    level = sigma[:, None, None]
    noise = torch.randn_like(batch.target)
    # Guidance and early errors push sampling off the straight path. Training on such states teaches the model to return
    # to the true edit.
    stray = level.sqrt() * (2 * torch.rand_like(batch.target[..., :1]) - 1)
    noisy = level * noise + (1 - level) * torch.lerp(batch.target, batch.source, stray)
    text, pooled = model.connector(batch.states, batch.valid, sigma)
    ids = torch.cat([batch.positions, batch.positions + torch.tensor(MINI.reference_offset)], dim=1)
    tokens = torch.cat([noisy, batch.source], dim=1)
    velocity = model.forward_orig(tokens, ids, text, torch.zeros(*text.shape[:2], 3), sigma, pooled)
    return torch.nn.functional.mse_loss(velocity[:, : noisy.shape[1]], (noisy - batch.target) / level)
