"""What `edit` and `restore` return."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from ...engine.common import atomic
from ...engine.common.errors import Step1XError, explaining_os_errors
from ...engine.common.notices import texts
from ...engine.imaging.arrays import Array, as_picture, size_of
from ...engine.imaging.detail.lut import Lut, fit_lut
from ...engine.imaging.files import to_png
from ...engine.imaging.patch import Patch
from ...engine.imaging.photos.metadata.record import Sharing
from ...engine.imaging.photos.photo import Photo
from .reporting import reporting
from .saving import Outputs, check_distinct, check_lut_file, mask_picture

File = str | os.PathLike[str]


@dataclass(frozen=True)
class EditResult:
    source: Photo = field(repr=False)
    patch: Patch = field(repr=False)
    """Of the source's view."""
    has_mask: bool = True
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    cards: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    """What the judge said about each try or round, if there was a judge."""
    latent: bytes | None = field(default=None, repr=False)
    """The contents of a ComfyUI .latent file, if it was asked for."""
    inputs: tuple[Path | None, ...] = field(default=(), repr=False)
    """The files that were read, which `save` never overwrites."""

    @property
    def pixels(self) -> Array:
        """The result in sRGB, as height x width x channels of 8 or 16 bits."""
        is_whole = size_of(self.patch.pixels) == self.source.size
        return self.patch.pixels if is_whole else self.patch.over(self.source.view())

    @cached_property
    def image(self) -> Image.Image:
        """The result in 8-bit sRGB, with alpha if it has any. Only `save` keeps 16 bits, the profile and metadata."""
        return as_picture(self.pixels)

    @cached_property
    def mask(self) -> Image.Image:
        """White where the result comes from the edit. Where it is black, the pixels are the source's."""
        return mask_picture(self._changed())

    def save(
        self,
        path: File,
        *,
        quality: int | None = None,
        layer_out: File | None = None,
        mask_out: File | None = None,
        keep_location: bool = False,
        ai_label: bool = True,
    ) -> list[str]:
        """Saves the result in the source's depth and colour profile, with the metadata that is safe to share.

        `layer_out` gets the change alone, on transparency. Returns sentences on what the file goes without. Those about
        what the format could not hold are also issued as warnings.
        """
        if quality is not None and not (isinstance(quality, int) and 1 <= quality <= 100):
            raise Step1XError(f"The quality is {quality!r}. Give it a whole number from 1 to 100.")
        if not isinstance(keep_location, bool) or not isinstance(ai_label, bool):
            raise Step1XError("keep_location and ai_label are switches. Give them True or False.")
        layer, mask = (Path(each).expanduser() if each else None for each in (layer_out, mask_out))
        with reporting() as said:
            save_result(self, Outputs(Path(path).expanduser(), layer, mask, quality, Sharing(keep_location, ai_label)))
        return texts(said, "warning") + texts(said, "note")

    @cached_property
    def lut(self) -> Lut:
        """The edit as a colour lookup table. Raises an error if the edit is not a pure colour grade."""
        return fit_lut(self.source.view(), self.pixels)

    def save_lut(self, path: File) -> str:
        """Saves `lut` as a .cube file, and returns a sentence on how well it fits."""
        with explaining_os_errors():
            check_lut_file(file := Path(path).expanduser())
            atomic.write_bytes(file, self.lut.as_cube())
        return str(self.lut)

    def _changed(self) -> Array:
        if not self.has_mask:
            raise Step1XError("This edit was made with with_mask=False, so it has no mask or layer. Leave that out.")
        return self.patch.mask_in(self.source.size)

    def _repr_png_(self) -> bytes:
        """A notebook shows this."""
        (small := self.image.copy()).thumbnail((1600, 1600))
        return to_png(small)


@explaining_os_errors()
def save_result(edit: EditResult, outputs: Outputs) -> None:
    check_distinct(edit.inputs, [outputs.result, outputs.layer, outputs.mask])
    outputs.check(edit.source, is_filled=True)
    outputs.save(edit.source, edit.patch, edit._changed() if outputs.layer or outputs.mask else None)
