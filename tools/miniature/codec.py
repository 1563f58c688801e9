"""Fits the miniature's codec. The encoder takes low cosine frequencies, and the decoder is a least-squares fit."""

import math
from functools import cache

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from step1x_edit.engine.miniature.codec import CELL, GAIN, Codec
from step1x_edit.engine.releases import BUILT_IN, MINI

_LUMA_WAVES = [(0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (0, 3), (3, 0)]
_CHROMA_WAVES = [(0, 1), (1, 0)]


def fit_codec(pictures: Tensor) -> Codec:
    codec = Codec()
    codec.analysis.copy_(_basis() * GAIN / CELL)
    pixels = pictures.movedim(-1, 1) * 2 - 1
    padded = functional.pad(codec.encode(pixels), (1, 1, 1, 1), mode="replicate")
    neighbourhoods = functional.unfold(padded, 3).transpose(1, 2).flatten(0, 1).double()
    cells = functional.pixel_unshuffle(pixels, CELL).movedim(1, -1).flatten(0, 2).double()
    solution = torch.linalg.solve(neighbourhoods.T @ neighbourhoods, neighbourhoods.T @ cells)
    codec.synthesis.copy_(solution.T.reshape(codec.synthesis.shape))
    return codec


@cache
def load_codec() -> Codec:
    """The codec that comes with this pack."""
    codec = Codec()
    codec.load_state_dict(safetensors.torch.load_file(BUILT_IN[MINI.name].codec_file))
    return codec


def _basis() -> Tensor:
    """Returns sixteen orthonormal patterns: the mean of each colour, then detail, mostly in brightness."""
    luma, *chromas = functional.normalize(torch.tensor([[1.0, 1, 1], [1, 0, -1], [1, -2, 1]]))
    patterns = [(colour, (0, 0)) for colour in torch.eye(3)] + [(luma, wave) for wave in _LUMA_WAVES]
    patterns += [(chroma, wave) for chroma in chromas for wave in _CHROMA_WAVES]
    return torch.stack([colour[:, None, None] * torch.outer(_wave(y), _wave(x)) for colour, (y, x) in patterns])


def _wave(frequency: int) -> Tensor:
    return functional.normalize(torch.cos(math.pi * frequency * (torch.arange(CELL) + 0.5) / CELL), dim=0)
