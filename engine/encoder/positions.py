"""Rotary positions of a prompt's tokens, in the encoder and in the DiT."""

import torch
from torch import Tensor

from ..imaging.sizing import TOKEN_SIDE, VISION_CELL, Size
from .prompt import Prompt


def encoder_positions(prompt: Prompt) -> Tensor:
    """Return each token's (time, row, column) position in the encoder, with shape 3 x length.

    The publisher's code treats token id 0 as padding, so this does too. Such a token gets position 1, and does not
    advance the position of the tokens after it.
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
    """Return v1.2's rotary positions for the prompt tokens that the DiT receives.

    The time axis counts up and ends at -1. Each vision token gets the row and column of the part of the image that it
    shows. `seen` is the size of the image before it was resized for the encoder.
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
    # The publisher's code treats pixel 11 of a DiT token as the token's centre.
    return (centres * (pixels - 1) / (VISION_CELL * cells - 1) - 11) / TOKEN_SIDE
