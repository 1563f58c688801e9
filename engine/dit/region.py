"""Computing only part of the picture: which tokens are live, and what stands in for the others.

RegionE stores every token's keys and values, 12 GB on the card. Here a fixed number of tokens is stored, in the
computer's memory: densely around the edit and sparsely far from it. Each token that is not live borrows the key
and value of the nearest stored one, at its own position.
"""

from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

REGION_KEY = "step1x_region"
STORED_CELLS = 768
"""Each is a target and a reference token: 1.1 GB for each guidance branch, at full size in 16 bits."""


@dataclass
class Region:
    """What a sampler asks of one pass, under `REGION_KEY` in ComfyUI's transformer options."""

    cells: Tensor
    """Rows x columns of tokens, true where the picture is being edited."""
    partial: bool
    """Compute only these cells. Otherwise compute all, and store what later partial passes need."""
    honoured: bool = False


@dataclass
class Store:
    """One conditioning's keys and values from its last full pass."""

    cells: Tensor
    blocks: list[Tensor] = field(default_factory=list)
    """For each block: batch x stored tokens x 2 x heads x head width, before rotation."""


def cells_to_store(edited: Tensor) -> Tensor:
    cells = edited.numpy()
    distance = ndimage.distance_transform_edt(~cells) if cells.any() else np.ones(cells.shape)
    rows, columns = np.indices(cells.shape)
    coarsest_grid = (rows | columns | 16) & -(rows | columns | 16)
    # Edited cells are computed anyway. They come last, but for a coarse grid.
    cost = np.where(cells, max(cells.shape), distance) / coarsest_grid**2
    chosen = np.zeros(cells.size, dtype=bool)
    chosen[np.argsort(cost, axis=None, kind="stable")[:STORED_CELLS]] = True
    return torch.from_numpy(chosen.reshape(cells.shape))


def tokens_of(cells: Tensor) -> Tensor:
    """The indices of these cells' tokens in the sequence of target and reference."""
    return cells.flatten().repeat(2).nonzero()[:, 0]


def key_sources(live: Tensor, stored: Tensor) -> Tensor:
    """For each picture token, its row among the live tokens followed by the stored ones."""
    nearest = ndimage.distance_transform_edt(~stored.numpy(), return_distances=False, return_indices=True)
    borrowed = _ranks(stored)[torch.from_numpy(nearest[0]).long(), torch.from_numpy(nearest[1]).long()]
    live_count, stored_count = int(live.sum()), int(stored.sum())
    halves = [
        torch.where(live, _ranks(live) + half * live_count, 2 * live_count + borrowed + half * stored_count)
        for half in (0, 1)
    ]
    return torch.stack(halves).flatten()


def _ranks(cells: Tensor) -> Tensor:
    return cells.flatten().cumsum(0).view_as(cells) - 1
