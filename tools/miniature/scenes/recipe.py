"""Train mini-scenes. Run it with `python3 tools/dev.py miniature --model mini-scenes`.

It takes about two hours on two cores, at the measured rate. The recipe has not been run from start to end, and the
pack's weights did not come from it alone, so a new run gives another file, which may pass fewer or more scenes.
"""

import logging
import re
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from step1x_edit.engine.common import atomic
from step1x_edit.engine.dit.transformer import Step1XDiT
from step1x_edit.engine.releases import BUILT_IN, MINI_SCENES, SCENES_KEY

from ..codec import load_codec
from ..muon import Muon
from ..wordings import encode_wordings, fit_pooled_vector
from .batches import NAMES, Batch, Batches
from .forward import predict_change
from .model import new_model
from .tasks import Stage, random_scene
from .world import draw

STEPS = 20_000
_FILES = BUILT_IN[MINI_SCENES.name]
_SMALL_BATCH, _FULL_BATCH = 16, 4
_RATE, _QUIET_RATE, _LAST_RATE = 2.5e-3, 5e-4, 1e-2
_LAST = "final_layer.linear.weight"
_QUIET = "mod|time_in|vector_in|txt_"
_SAVE_EVERY = 250


def train(folder: Path, steps: int = STEPS, resume_at: int = 0) -> list[float]:
    """Write the model into `folder` as it learns, and return the loss at each step. It shares mini's codec.

    With `resume_at`, it continues from the weights in `folder`, which were saved at that step, with new optimisers.
    """
    random = np.random.RandomState(0)
    torch.manual_seed(0)
    batches, model = Batches(random, load_codec()), new_model()
    pooled = _pooled_vectors(model, random)
    if resume_at:
        saved = safetensors.torch.load((folder / _FILES.model_file.name).read_bytes())
        model.load_state_dict({key: tensor for key, tensor in saved.items() if key != SCENES_KEY})
        random.seed(torch.manual_seed(resume_at).initial_seed())
    optimisers = _optimisers(model)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 50, 1.02 - (resume_at + n) / steps))
        for optimiser in optimisers
    ]
    losses = []
    torch.set_flush_denormal(True)  # sharp attention produces many denormal floats, which are slow on CPUs
    try:
        for step in range(resume_at, steps):
            batch = _batch(random, batches, step / steps)
            vectors = torch.stack([pooled[name][random.randint(len(pooled[name]))] for name in batch.instructions])
            loss = _loss(model, batch, vectors)
            model.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            losses.append(loss.item())
            if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
                logging.info("step %d of %d: loss %.4f", step + 1, steps, np.mean(losses[-_SAVE_EVERY:]))
                _save(model, folder / _FILES.model_file.name)
    finally:
        torch.set_flush_denormal(False)
    return losses


@torch.no_grad()
def _pooled_vectors(model: Step1XDiT, random: np.random.RandomState) -> list[Tensor]:
    """For each of `NAMES`, the vectors that the connector gives for it with various scenes."""
    pictures = np.stack([draw(random_scene(Stage(random), None, False), (128, 128)) for _ in range(200)])
    states = encode_wordings(MINI_SCENES, torch.from_numpy(pictures), random)
    fit_pooled_vector(model, states)
    return [model.connector.global_proj_out(torch.stack([text.mean(0) for text in states[name]])) for name in NAMES]


def _optimisers(model: Step1XDiT) -> list[torch.optim.Optimizer]:
    """Muon is for the matrices that every image token passes. The others see too few inputs in one batch."""
    named = dict(model.named_parameters())
    busy = [name for name in named if named[name].ndim == 2 and not re.search(_QUIET, name)]
    rest = [
        {
            "params": [each for name, each in named.items() if name not in busy and (each.ndim == 2) == is_matrix],
            "lr": lr,
        }
        for is_matrix, lr in ((True, _QUIET_RATE), (False, 2e-3))
    ]
    return [
        Muon([named[name] for name in busy if name != _LAST], _RATE),
        Muon([named[_LAST]], _LAST_RATE),
        torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def _batch(random: np.random.RandomState, batches: Batches, progress: float) -> Batch:
    """Training begins with what is quickest to learn from: small pictures, and instructions that are obeyed."""
    unreliable = float(np.interp(progress, [0.1, 0.25], [0, 1]))
    if random.uniform() < np.interp(progress, [0.05, 0.5, 0.8], [0.1, 0.4, 0.65]):
        return batches.draw(MINI_SCENES.size, _FULL_BATCH, unreliable)
    return batches.draw(MINI_SCENES.size // 2, _SMALL_BATCH, unreliable)


def _loss(model: Step1XDiT, batch: Batch, pooled: Tensor) -> Tensor:
    """The error of the change, and of its two factors, from which the model learns sooner than from their product."""
    content, logit = predict_change(model, batch.noisy, batch.source, batch.positions, batch.sigma, pooled)
    whole, replaced = content - batch.source, batch.replaced.clamp(1e-6, 1 - 1e-6)
    cross_entropy = partial(nn.functional.binary_cross_entropy_with_logits, target=replaced, reduction="none")
    # An edit of the whole picture has most of its error in the few cells with a ball, which would be left smudged.
    weight = 1 + 4 * replaced.mean((1, 2, 3), keepdim=True)
    errors = (
        weight * (logit.sigmoid() * whole - batch.change).square(),
        weight * (replaced * whole - batch.change).square() / (replaced + 0.01),
        cross_entropy(logit) - cross_entropy(replaced.logit()),
    )
    # The error for each changed cell, and its square root, keep edits of the whole picture from drowning out the rest.
    cells = replaced.flatten(1).sum(1) + 16
    return torch.stack([(error.flatten(1).sum(1) / cells + 0.01).sqrt().mean() for error in errors]).mean()


def _save(model: Step1XDiT, file: Path) -> None:
    weights = {key: tensor.half() for key, tensor in model.state_dict().items()}
    atomic.write_bytes(file, safetensors.torch.save(weights | {SCENES_KEY: torch.tensor([1], dtype=torch.uint8)}))
