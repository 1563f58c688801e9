"""The original with its edits, and the pictures that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..imaging.arrays import Array, converted, size_of, white_of, window_of
from ..imaging.photos.photo import Photo
from ..imaging.sizing import Box
from .edits import MOST_EDITS, Edit
from .tiles import Place, Tiles, reduced, step_for

_NOTICEABLE = 3  # levels


@dataclass(frozen=True, repr=False)
class History:
    photo: Photo
    edits: tuple[Edit, ...] = ()
    _small: list[Array] = field(default_factory=list, compare=False)
    """The original at the preview's size, once it is known. Every history of the photo shares the list."""

    def __post_init__(self) -> None:
        if len(self.edits) > MOST_EDITS:
            raise Step1XError(Notice("retouch.too_many_edits", limit=MOST_EDITS))

    def having(self, edits: Sequence[Edit]) -> "History":
        return replace(self, edits=tuple(edits))

    @property
    def step(self) -> int:
        return step_for(self.photo.size)

    @property
    def channels(self) -> int:
        is_changed = any(each.channels == 4 and not each.is_hidden for each in self.edits)
        return 4 if is_changed or self.photo.is_transparent else 3

    def part(self, box: Box) -> Array:
        """Returns the result's stored pixels in this box."""
        return self._laid(self.photo.pixels[window_of(box)], box, 1)

    def flat(self) -> Photo:
        return self.photo.with_pixels(self.part((0, 0, *self.photo.size)))

    def preview(self) -> Array:
        """Returns the result's stored pixels, reduced by `step`."""
        if not self._small:
            self._small.append(reduced(self.photo.pixels, self.step))
        return self._laid(self._small[0], (0, 0, *size_of(self._small[0])), self.step)

    def under(self, mask: Tiles) -> Tiles:
        """Returns what an edit with this mask would be drawn over, as `Made.below` holds it."""
        canvas = self.preview()
        return Tiles({place: self._seen_at(canvas, place, mask) for place in mask.by_place})

    def outdated(self) -> set[str]:
        """Returns the edits that were drawn over something that looks different now, such as an edit that is hidden."""
        canvas, found = self.having([]).preview(), set()
        canvas = self._with_channels(canvas)
        for edit in self.edits:
            places = edit.mask.by_place.keys() & edit.made.below.by_place.keys()
            if not edit.is_hidden and any(self._differs(canvas, place, edit) for place in places):
                found.add(edit.id)
            edit.lay_over(canvas, (0, 0, *size_of(canvas)), self.step)
        return found

    def _differs(self, canvas: Array, place: Place, edit: Edit) -> bool:
        moved = np.abs(self._seen_at(canvas, place, edit.mask) - edit.made.below.by_place[place].astype(np.int16))
        return bool((moved[edit.mask.at(place, self.step) > 64] > _NOTICEABLE).any())

    def _seen_at(self, canvas: Array, place: Place, mask: Tiles) -> Array:
        (height, width), left, top = mask.at(place, self.step).shape, place[0] // self.step, place[1] // self.step
        return converted(canvas[top : top + height, left : left + width, :3], np.uint8).copy()

    def _laid(self, original: Array, box: Box, step: int) -> Array:
        canvas = self._with_channels(original)
        for edit in self.edits:
            edit.lay_over(canvas, box, step)
        return canvas

    def _with_channels(self, original: Array) -> Array:
        if original.shape[-1] >= self.channels:
            return original[..., : self.channels].copy()
        return np.dstack([original, np.full_like(original[..., 0], white_of(original.dtype))])
