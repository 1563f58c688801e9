"""Finds and reads the file that a node's `image` widget names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import folder_paths
from torch import Tensor

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, about, note
from ...engine.imaging.arrays import Array
from ...engine.imaging.patch import Patched
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import read_photo
from ...engine.imaging.tensors import frames_in

EDITORS_COPY, EDITORS_PAINT = "clipspace-painted-masked-", "clipspace-paint-"
_PAINTED_EXAMPLE = "step1x_example_masked.webp"  # which a template opens, as if its mask had just been painted


@dataclass(frozen=True, repr=False)
class PhotoFile:
    """What a STEP1X_PHOTO link carries."""

    name: Path
    photo: Photo
    stem: str = ""
    """The start of the result's name, if `name.stem` would not tell it from another photo's."""

    @cached_property
    def view(self) -> Array:
        return self.photo.view()

    def edited(self, images: Tensor) -> Iterator[Photo]:
        """Of an edit of this very photo, only the patch has to be converted."""
        for frame in frames_in(images):
            if isinstance(frame, Patched) and frame.source is self.view:
                yield self.photo.with_patch(frame.patch)
            else:
                yield self.photo.with_view(frame())

    def tell_notes(self) -> None:
        with about(str(self.name)):
            note(*self.photo.notes)


def path_of(name: str) -> Path:
    try:
        path = Path(folder_paths.get_annotated_filepath(name))
    except ValueError:
        raise Step1XError(Notice("photos.name_leads_out", file=name)) from None
    if not path.is_file():
        raise Step1XError(Notice("photos.no_input_file", file=name))
    return path


def problem_with(name: str) -> Step1XError | None:
    try:
        path_of(name)
    except Step1XError as error:
        return error
    return None


def read(path: Path) -> Photo:
    return read_photo(path, name=Path(path.name))


def is_editors_copy(path: Path) -> bool:
    """Whether the mask editor saved this file. Its transparency is then the painted mask."""
    return path.name.startswith(EDITORS_COPY) or path.name == _PAINTED_EXAMPLE
