"""A whole edit at the speed turbo."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from ..common.options import MAX_SEED, TURBO
from ..pipeline.inputs import check_images, check_masks, check_results
from ..pipeline.results import Results
from ..pipeline.whole_edit import WholeEdit
from .drafting import make_drafts, why_no_draft
from .finishing import finish


class TurboEdit(WholeEdit):
    def __call__(self, image: Tensor, instruction: str, seed: int, warn: Callable[[str], None]) -> Results:
        if reason := why_no_draft(self):
            warn(f"{reason} The edit was made at speed exact.")
            return WholeEdit.__call__(replace(self, speed="exact"), image, instruction, seed, warn)
        check_results(len(image), check_images(image))
        masks, parts = check_masks(self.mask, len(image)), []
        for index in range(len(image)):  # one at a time, because each image can take another way
            editor = replace(self, mask=None if masks is None else masks[index % len(masks)][None])
            which = f"Image {index + 1}: " * (len(image) > 1)
            said: list[str] = []
            (draft,) = make_drafts(editor, image[index : index + 1], instruction, [(seed + index) & MAX_SEED], warn)
            made = finish(draft, self.strength, said.append)
            for warning in said:
                warn(which + warning)
            notes, warnings = ([which + each for each in texts] for texts in (made.notes, made.warnings))
            parts.append(replace(made, notes=notes, warnings=warnings))
        return parts[0] if len(parts) == 1 else _joined(parts)


def editor_for(speed: str) -> type[WholeEdit]:
    return TurboEdit if speed == TURBO else WholeEdit


def _joined(parts: list[Results]) -> Results:
    images, masks = (torch.cat([getattr(part, name) for part in parts]) for name in ("images", "masks"))
    notes, warnings = ([each for part in parts for each in getattr(part, name)] for name in ("notes", "warnings"))
    return Results(images, masks, notes, warnings)
