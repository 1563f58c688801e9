"""Blend a batch of edited images back into their sources. This applies `imaging/restoring/` to ComfyUI's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import comfy.model_management
import numpy as np
import torch
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice, about
from ..common.options import EditOptions
from ..imaging.layers import faded, layer_of
from ..imaging.masks.selection import Selection
from ..imaging.restoring.restore import restore
from ..imaging.tensors import to_array
from .inputs import check_results


@dataclass(frozen=True)
class Results:
    images: Tensor
    masks: Tensor
    latent: Tensor | None = None
    """What was sampled. Turbo has none, whichever way it took, so that no workflow depends on that way."""
    carried: float = 0.0
    """As `Restored.carried`, for the last image."""
    selections: Sequence[Selection | None] = ()
    """What the model saw of each source, if that was a crop."""

    def faded(self, sources: Tensor, strength: float) -> "Results":
        """For results that were made at full strength, so that a judge or the model could see all of them."""
        if strength == 1:
            return self
        pairs = [
            faded(to_array(sources[index % len(sources)]), to_array(image), mask.numpy(), strength)
            for index, (image, mask) in enumerate(zip(self.images, self.masks, strict=True))
        ]
        images, masks = (torch.from_numpy(np.stack(each)) for each in zip(*pairs, strict=True))
        return replace(self, images=images, masks=masks)

    def layers(self, sources: Tensor | None) -> Tensor:
        """Return RGBA images that give the results when they are laid over the sources."""
        if sources is None:
            return torch.nn.functional.pad(self.images, (0, 1), value=1.0)
        layers = np.zeros((*self.masks.shape, 4), np.float32)  # the parts that stay empty take no RAM
        for index, (image, mask) in enumerate(zip(self.images, self.masks, strict=True)):
            layer_of(to_array(sources[index % len(sources)]), to_array(image), mask.numpy(), layers[index])
        return torch.from_numpy(layers)


def which_image(index: int, count: int) -> Notice | None:
    return Notice("common.image", number=index + 1) if count > 1 else None


def restore_batch(
    sources: Tensor,
    edits: Tensor,
    options: EditOptions,
    instruction: str,
    selections: Sequence[Selection | None] = (),
    may_be_reframed: bool = False,
) -> Results:
    """Restore each edit into its source. A single source serves every edit, and its alpha channel is kept."""
    if len(sources) not in (1, len(edits)):
        raise Step1XError(Notice("edit.edits_for_sources", edits=len(edits), sources=len(sources)))
    check_results(len(edits), (sources.shape[2], sources.shape[1]))
    images = torch.empty(len(edits), *sources.shape[1:3], 3)
    masks = torch.empty(images.shape[:3])
    for index, edit in enumerate(edits):
        comfy.model_management.throw_exception_if_processing_interrupted()
        source = to_array(sources[index % len(sources)])
        selection = selections[index % len(sources)] if selections else None
        with about(which_image(index, len(edits))):
            restored = restore(source, to_array(edit), options, instruction, selection, may_be_reframed)
        if (channels := restored.pixels.shape[-1]) > images.shape[-1]:
            images = torch.nn.functional.pad(images, (0, 1), value=1.0)
        images[index, ..., :channels], masks[index] = torch.from_numpy(restored.pixels), torch.from_numpy(restored.mask)
    return Results(images, masks, carried=restored.carried, selections=selections)
