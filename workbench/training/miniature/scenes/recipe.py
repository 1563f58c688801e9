"""Train mini-scenes. Run it with `python3 tools/dev.py miniature --model mini-scenes`."""

import logging
import re
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from .....engine.common import atomic
from .....engine.dit.transformer import Step1XDiT
from .....engine.miniature.codec import Codec
from .....engine.releases import BUILT_IN, MINI_SCENES, SCENES_KEY
from ..codec import load_codec
from ..muon import Muon
from ..wordings import encode_wordings, fit_pooled_vector
from .batches import NAMES, Batch, draw_batch
from .forward import predict_change
from .model import new_model
from .tasks import Stage, random_scene
from .world import draw

STEPS = 10_000
_FILES = BUILT_IN[MINI_SCENES.name]
_SMALL_BATCH, _FULL_BATCH = 12, 4
_RATE, _QUIET_RATE = 2.5e-3, 5e-4
_QUIET = "mod|time_in|vector_in|txt_"
_SAVE_EVERY = 250


def train(folder: Path, steps: int = STEPS, resume_at: int = 0) -> list[float]:
    """Write the model into `folder` as it learns, and return the loss at each step. It shares mini's codec.

    With `resume_at`, it continues from the weights in `folder`, which were saved at that step, with new optimisers.
    """
    random = np.random.RandomState(0)
    torch.manual_seed(0)
    codec, model = load_codec(), new_model()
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
            batch = _batch(random, codec, step / steps)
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
        Muon([named[name] for name in busy], _RATE),
        torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def _batch(random: np.random.RandomState, codec: Codec, progress: float) -> Batch:
    """Training begins with what is quickest to learn from: small pictures, and instructions that are obeyed."""
    unreliable = float(np.interp(progress, [0.2, 0.5], [0, 1]))
    if random.uniform() < np.interp(progress, [0.1, 0.6], [0.1, 0.5]):
        return draw_batch(random, codec, MINI_SCENES.size, _FULL_BATCH, unreliable)
    return draw_batch(random, codec, MINI_SCENES.size // 2, _SMALL_BATCH, unreliable)


def _loss(model: Step1XDiT, batch: Batch, pooled: Tensor) -> Tensor:
    change = predict_change(model, batch.noisy, batch.source, batch.positions, batch.sigma, pooled)
    # The square root keeps edits of the whole picture from drowning out those of a small object.
    return ((change - batch.change).square().mean((1, 2)) + 1e-4).sqrt().mean()


def _save(model: Step1XDiT, file: Path) -> None:
    weights = {key: tensor.half() for key, tensor in model.state_dict().items()}
    atomic.write_bytes(file, safetensors.torch.save(weights | {SCENES_KEY: torch.tensor([1], dtype=torch.uint8)}))
