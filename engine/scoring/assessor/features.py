"""Extract an edit's features with the frozen CLIP backbone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor, nn

from ..metrics.embeddings import Clip

_GRID = 7


class Features(NamedTuple):
    """Each tensor has one row per edit."""

    source: Tensor
    edited: Tensor
    text: Tensor
    padding: Tensor

    def take(self, rows: Tensor, device: torch.device) -> "Features":
        return Features(
            *(part[rows].to(device, torch.bool if part.dtype == torch.bool else torch.float32) for part in self)
        )


@torch.no_grad()
def picture_tokens(clip: Clip, picture: Image.Image) -> Tensor:
    """The class token and a 7 x 7 grid. The image is resized without cropping, so edits at its edges are seen."""
    side = clip.model.config.vision_config.image_size
    tokens = clip.model.vision_model(clip.pixels(picture.resize((side, side)))).last_hidden_state[0]
    grid = tokens[1:].T.unflatten(1, (math.isqrt(len(tokens) - 1), -1))
    return (
        torch.cat([tokens[:1], nn.functional.adaptive_avg_pool2d(grid.cpu(), _GRID).flatten(1).T.to(tokens)])
        .half()
        .cpu()
    )


@torch.no_grad()
def text_tokens(clip: Clip, instruction: str) -> Tensor:
    return clip.model.text_model(clip.tokens(instruction)).last_hidden_state[0].half().cpu()


def stacked(edits: Sequence[tuple[Tensor, Tensor, Tensor]]) -> Features:
    sources, results, texts = zip(*edits, strict=True)
    text = nn.utils.rnn.pad_sequence(list(texts), batch_first=True)
    padding = torch.arange(text.shape[1]) >= torch.tensor([len(each) for each in texts])[:, None]
    return Features(torch.stack(sources), torch.stack(results), text, padding)


def signature(clip: Clip) -> float:
    """A number computed from the weights, which distinguishes backbones that have the same name."""
    return float(clip.model.visual_projection.weight.cpu().double().abs().mean())
