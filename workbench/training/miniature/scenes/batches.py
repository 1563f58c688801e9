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
from .world import draw, with_ball

NAMES = (*TASKS, "none")
_FREQUENCY = {"move": 4.0, "add": 4.0, "remove": 1.6, "one of two": 1.5, "tone": 0.5, "redraw": 0.8}
_ASPECTS = (1.0, 1.0, 1.0, 1.0, 3 / 2, 4 / 3, 2 / 3)
# The chances that a pair shows the instructed edit, no edit, or some other edit.
_INSTRUCTED, _UNINSTRUCTED = (0.55, 0.35, 0.1), (0.25, 0.5, 0.25)
_UNINSTRUCTED_SHARE = 0.15
_CLOSE_UPS = 0.15
_MOST_PLACES = 32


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
    is_told = torch.from_numpy(random.uniform(size=count) > _UNINSTRUCTED_SHARE)
    told = torch.lerp(torch.tensor([1.0, 0, 0]), torch.tensor(_INSTRUCTED), unreliable)
    chances = torch.where(is_told[:, None], told, torch.tensor(_UNINSTRUCTED))
    # Most of the work is at high noise, where the latent does not yet give the answer away.
    sigma = (1.01 - 0.98 * torch.rand(count) ** 2.2).clamp(max=1)
    examples = []
    for pair, own, noise in zip(edits, chances, sigma, strict=True):
        latents = codec.encode(torch.from_numpy(_pictures(random, size, level, *pair)).movedim(-1, 1) * 2 - 1)
        examples.append(_example(rearrange(latents, "k c (h p) (w q) -> k (h w) (c p q)", p=2, q=2), own, noise))
    source, noisy, change = map(torch.stack, zip(*examples, strict=True))
    names = torch.tensor([NAMES.index(name) for name in edits[:, 0]]).where(is_told, NAMES.index("none"))
    grid = torch.cartesian_prod(torch.zeros(1), *(torch.arange(side // TOKEN_SIDE).float() for side in size[::-1]))
    return Batch(names, sigma, source, noisy, change, grid)


def _example(answers: Tensor, chances: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the source, a noisy latent and the change to predict. `answers` is in the order of `_pictures`."""
    source, right = answers[-2], len(answers) - 2
    changes, chances = answers - source, torch.cat([chances[:1].expand(right) / right, chances[1:]])
    # Guidance overshoots and few steps fall short. Training on such states teaches the model to return to the edit.
    shown = (0.25 * sigma * torch.randn(())).exp() * changes[torch.multinomial(chances, 1)[0]]
    if right > 1:  # guidance also brings out a second answer, which has to lose
        shown += (1.2 * torch.rand(()) - 0.4).clamp(min=0) * changes[torch.randint(right, ())]
    noisy = sigma * torch.randn_like(source) + (1 - sigma) * shown
    # The average answer for this noisy latent has the same optimum as the answer that was drawn, and less variance.
    distance = (noisy - (1 - sigma) * changes).square().sum((1, 2))
    likely = (chances.log() - distance / (2 * sigma**2)).softmax(0)
    return source, noisy, torch.einsum("k,knc->nc", likely, changes)


def _pictures(random: np.random.RandomState, size: Size, level: int, told: str, other: str) -> np.ndarray:
    """One or more right answers to the instruction, then the source, and then the other edit."""
    is_close = level < MINI_SCENES.size and random.uniform() < _CLOSE_UPS
    stage = Stage(random, size[0] / size[1], 2.0 if is_close else 1.0, (size[0] // TOKEN_SIDE, size[1] // TOKEN_SIDE))
    subject = TASKS[told].subject if random.uniform() < 0.95 else None
    scene = random_scene(stage, subject, small=random.uniform() < 0.25, more=random.randint(4))
    source, places = draw(scene, size), stage.places_to_add(scene) if TASKS[told].kind == "add" else []
    right = [with_ball(source.copy(), places[index]) for index in random.permutation(len(places))[:_MOST_PLACES]]
    right = right or [draw(TASKS[told].edit(scene, stage), size)]
    return np.stack([*right, source, draw(TASKS[other].edit(scene, stage), size)])
