"""Blend a batch of edited images back into their sources. This applies `imaging/restore.py` to ComfyUI's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import comfy.model_management
import numpy as np
import torch
from torch import Tensor

from ..common.errors import Step1XError
from ..imaging.faults import MESSAGES
from ..imaging.layers import layer_of
from ..imaging.restore import Finishing, restore
from ..imaging.selection import Selection
from ..imaging.tensors import to_array
from .inputs import check_results


@dataclass(frozen=True)
class Results:
    images: Tensor
    masks: Tensor
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


def restore_batch(
    sources: Tensor,
    edits: Tensor,
    mode: str,
    selections: Sequence[Selection | None] = (),
    finishing: Finishing | None = None,
) -> Results:
    """Restore each edit into its source. A single source serves every edit, and its alpha channel is kept."""
    if len(sources) not in (1, len(edits)):
        raise Step1XError(
            f"There are {len(edits)} edits for {len(sources)} sources. Connect a single source, or one for each edit."
        )
    check_results(len(edits), (sources.shape[2], sources.shape[1]))
    images = torch.empty(len(edits), *sources.shape[1:3], 3)
    masks, notes, warnings = torch.empty(images.shape[:3]), [], []
    for index, edit in enumerate(edits):
        comfy.model_management.throw_exception_if_processing_interrupted()
        source = to_array(sources[index % len(sources)])
        selection = selections[index % len(sources)] if selections else None
        restored = restore(source, to_array(edit), mode, selection, finishing)
        if (channels := restored.pixels.shape[-1]) > images.shape[-1]:
            images = torch.nn.functional.pad(images, (0, 1), value=1.0)
        images[index, ..., :channels], masks[index] = torch.from_numpy(restored.pixels), torch.from_numpy(restored.mask)
        which = "" if len(edits) == 1 else f"Image {index + 1}: "
        notes.append(which + restored.message)
        warnings += [which + each for each in (*restored.warnings, *[MESSAGES["unchanged"]] * restored.is_unchanged)]
    return Results(images, masks, notes if mode != "off" else [], warnings)


def layers_of(sources: Tensor | None, results: Results) -> Tensor:
    """Return RGBA images that give the results when they are laid over the sources."""
    if sources is None:
        return torch.nn.functional.pad(results.images, (0, 1), value=1.0)
    layers = np.zeros((*results.masks.shape, 4), np.float32)  # the parts that stay empty take no RAM
    for index, (image, mask) in enumerate(zip(results.images, results.masks, strict=True)):
        layer_of(to_array(sources[index % len(sources)]), to_array(image), mask.numpy(), layers[index])
    return torch.from_numpy(layers)
