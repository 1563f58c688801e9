"""Saves a result in its source's depth and colour profile, with its layer and mask if they are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ...engine.common.notices import warn
from ...engine.common.options import LAYERED_SUFFIXES
from ...engine.history.history import History
from ...engine.history.layered.writing import check_layered, write_layered
from ...engine.imaging.arrays import Array
from ...engine.imaging.files import check_writable, write_mask, write_photo
from ...engine.imaging.photos.metadata.record import Sharing
from ...engine.imaging.photos.photo import Photo

_JPEG = (".jpg", ".jpeg")


def mask_picture(changed: Array) -> Image.Image:
    return Image.fromarray(np.ceil(changed.clip(max=1) * 255).astype(np.uint8))


def check_lut_file(file: Path) -> None:
    if file.suffix.lower() != ".cube":
        raise Step1XError(f"Cannot write the LUT {file}. End its name with .cube.")
    atomic.check_writable(file)


def check_distinct(inputs: Sequence[Path | None], outputs: Sequence[Path | None]) -> None:
    targets = [target for target in outputs if target]
    for target in targets:
        if target.exists() and any(given and given.exists() and target.samefile(given) for given in inputs):
            raise Step1XError(f"{target} is an input, which is never overwritten. Choose another name.")
    if len({target.resolve() for target in targets}) < len(targets):
        raise Step1XError("Two outputs have the same name. Rename one of them.")


@dataclass(frozen=True)
class Outputs:
    result: Path
    layer: Path | None = None
    mask: Path | None = None
    quality: int | None = None
    sharing: Sharing = field(default_factory=Sharing)

    @property
    def is_layered(self) -> bool:
        return self.result.suffix.lower() in LAYERED_SUFFIXES

    def check(self, photo: Photo, is_filled: bool = False) -> None:
        """Raises every error that saving could, so that no slow work is wasted."""
        opaque = Photo(photo.pixels[..., :3])
        if self.is_layered:
            check_layered(self.result, photo.size)
        else:
            check_writable(self.result, opaque if is_filled else photo)
        if self.layer and self.layer.suffix.lower() in _JPEG:
            raise Step1XError(f"Cannot write the layer {self.layer}: JPEG has no transparency. Use .png or .tif.")
        for extra in filter(None, (self.layer, self.mask)):
            check_writable(extra, opaque)

    def save(self, source: Photo, result: Photo, changed: Array | None, history: History | None) -> None:
        """`changed` is how much of each pixel changed. Only a layered file needs the `history`."""
        if history is None:
            check_writable(self.result, result)  # the edit may have added transparency
        if self.mask and changed is not None:
            write_mask(self.mask, mask_picture(changed))
        if self.layer and changed is not None:
            write_photo(self.layer, source.layer_for(result, changed), sharing=self.sharing)
            if result.is_transparent:
                warn("A layer cannot set the result's transparency. Use the result's alpha as a mask on both.")
        if self.quality and self.result.suffix.lower() not in (*_JPEG, ".webp"):
            warn("--quality has no effect on this file, because its format is always lossless.")
        if history is None:
            write_photo(self.result, result, self.quality, sharing=self.sharing)
        else:
            write_layered(self.result, history, self.sharing)
        result.metadata.tell_omissions(self.sharing, "--keep-location")
