"""Compute only the region that is being edited, and reuse earlier keys and values for the rest of the image.

A cell is one position in the latent's grid of tokens. The cells that a pass computes are called live.

RegionE stores every token's keys and values, which takes 12 GB of VRAM. Here a fixed number of tokens is stored in
RAM: densely around the edit, and sparsely far from it. A token that is not live borrows the key and value of the
nearest stored one, but keeps its own position.
"""

from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from .token_layout import IMAGES_IN_AN_EDIT

REGION_KEY = "step1x_region"
STORED_CELLS = 768
"""Each cell has a target token and a reference token. For the real model in 16 bits, that is 1.1 GB per prompt."""


@dataclass
class Region:
    """What a sampler asks of one pass, under `REGION_KEY` in ComfyUI's transformer options."""

    cells: Tensor
    """Rows x columns of tokens, true where the image is being edited."""
    partial: bool
    """Compute only these cells. Otherwise compute all, and store what later partial passes need."""


@dataclass
class Store:
    """One conditioning's keys and values from its last full pass."""

    cells: Tensor
    blocks: list[Tensor] = field(default_factory=list)
    """For each block: batch x stored tokens x 2 x heads x head width, before rotation."""


def cells_to_store(edited: Tensor) -> Tensor:
    """Prefers cells that are near the edit, and cells on ever coarser grids further from it."""
    cells = edited.numpy()
    distance = ndimage.distance_transform_edt(~cells) if cells.any() else np.ones(cells.shape)
    rows, columns = np.indices(cells.shape)
    coarsest_grid = (rows | columns | 16) & -(rows | columns | 16)
    # Edited cells are computed anyway. So they are chosen last, except those on a coarse grid.
    cost = np.where(cells, max(cells.shape), distance) / coarsest_grid**2
    chosen = np.zeros(cells.size, dtype=bool)
    chosen[np.argsort(cost, axis=None, kind="stable")[:STORED_CELLS]] = True
    return torch.from_numpy(chosen.reshape(cells.shape))


def tokens_of(cells: Tensor) -> Tensor:
    """The indices of these cells' tokens in the sequence of target and reference."""
    return cells.flatten().repeat(IMAGES_IN_AN_EDIT).nonzero()[:, 0]


def key_sources(live: Tensor, stored: Tensor) -> Tensor:
    """For each image token, the index of the key that it uses, among the live tokens followed by the stored ones."""
    nearest = ndimage.distance_transform_edt(~stored.numpy(), return_distances=False, return_indices=True)
    borrowed = _ranks(stored)[torch.from_numpy(nearest[0]).long(), torch.from_numpy(nearest[1]).long()]
    live_count, stored_count = int(live.sum()), int(stored.sum())
    first_stored = IMAGES_IN_AN_EDIT * live_count
    target, reference = (
        torch.where(live, _ranks(live) + image * live_count, first_stored + borrowed + image * stored_count).flatten()
        for image in range(IMAGES_IN_AN_EDIT)
    )
    return torch.cat([target, reference])


def _ranks(cells: Tensor) -> Tensor:
    return cells.flatten().cumsum(0).view_as(cells) - 1
