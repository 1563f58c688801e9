"""The order of the tokens in the DiT's sequence: first the text, then the target image, then the reference image.

The target is the image being drawn, and the reference is the source that it is edited from. A text-to-image run has
no reference.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

IMAGES_IN_AN_EDIT = 2
"""The target and the reference. When they have the same size, each cell of the latent has one token in each."""


def token_count(shape: Any) -> int:
    return math.ceil(shape[-2] / 2) * math.ceil(shape[-1] / 2)


@dataclass(frozen=True)
class TokenLayout:
    text: int
    images: int
    """The target's tokens and the reference's together."""

    def image_rows(self, tokens: Tensor) -> Tensor:
        """The places in the sequence of these image tokens, which are counted from the first image token."""
        return self.text + tokens

    def target_rows(self, count: int) -> slice:
        """The places in the sequence of a target that has `count` tokens."""
        return slice(self.text, self.text + count)

    def split(self, sequence: Tensor) -> tuple[Tensor, Tensor]:
        """The text's part and the images' part of a tensor that is batch x tokens x anything."""
        return sequence[:, : self.text], sequence[:, self.text :]

    @staticmethod
    def join(text: Tensor, images: Tensor, dim: int = 1) -> Tensor:
        return torch.cat([text, images], dim=dim)

    @staticmethod
    def join_images(target: Tensor, reference: Tensor, dim: int = 1) -> Tensor:
        return torch.cat([target, reference], dim=dim)
