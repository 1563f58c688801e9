"""An edit as the part of its source that it changed. Fading it or making its layer costs only what that part costs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, by_strips, converted, from_levels, is_deep, size_of, window_of
from .layers import faded, layer_of
from .sizing import Box, Size
from .transparency import filled


@dataclass(frozen=True, repr=False)
class Drawn:
    """All that the model drew, aligned and corrected, at its own resolution. A user can paint more of it in."""

    box: Box
    make: Callable[[], Array]
    """Gives its levels in sRGB. Most edits never need them."""
    left_out: Array
    """A mask of the small changes that restoring took for the model's errors."""

    @property
    def pixels(self) -> Array:
        return from_levels(self.make(), np.uint8)


@dataclass(frozen=True, repr=False)
class Patch:
    box: Box
    pixels: Array
    """The result inside the box. If it or the source has alpha, the box is the whole image."""
    mask: Array
    """How much of each pixel in the box comes from the edit. Where this is 0, it is the source's, bit for bit."""
    drawn: Drawn | None = None
    """None if `pixels` has all that was drawn."""

    @classmethod
    def whole(cls, pixels: Array, mask: Array | None = None) -> "Patch":
        everything = np.broadcast_to(np.float32(1), pixels.shape[:2])  # which takes no RAM
        return cls((0, 0, *size_of(pixels)), pixels, everything if mask is None else mask)

    @property
    def window(self) -> tuple[slice, slice]:
        return window_of(self.box)

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes + (self.mask.nbytes if any(self.mask.strides) else 0)

    def over(self, source: Array) -> Array:
        """Returns the whole result. It may be `pixels` itself, so it must not be changed."""
        if size_of(self.pixels) == size_of(source):
            return self.pixels
        result = by_strips(lambda strip: strip, source, out=np.empty(source.shape, source.dtype))  # a copy, in threads
        result[self.window] = converted(self.pixels, source.dtype)
        return result

    def mask_in(self, size: Size) -> Array:
        mask = np.zeros(size[::-1], np.float32)
        mask[self.window] = self.mask
        return mask

    def moved_into(self, outer: Box) -> "Patch":
        """For a patch of the crop `outer`, returns the patch of the whole image."""

        def moved(box: Box) -> Box:
            return outer[0] + box[0], outer[1] + box[1], outer[0] + box[2], outer[1] + box[3]

        return replace(self, box=moved(self.box), drawn=self.drawn and replace(self.drawn, box=moved(self.drawn.box)))

    def faded(self, source: Array, strength: float) -> "Patch":
        if strength == 1:
            return self
        deep, is_even = is_deep(source) or is_deep(self.pixels), not any(self.mask.strides)
        mask = (self.mask[0, 0] if is_even else self.mask) * np.float32(strength)
        pixels = faded(source[self.window], self.pixels, strength, deep)
        return replace(self, pixels=pixels, mask=np.broadcast_to(mask, self.mask.shape))


@dataclass(frozen=True, repr=False)
class Patched:
    """A result. Calling it makes its pixels, and it keeps no whole image but the source."""

    source: Array
    patch: Patch
    is_filled: bool = False
    """Whether the edit filled the source's transparency, which then stays filled when it is faded."""
    instruction: str = ""

    def __call__(self) -> Array:
        return self.patch.over(self.source)

    def mask(self) -> Array:
        return self.patch.mask_in(size_of(self.source))

    def layer(self) -> Array:
        patch, whole = self.patch, np.zeros((*self.source.shape[:2], 4), self.patch.pixels.dtype)
        deep = is_deep(self.source) or is_deep(patch.pixels)
        layer_of(self.source[patch.window], patch.pixels, patch.mask, deep, whole[patch.window])
        return whole

    def faded(self, strength: float) -> "Patched":
        below = filled(self.source) if self.is_filled and strength < 1 else self.source
        return replace(self, patch=self.patch.faded(below, strength))
