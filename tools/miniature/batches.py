"""Training batches for the miniature.

The miniature's edits work pixel by pixel, so a sample is a few dozen tokens at scattered positions, not a whole image.
"""

from dataclasses import dataclass

import numpy as np
import torch
from einops import rearrange
from torch import Tensor

from step1x_edit.engine.imaging.sizing import TOKEN_SIDE
from step1x_edit.engine.miniature.codec import Codec
from step1x_edit.engine.releases import MINI

from .edits import EDITS
from .wordings import encode_wordings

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
        self.states = encode_wordings(MINI, pictures, random)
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
