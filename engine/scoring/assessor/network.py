"""The assessor's network and loss. Its branches look at the instruction, the change, and the result's quality."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .features import Features

WIDTH = 64


@dataclass(frozen=True)
class Variant:
    text: bool = True
    source: bool = True
    quality: bool = True
    attention_fusion: bool = False


VARIANTS = {
    "full": Variant(),
    "without text": Variant(text=False),
    "without source": Variant(source=False),
    "without quality": Variant(quality=False),
    "attention fusion": Variant(attention_fusion=True),
}


def _mlp(inputs: int, outputs: int = WIDTH) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.GELU(), nn.Dropout(0.1), nn.Linear(WIDTH, outputs))


class Standardised(nn.Module):
    """Standardises the backbone's channels, whose scales differ greatly, by training statistics. Then projects them."""

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.projection = nn.Linear(width, WIDTH)

    def set_from(self, tokens: Tensor) -> None:
        self.centre, self.spread = tokens.mean(0), tokens.std(0) + 1e-4

    def forward(self, tokens: Tensor) -> Tensor:
        return self.projection((tokens - self.centre) / self.spread)


class Network(nn.Module):
    scale: Tensor

    def __init__(self, picture_width: int, text_width: int, variant: Variant) -> None:
        super().__init__()
        self.variant = variant
        self.picture, self.text = Standardised(picture_width), Standardised(text_width)
        self.change = Standardised(picture_width)  # scaled separately, as changes are small next to the content
        self.gate = nn.Linear(WIDTH, WIDTH)
        self.alignment, self.fusion = (nn.MultiheadAttention(WIDTH, 4, batch_first=True) for _ in range(2))
        self.aligned, self.relation, self.quality = _mlp(3 * WIDTH), _mlp(3 * WIDTH), _mlp(WIDTH)
        self.head = _mlp(WIDTH * (variant.text + variant.source + variant.quality), 1)
        self.register_buffer("scale", torch.tensor([1.0, 0.0]))  # slope and offset, which the loss ignores

    def forward(self, features: Features) -> Tensor:
        edited, branches = self.picture(features.edited), []
        if self.variant.text:
            words, counted = self.text(features.text), ~features.padding[..., None]
            seen = self.alignment(words, edited, edited, need_weights=False)[0]
            branches.append(
                (self.aligned(torch.cat([words, seen, words * seen], -1)) * counted).sum(1) / counted.sum(1)
            )
        if self.variant.source:
            source, change = self.picture(features.source), self.change(features.edited - features.source)
            if self.variant.attention_fusion:
                source = self.fusion(edited, source, source, need_weights=False)[0]
                change = edited - source
            relation = self.relation(torch.cat([source, edited, change], -1)).mean(1)
            # Whether a change is good depends on what was asked for.
            branches.append(relation * (1 + self.gate(branches[0])) if self.variant.text else relation)
        if self.variant.quality:
            branches.append(self.quality(edited).mean(1))
        return self.head(torch.cat(branches, -1))[:, 0] * self.scale[0] + self.scale[1]


def _standard(values: Tensor) -> Tensor:
    return (values - values.mean()) / (values.std(correction=0) + 1e-8)


def loss(predictions: Tensor, opinions: Tensor) -> Tensor:
    """A correlation loss plus 0.3 times a ranking loss."""
    p, y = _standard(predictions), _standard(opinions)
    correlation = (((p - y) ** 2).mean() + (((p * y).mean() * p - y) ** 2).mean()) / 8
    swapped = ((predictions[:, None] - predictions) * (opinions - opinions[:, None]).sign()).relu()
    return correlation + 0.3 * swapped.sum() / (len(p) * (len(p) - 1) * (1 + swapped.max()))
