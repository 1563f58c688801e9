"""What `edit` and `restore` return."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...engine.common import atomic
from ...engine.common.errors import Step1XError, explaining_os_errors
from ...engine.common.notices import Notice, texts, warn
from ...engine.common.options import EditOptions
from ...engine.common.text_files import printable
from ...engine.history.edits import Asked, Edit
from ...engine.history.history import History
from ...engine.history.making import edit_of
from ...engine.history.tiles import Tiles, box_of, mask_tiles
from ...engine.imaging.arrays import Array, as_picture, size_of, window_of
from ...engine.imaging.detail.lut import Lut, fit_lut
from ...engine.imaging.files import to_png
from ...engine.imaging.patch import Patch
from ...engine.imaging.photos.metadata.record import Sharing
from ...engine.imaging.photos.photo import Photo
from .pictures import Picture, mask_for
from .reporting import reporting
from .saving import Outputs, check_distinct, check_lut_file, mask_picture

File = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Change:
    """A single edit. It becomes a layer only when that is needed."""

    patch: Patch
    """Of the source's view."""
    instruction: str
    options: EditOptions | None = None
    area: Image.Image | None = None
    has_mask: bool = True

    def added_to(self, history: History, below: Photo) -> History:
        area = Tiles() if self.area is None else mask_tiles(np.asarray(self.area.resize(below.size)))
        asked = Asked(self.instruction, asdict(self.options) if self.options else {}, area)
        return history.having([*history.edits, edit_of(history, below, self.patch, asked, self.has_mask)])


@dataclass(frozen=True)
class KeptEdit:
    instruction: str
    strength: float
    is_hidden: bool
    is_outdated: bool
    """Whether it was drawn over something that has since been hidden, faded, deleted or painted."""


@dataclass(frozen=True)
class EditResult:
    """It is never changed. The methods that hide, fade or paint an edit return a new result."""

    source: Photo = field(repr=False)
    made: Change | History = field(repr=False)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    cards: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    """What the judge said about each try or round, if there was a judge."""
    latent: bytes | None = field(default=None, repr=False)
    """The contents of a ComfyUI .latent file, if it was asked for."""
    inputs: tuple[Path | None, ...] = field(default=(), repr=False)
    """The files that were read, which `save` never overwrites."""

    @property
    def photo(self) -> Photo:
        """The result in the source's own profile and depth."""
        return self.source.with_patch(self.made.patch) if isinstance(self.made, Change) else self.made.flat()

    @property
    def pixels(self) -> Array:
        """The result in sRGB, as height x width x channels of 8 or 16 bits."""
        if isinstance(self.made, History):
            return self.photo.view()
        patch = self.made.patch
        return patch.pixels if size_of(patch.pixels) == self.source.size else patch.over(self.source.view())

    @cached_property
    def history(self) -> History:
        return self.made.added_to(History(self.source), self.source) if isinstance(self.made, Change) else self.made

    @cached_property
    def edits(self) -> tuple[KeptEdit, ...]:
        """The first comes first. The methods below name an edit by its index here."""
        outdated = self.history.outdated()
        own = self.history.edits
        return tuple(KeptEdit(e.instruction, round(e.strength, 2), e.is_hidden, e.id in outdated) for e in own)

    def hide(self, index: int) -> "EditResult":
        return self._with(index, lambda edit: replace(edit, is_hidden=True))

    def show(self, index: int) -> "EditResult":
        return self._with(index, lambda edit: replace(edit, is_hidden=False))

    def delete(self, index: int) -> "EditResult":
        return self._with(index, lambda _: None)

    def fade(self, index: int, strength: float) -> "EditResult":
        if isinstance(strength, bool) or not (isinstance(strength, int | float) and 0 <= strength <= 1):
            raise Step1XError(f"The strength is {strength!r}. Give it a number from 0 to 1.")
        return self._with(index, lambda edit: edit.faded(strength))

    def take(self, index: int, mask: Picture) -> "EditResult":
        """Takes the model's picture wherever the mask is white or erased, as far as the model saw the photo."""
        return self._with(index, lambda edit: edit.painted(self._stroke(mask), self.source.pixels, takes=True))

    def give_back(self, index: int, mask: Picture) -> "EditResult":
        """Undoes the edit wherever the mask is white or erased."""
        return self._with(index, lambda edit: edit.painted(self._stroke(mask), self.source.pixels, takes=False))

    def save_work(self, folder: File | None = None) -> Path:
        """Saves the original and all the edits, and returns the folder. By default, that is the panel's own."""
        from .works import save_work  # which the commands need not import

        with reporting():
            return save_work(self.history, self.inputs[0] if self.inputs else None, folder)

    def _stroke(self, mask: Picture) -> Tiles:
        painted = mask_for(self.source, [mask])
        assert painted is not None
        return mask_tiles(np.asarray(painted.resize(self.source.size, Image.Resampling.BILINEAR)))

    def _with(self, index: int, change: Callable[[Edit], Edit | None]) -> "EditResult":
        edits: list[Edit | None] = list(own := self.history.edits)
        if not (isinstance(index, int) and -len(own) <= index < len(own)):
            raise Step1XError(f"There is no edit {index!r}. This result has {len(own)}, which are counted from 0.")
        edits[index] = change(own[index])
        changed = EditResult(self.source, self.history.having([*filter(None, edits)]), inputs=self.inputs)
        known = {edit.id for edit, each in zip(own, self.edits, strict=True) if each.is_outdated}
        with reporting() as said:
            for edit, each in zip(changed.history.edits, changed.edits, strict=True):
                if each.is_outdated and edit.id not in known:
                    warn(Notice("retouch.outdated", instruction=printable(each.instruction)))
        return replace(changed, warnings=tuple(texts(said, "warning")))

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
        if isinstance(self.made, History):
            changed = np.zeros(self.source.size[::-1], np.float32)
            for edit in (each for each in self.made.edits if not each.is_hidden):
                for place, tile in edit.mask.by_place.items():
                    own = changed[window_of(box_of(place, tile))]
                    own += (1 - own) * tile * (edit.strength / 255)
            return changed
        if not self.made.has_mask:
            raise Step1XError("This edit was made with with_mask=False, so it has no mask or layer. Leave that out.")
        return self.made.patch.mask_in(self.source.size)

    def _repr_png_(self) -> bytes:
        """A notebook shows this."""
        (small := self.image.copy()).thumbnail((1600, 1600))
        return to_png(small)


@explaining_os_errors()
def save_result(edit: EditResult, outputs: Outputs) -> None:
    check_distinct(edit.inputs, [outputs.result, outputs.layer, outputs.mask])
    outputs.check(edit.source, is_filled=True)
    changed = edit._changed() if outputs.layer or outputs.mask else None
    outputs.save(edit.source, edit.photo, changed, edit.history if outputs.is_layered else None)


def added_to(earlier: EditResult, new: EditResult) -> EditResult:
    """`new` is a single edit of the earlier result's photo."""
    assert isinstance(new.made, Change)
    return replace(new, source=earlier.source, made=new.made.added_to(earlier.history, new.source))
