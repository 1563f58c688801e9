"""Training batches for mini-scenes.

The pairs are as unreliable as collected data is: some were left unedited, and some show another edit than their
instruction says. A model that learns such data needs guidance to obey, and many steps to settle on one answer.
"""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np
import torch
from einops import rearrange
from torch import Tensor

from step1x_edit.engine.imaging.arrays import Array
from step1x_edit.engine.imaging.sizing import TOKEN_SIDE, Size, working_size
from step1x_edit.engine.miniature.codec import CELL, Codec
from step1x_edit.engine.releases import MINI_SCENES

from .tasks import TASKS, Stage, random_scene
from .world import coverage, draw

NAMES = (*TASKS, "none")
_FREQUENCY = {"move": 4.0, "add": 7.0, "remove": 1.4, "one of two": 1.3, "tone": 1.3, "redraw": 2.0}
_ASPECTS = (1.0, 1.0, 1.0, 1.0, 3 / 2, 4 / 3, 2 / 3)
# The chances that a pair shows the instructed edit, no edit, or some other edit.
_INSTRUCTED, _UNINSTRUCTED = (0.55, 0.35, 0.1), (0.25, 0.5, 0.25)
_UNINSTRUCTED_SHARE = 0.15
_CLOSE_UPS = 0.3
_KEPT_SCENES, _USES = 48, 4
_TOUCHED = 0.1
"""A cell counts as changed if its latent moves this far, which is about two levels of 255."""


@dataclass(frozen=True)
class Batch:
    """Latents are arranged as (picture, token, channel, cell of the token)."""

    instructions: Tensor
    """Indices into `NAMES`."""
    sigma: Tensor
    source: Tensor
    noisy: Tensor
    """The noisy latent, without the source's part in it."""
    change: Tensor
    """What the model should predict: the edited latent minus the source's."""
    replaced: Tensor
    """For each cell, the chance that the edit changes it."""
    positions: Tensor


class Batches:
    """Drawing a scene takes almost as long as learning from it, so each is used a few times, with different noise."""

    def __init__(self, random: np.random.RandomState, codec: Codec) -> None:
        self._random, self._codec = random, codec
        self._recent: dict[Size, deque[tuple[int, Tensor, Tensor]]] = defaultdict(lambda: deque(maxlen=_KEPT_SCENES))

    def draw(self, level: int, count: int, unreliable: float) -> Batch:
        """With `unreliable` at 0 every instruction is obeyed. At 1, the chances are `_INSTRUCTED`."""
        random = self._random
        size = working_size((round(1200 * random.choice(_ASPECTS)), 1200), level)
        recent, weights = self._recent[size], np.array([_FREQUENCY[task.kind] for task in TASKS.values()])
        for edit, other in random.choice(list(TASKS), (-(-count // _USES), 2), p=weights / weights.sum()):
            recent.append((NAMES.index(edit), *_answers(random, self._codec, size, level, edit, other)))
        names, sources, changes = zip(
            *(recent[index] for index in random.randint(len(recent), size=count)), strict=True
        )
        is_told = torch.from_numpy(random.uniform(size=count) > _UNINSTRUCTED_SHARE)
        told = torch.lerp(torch.tensor([1.0, 0, 0]), torch.tensor(_INSTRUCTED), unreliable)
        chances = torch.where(is_told[:, None], told, torch.tensor(_UNINSTRUCTED))
        # Most of the work is at high noise, where the latent does not yet give the answer away.
        sigma = (1.005 - 0.98 * torch.rand(count) ** 1.8).clamp(max=1)
        source, noisy, change, replaced = map(
            torch.stack, zip(*map(_example, sources, changes, chances, sigma), strict=True)
        )
        grid = torch.cartesian_prod(torch.zeros(1), *(torch.arange(side // TOKEN_SIDE).float() for side in size[::-1]))
        return Batch(
            torch.tensor(names).where(is_told, NAMES.index("none")), sigma, source, noisy, change, replaced, grid
        )


def _example(source: Tensor, changes: Tensor, chances: Tensor, sigma: Tensor) -> tuple[Tensor, ...]:
    """Returns the fields of `Batch` from `source` to `replaced`. `changes` is in the order of `_answers`."""
    right, flat = len(changes) - 2, changes.flatten(1)
    chances = torch.cat([chances[:1].expand(right) / right, chances[1:]])
    # Guidance overshoots, and brings out several answers at once. From such states the model has to return to one.
    drawn = torch.multinomial(chances, 1)[0]
    shown = (0.35 * sigma * torch.randn(())).exp() * flat[drawn]
    if right > 1:
        # Answers that overlap the drawn one are the likeliest rivals.
        rivals = torch.multinomial((flat[:right] @ flat[drawn]).clamp(min=0) + 40, 3, replacement=True)
        shown += (1.6 * torch.rand(3) - 0.7).clamp(min=0) @ flat[rivals]
    noisy = sigma * torch.randn_like(shown) + (1 - sigma) * shown
    # The average answer for this noisy latent has the same optimum as the answer that was drawn, and less variance.
    fit = flat @ noisy - (1 - sigma) * flat.norm(dim=1).square() / 2
    likely = (chances.log() + (1 - sigma) * fit / sigma**2).softmax(0)
    some = likely > 1e-5
    likely, changes = likely[some], changes[some]
    touched = (changes.square().sum(2, keepdim=True) > _TOUCHED**2).float()
    return source, noisy.view_as(source), torch.tensordot(likely, changes, 1), torch.tensordot(likely, touched, 1)


def _answers(
    random: np.random.RandomState, codec: Codec, size: Size, level: int, told: str, other: str
) -> tuple[Tensor, Tensor]:
    """The source's latent, and changes to it: every right answer to the instruction, no change, and the other edit."""
    is_close = level < MINI_SCENES.size and random.uniform() < _CLOSE_UPS
    stage = Stage(random, size[0] / size[1], 2.0 if is_close else 1.0, (size[0] // TOKEN_SIDE, size[1] // TOKEN_SIDE))
    subject = TASKS[told].subject if random.uniform() < 0.95 else None
    scene = random_scene(stage, subject, small=random.uniform() < 0.3, more=random.randint(4))
    source, places = draw(scene, size), stage.places_to_add(scene) if TASKS[told].kind == "add" else []
    latent = _tokens(codec, 2 * source - 1)
    changes = latent.new_zeros(max(len(places), 1) + 2, *latent.shape)
    for index, name in [(-1, other)] + [(0, told)] * (not places):
        changes[index] = _tokens(codec, 2 * draw(TASKS[name].edit(scene, stage), size) - 1) - latent
    for change, ball in zip(changes, places, strict=False):
        # The codec is linear, so only the tokens that the ball reaches need to be encoded.
        window, cover = coverage(ball, size)
        tokens = [slice(part.start // TOKEN_SIDE, -(-part.stop // TOKEN_SIDE)) for part in window]
        margins = [(part.start % TOKEN_SIDE, -part.stop % TOKEN_SIDE) for part in window]
        added = cover[..., None] * (np.array(ball.colour, np.float32) - source[window])
        change[tuple(tokens)] = _tokens(codec, 2 * np.pad(added, [*margins, (0, 0)]))
    return latent.flatten(0, 1), changes.flatten(1, 2)


def _tokens(codec: Codec, picture: Array) -> Tensor:
    """The picture's latent, as (row, column, channel, cell of the token)."""
    cells = rearrange(torch.from_numpy(picture), "(h p y) (w q x) c -> h w (c y x) (p q)", p=2, q=2, y=CELL, x=CELL)
    return codec.analysis.flatten(1) @ cells
