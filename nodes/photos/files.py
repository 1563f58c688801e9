"""Finds and reads the file that a node's `image` widget names."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import folder_paths

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, about, note, warn
from ...engine.history.edits import Asked
from ...engine.history.history import History
from ...engine.history.making import history_of
from ...engine.imaging.arrays import Array, size_of
from ...engine.imaging.deferred import Frame
from ...engine.imaging.patch import Patch, Patched
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import read_photo

EDITORS_COPY, EDITORS_PAINT = "clipspace-painted-masked-", "clipspace-paint-"
_PAINTED_EXAMPLE = "step1x_example_masked.webp"  # which a template opens, as if its mask had just been painted


@dataclass(frozen=True, repr=False)
class Retouched:
    """The frame of Step1X Retouch's output, from which Step1X Save Photo can take the layers."""

    path: Path
    history: History

    def __call__(self) -> Array:
        photo = self.history.photo
        return Photo(self.history.part((0, 0, *photo.size)), photo.metadata).view()


@dataclass(frozen=True, repr=False)
class PhotoFile:
    """What a STEP1X_PHOTO link carries."""

    name: Path
    photo: Photo
    stem: str = ""
    """The start of the result's name, if `name.stem` would not tell it from another photo's."""
    path: Path | None = None
    """The file, if the photo is all of it."""
    has_paint: bool = False
    """Whether the loader's image also has coloured strokes from the mask editor."""

    @cached_property
    def view(self) -> Array:
        return self.photo.view()

    def edited(self, frame: Frame) -> Photo:
        """Of an edit of this very photo, only the patch has to be converted."""
        if isinstance(frame, Retouched) and frame.path == self.path:
            return frame.history.flat()
        if isinstance(frame, Patched) and frame.source is self.view:
            return self.photo.with_patch(frame.patch)
        return self.photo.with_view(frame())

    def history(self, frame: Frame) -> History:
        """An image that has been through other nodes becomes one layer of all that differs from the photo."""
        if isinstance(frame, Retouched) and frame.path == self.path:
            return frame.history
        if isinstance(frame, Patched) and frame.source is self.view:
            return history_of(self.photo, frame.patch, Asked(frame.instruction))
        if size_of(pixels := frame()) != self.photo.size:
            warn(Notice("retouch.other_size"))
            return History(self.photo.with_view(pixels))
        note(Notice("retouch.one_layer"))
        return history_of(self.photo, Patch.whole(pixels), Asked(), has_mask=False)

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
