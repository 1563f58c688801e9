"""All that one edit needs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import comfy.model_patcher
import comfy.sd
from torch import Tensor

from ..common.options import EditOptions
from .encode import EncodedEdit, encode_edit
from .inputs import check_masks, with_holes


@dataclass(frozen=True, repr=False)
class Job:
    model: comfy.model_patcher.ModelPatcher
    clip: comfy.sd.CLIP
    vae: comfy.sd.VAE
    texts_folder: Path
    image: Tensor
    """One image or a batch."""
    instruction: str
    options: EditOptions
    """After `for_release`."""
    mask: Tensor | None = None

    def having(self, **options: Any) -> "Job":
        return replace(self, options=replace(self.options, **options))

    def encoded(self) -> EncodedEdit:
        return encode_edit(
            self.model, self.clip, self.image, self.instruction, self.options, self.texts_folder, self.mask
        )

    def tries(self, count: int) -> list["Job"]:
        return [replace(self, options=each) for each in self.options.with_next_seeds(count)]

    def for_each_image(self) -> list["Job"]:
        """Splits a batch. Each image gets its own seed, as it would get its own noise in the batch."""
        masks, jobs = check_masks(self.mask, len(self.image)), []
        for index, job in enumerate(self.tries(len(self.image))):
            mask = None if masks is None else masks[index % len(masks)][None]
            image = self.image if len(self.image) == 1 else self.image[index : index + 1]
            jobs.append(replace(job, image=image, mask=mask))
        return jobs

    def continued_on(self, result: Tensor) -> "Job":
        """A further edit of this job's result. It keeps to the transparent area that was filled, if there was one."""
        is_filled = self.options.fill_transparent
        holes = with_holes(self.image, check_masks(self.mask, len(self.image))) if is_filled else None
        return replace(self, image=result, mask=self.mask if holes is None else holes).having(fill_transparent=False)
