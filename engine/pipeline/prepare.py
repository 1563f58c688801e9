"""Prepares images for another editing model: as they are, or as the crop around a mask, at a size that it takes."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..common.options import EditOptions
from ..encoder.preprocess import lanczos
from ..imaging.masks.selection import Selection
from ..imaging.resampling import resized
from ..imaging.sizing import Size
from ..imaging.tensors import pixels_of, to_tensor
from .inputs import check_images, check_results, seen_part, seen_size, selections_for


@dataclass(frozen=True, repr=False)
class Crops:
    """Where the prepared images came from."""

    size: Size
    selections: list[Selection | None]
    """One for each image. None stands for all of it."""

    def selections_in(self, sources: Tensor) -> list[Selection | None]:
        if (size := (sources.shape[2], sources.shape[1])) != self.size or len(sources) != len(self.selections):
            raise Step1XError(Notice("restore.another_crop", crop=self.size, source=size))
        return self.selections


def prepare(
    images: Tensor, masks: Tensor | None, options: EditOptions, megapixels: float, multiple: int
) -> tuple[Tensor, Tensor, Crops]:
    """Returns the images, their masks at the same size, and where they came from. A megapixel is 1024 x 1024."""
    whole, selections = check_images(images), selections_for(images, masks, options)
    width, height = seen_size(images, selections)
    scale = 1024 * math.sqrt(megapixels / (width * height)) / multiple
    size = max(1, round(width * scale)) * multiple, max(1, round(height * scale)) * multiple
    check_results(len(images), size)
    pictures = [to_tensor(lanczos(part, size)) for part in map(seen_part, pixels_of(images), selections)]
    weights = [torch.from_numpy(resized(each.weight, size)) if each else torch.ones(size[::-1]) for each in selections]
    return torch.stack(pictures), torch.stack(weights), Crops(whole, selections)
