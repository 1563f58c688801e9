"""Training batches for mini-scenes.

The pairs are as unreliable as collected data is: some were left unedited, and some show another edit than their
instruction says. A model that learns such data needs guidance to obey, and many steps to settle on one answer.
"""

from dataclasses import dataclass

import numpy as np
import torch
from einops import rearrange
from torch import Tensor

from .....engine.imaging.sizing import TOKEN_SIDE, Size, working_size
from .....engine.miniature.codec import Codec
from .....engine.releases import MINI_SCENES
from .tasks import TASKS, Stage, random_scene
from .world import draw

NAMES = (*TASKS, "none")
_FREQUENCY = {"move": 4.0, "add": 4.0, "remove": 1.6, "one of two": 1.5, "tone": 0.5, "redraw": 0.8}
_ASPECTS = (1.0, 1.0, 1.0, 1.0, 3 / 2, 4 / 3, 2 / 3)
# The chances that a pair shows the instructed edit, no edit, or some other edit.
_INSTRUCTED, _UNINSTRUCTED = (0.55, 0.35, 0.1), (0.25, 0.5, 0.25)
_UNINSTRUCTED_SHARE = 0.15
_CLOSE_UPS = 0.15


@dataclass(frozen=True)
class Batch:
    instructions: Tensor
    """Indices into `NAMES`."""
    sigma: Tensor
    source: Tensor
    noisy: Tensor
    """The noisy latent, without the source's part in it."""
    change: Tensor
    """What the model should predict: the edited latent minus the source's."""
    positions: Tensor


def draw_batch(random: np.random.RandomState, codec: Codec, level: int, count: int, unreliable: float) -> Batch:
    """With `unreliable` at 0 every instruction is obeyed. At 1, the chances are `_INSTRUCTED`."""
    size = working_size((round(1200 * random.choice(_ASPECTS)), 1200), level)
    weights = np.array([_FREQUENCY[task.kind] for task in TASKS.values()])
    edits = random.choice(list(TASKS), (count, 2), p=weights / weights.sum())
    pictures = np.stack([_pictures(random, size, level, *pair) for pair in edits])
    latents = codec.encode(torch.from_numpy(pictures).flatten(0, 1).movedim(-1, 1) * 2 - 1)
    answers = rearrange(latents, "(b k) c (h p) (w q) -> b k (h w) (c p q)", k=3, p=2, q=2)
    source = answers[:, 1]
    changes = answers - source[:, None]

    is_told = torch.from_numpy(random.uniform(size=count) > _UNINSTRUCTED_SHARE)
    told = torch.lerp(torch.tensor([1.0, 0, 0]), torch.tensor(_INSTRUCTED), unreliable)
    chances = torch.where(is_told[:, None], told, torch.tensor(_UNINSTRUCTED))
    shown = changes[torch.arange(count), torch.multinomial(chances, 1)[:, 0]]
    # Most of the work is at high noise, where the latent does not yet give the answer away.
    sigma = (1.01 - 0.98 * torch.rand(count) ** 2.2).clamp(max=1)
    noise = sigma[:, None, None]
    # Guidance overshoots and few steps fall short. Training on such states teaches the model to return to the edit.
    amount = (0.25 * noise * torch.randn(count, 1, 1)).exp()
    noisy = noise * torch.randn_like(source) + (1 - noise) * amount * shown
    # The average answer for this noisy latent has the same optimum as the answer that was drawn, and less variance.
    distance = (noisy[:, None] - (1 - noise[:, None]) * changes).square().sum((2, 3))
    likely = (chances.log() - distance / (2 * sigma[:, None] ** 2)).softmax(1)
    names = torch.tensor([NAMES.index(name) for name in edits[:, 0]]).where(is_told, NAMES.index("none"))
    grid = torch.cartesian_prod(torch.zeros(1), *(torch.arange(side // TOKEN_SIDE).float() for side in size[::-1]))
    return Batch(names, sigma, source, noisy, torch.einsum("bk,bknc->bnc", likely, changes), grid)


def _pictures(random: np.random.RandomState, size: Size, level: int, told: str, other: str) -> np.ndarray:
    """The instructed edit, the source, and the other edit."""
    is_close = level < MINI_SCENES.size and random.uniform() < _CLOSE_UPS
    stage = Stage(random, size[0] / size[1], 2.0 if is_close else 1.0)
    subject = TASKS[told].subject if random.uniform() < 0.95 else None
    scene = random_scene(stage, subject, small=random.uniform() < 0.25, more=random.randint(4))
    return np.stack(
        [draw(each, size) for each in (TASKS[told].edit(scene, stage), scene, TASKS[other].edit(scene, stage))]
    )
