"""Rotary positions of a prompt's tokens, in the encoder and in the DiT."""

import torch
from torch import Tensor

from ..imaging.sizing import TOKEN_SIDE, VISION_CELL, Size
from .prompt import Prompt


def encoder_positions(prompt: Prompt) -> Tensor:
    """Qwen's (time, row, column) for each token, as 3 x length.

    The publisher's code takes token id 0 for padding here: it is not counted, and gets position 1.
    """
    counted = torch.tensor(prompt.ids) != 0
    picture, (rows, columns) = prompt.picture, prompt.grid
    advance = counted.long()
    advance[picture] = 0
    advance[picture.stop - 1] = max(rows, columns)
    positions = (advance.cumsum(0) - advance).repeat(3, 1)
    positions[1:, picture] += torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).T
    positions[:, ~counted] = 1
    return positions


def dit_text_positions(prompt: Prompt, seen: Size) -> Tensor:
    """v1.2's ids for the kept rows: time counts up to -1, and vision tokens lie over what they show.

    `seen` is the size of the picture before it was resized for the encoder.
    """
    ids = torch.zeros(len(prompt.ids), 3)
    ids[:, 0] = encoder_positions(prompt)[0]
    rows, columns = prompt.grid
    ids[prompt.picture, 1:] = torch.cartesian_prod(_cell_centres(rows, seen[1]), _cell_centres(columns, seen[0]))
    ids = ids[prompt.dropped :]
    ids[:, 0] -= ids[:, 0].max() + 1
    return ids


def _cell_centres(cells: int, pixels: int) -> Tensor:
    centres = VISION_CELL * torch.arange(cells) + (VISION_CELL - 1) / 2
    # The publisher puts a DiT token's centre at its pixel 11.
    return (centres * (pixels - 1) / (VISION_CELL * cells - 1) - 11) / TOKEN_SIDE
