"""Training batches for the miniature.

The miniature's edits work pixel by pixel, so a sample is a few dozen tokens at scattered positions, not a whole image.
"""

from dataclasses import dataclass

import numpy as np
import torch
from einops import rearrange
from PIL import Image
from torch import Tensor

from ....engine.encoder.preprocess import for_encoder
from ....engine.encoder.prompt import build_prompt
from ....engine.encoder.read_prompts import read_prompts
from ....engine.imaging.sizing import TOKEN_SIDE, VISION_CELL
from ....engine.imaging.tensors import to_picture
from ....engine.miniature.codec import Codec
from ....engine.miniature.instructions import WORDINGS
from ....engine.releases import MINI
from ....model_loaders.miniature import load_mini_encoder
from .edits import EDITS

_VIEWS = 48  # images that each wording is encoded with
_CLUSTERS, _CLUSTER_SIDE = 12, 2
# Edits that are not linear in a pixel's colour are harder, so they come up more often.
_FREQUENCY = {"red_to_blue": 8.0, "green_to_red": 3.0, "blue_to_green": 3.0, "brighter": 2.0}


@dataclass(frozen=True)
class Batch:
    states: Tensor
    valid: Tensor
    source: Tensor
    target: Tensor
    positions: Tensor


class Batches:
    def __init__(self, pictures: Tensor, codec: Codec, random: np.random.RandomState) -> None:
        self.codec, self.random = codec, random
        self.patches = rearrange(pictures, "n (h p) (w q) c -> (n h w) p q c", p=TOKEN_SIDE, q=TOKEN_SIDE)
        self.states = _encode_wordings(pictures, random)
        weights = np.array([_FREQUENCY.get(name, 1.0) for name in EDITS])
        self.chances = weights / weights.sum()

    def draw(self, size: int) -> Batch:
        names = self.random.choice(list(EDITS), size, p=self.chances)
        texts = [self.states[name][self.random.randint(len(self.states[name]))] for name in names]
        positions = torch.stack([self._positions() for _ in names])
        # Neighbouring patches are unrelated, so each token must learn to attend to exactly its own position.
        source = self.patches[self.random.randint(len(self.patches), size=positions.shape[:2])]
        target = torch.stack([EDITS[name](patches) for name, patches in zip(names, source, strict=True)])
        return Batch(
            states=torch.stack([torch.nn.functional.pad(t, (0, 0, 0, MINI.text_rows - len(t))) for t in texts]),
            valid=torch.arange(MINI.text_rows) < torch.tensor([len(text) for text in texts])[:, None],
            source=self._tokens(source),
            target=self._tokens(target),
            positions=positions,
        )

    def _tokens(self, patches: Tensor) -> Tensor:
        latent = self.codec.encode(patches.flatten(0, 1).movedim(-1, 1) * 2 - 1)
        return latent.reshape(*patches.shape[:2], -1)

    def _positions(self) -> Tensor:
        span = int(self.random.choice([4, 8, 16, 48]))
        cells = self.random.choice(span * span, _CLUSTERS, replace=False)
        corners = torch.tensor(np.stack(divmod(cells, span), axis=1) * _CLUSTER_SIDE + self.random.randint(32, size=2))
        within = torch.cartesian_prod(torch.arange(_CLUSTER_SIDE), torch.arange(_CLUSTER_SIDE))
        return torch.nn.functional.pad((corners[:, None] + within).flatten(0, 1).float(), (1, 0))


@torch.no_grad()
def _encode_wordings(pictures: Tensor, random: np.random.RandomState) -> dict[str, list[Tensor]]:
    clip = load_mini_encoder()
    states: dict[str, list[Tensor]] = {name: [] for name in WORDINGS}
    for name, wordings in WORDINGS.items():
        for _ in range(_VIEWS):
            stretch = float(np.exp(random.normal(0, 0.4)).clip(0.2, 5))
            picture = to_picture(pictures[random.randint(len(pictures))])
            view = for_encoder(picture.resize((int(256 * stretch), int(256 / stretch)), Image.Resampling.BOX), MINI)
            grid = view.shape[0] // VISION_CELL, view.shape[1] // VISION_CELL
            prompts = [build_prompt(MINI, str(MINI.preamble), wording, grid) for wording in wordings]
            states[name] += [reading.states for reading in read_prompts(clip, view, prompts, MINI.masks_token_zero)]
    return states
