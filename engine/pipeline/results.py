"""Restore a batch of edits into their sources, in ComfyUI's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import comfy.model_management
import torch
from torch import Tensor

from ..errors import Step1XError
from ..imaging.faults import MESSAGES
from ..imaging.restore import restore
from ..imaging.selection import Selection
from ..imaging.tensors import rgb_of, to_picture
from .sources import check_results


@dataclass(frozen=True)
class Results:
    images: Tensor
    masks: Tensor
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


def restore_batch(sources: Tensor, edits: Tensor, mode: str, selections: Sequence[Selection | None] = ()) -> Results:
    """One source may have several edits. A source's alpha channel comes back as it was."""
    if len(sources) not in (1, len(edits)):
        raise Step1XError(f"There are {len(edits)} edits for {len(sources)} sources. Give one source, or one each.")
    check_results(len(edits), (sources.shape[2], sources.shape[1]))
    has_alpha = sources.shape[-1] in (2, 4)
    images = torch.empty(len(edits), *sources.shape[1:3], 3 + has_alpha)
    masks, notes, warnings = torch.empty(images.shape[:3]), [], []
    for index, edit in enumerate(edits):
        comfy.model_management.throw_exception_if_processing_interrupted()
        source = sources[index % len(sources)].to("cpu", torch.float32)
        selection = selections[index % len(sources)] if selections else None
        restored = restore(rgb_of(source).numpy(), to_picture(edit), mode, selection)
        images[index, ..., :3], masks[index] = torch.from_numpy(restored.pixels), torch.from_numpy(restored.mask)
        if has_alpha:
            images[index, ..., 3] = source[..., -1]
        which = "" if len(edits) == 1 else f"Picture {index + 1}: "
        notes.append(which + restored.message)
        warnings += [which + MESSAGES["unchanged"]] if restored.is_unchanged else []
    return Results(images, masks, notes if mode != "off" else [], warnings)
