"""A photo as its file holds it, and as the model and the judges see it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PIL import Image

from ...common.notices import Notice
from ..arrays import Array, as_picture, converted, from_levels, length, levels, size_of, window_of
from ..layers import layer_of
from ..patch import Patch
from ..resampling import CUBIC, levels_at
from ..sizing import Box, Size
from ..transparency import flattened, is_transparent, without_cut_away
from .colour import conversion_for, with_alpha_of
from .hdr.following import followed
from .hdr.gain_map import GainMap
from .metadata.record import Metadata

_NEAR = 6.0  # levels


@dataclass(frozen=True)
class Photo:
    pixels: Array
    """RGB or RGBA values in 8 or 16 bits and in the photo's own profile, including those hidden under transparency."""
    metadata: Metadata = field(default_factory=Metadata)
    notes: tuple[Notice, ...] = ()
    """What the user should know about how the file was read."""
    gain_map: GainMap | None = None
    """Only an HDR photo has one."""

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    @property
    def is_deep(self) -> bool:
        return bool(self.pixels.dtype == np.uint16)

    @property
    def is_transparent(self) -> bool:
        return is_transparent(self.pixels)

    @cached_property
    def rgb(self) -> Image.Image:
        """The stored colours in 8 bits."""
        return as_picture(self.pixels[..., :3])

    @cached_property
    def alpha(self) -> Image.Image | None:
        return as_picture(self.pixels[..., 3]) if self.pixels.shape[-1] == 4 else None

    def cropped(self, box: Box) -> "Photo":
        """Only for its pixels and its view, because the metadata stays that of the whole photo."""
        return Photo(self.pixels[window_of(box)], self.metadata)

    def view(self) -> Array:
        """Returns the values in sRGB, with alpha if any part is transparent. Converted values have 16 bits."""
        conversion = conversion_for(self.metadata.profile)
        pixels = self.pixels if self.is_transparent else np.ascontiguousarray(self.pixels[..., :3])
        return with_alpha_of(pixels, conversion.to_srgb) if conversion else pixels

    def seen(self) -> Image.Image:
        """Returns what a viewer shows: 8-bit sRGB, on a plain background."""
        return as_picture(flattened(self.view()))

    def seen_within(self, side: int) -> Image.Image:
        """As `seen`, with no side longer than this. It is shrunk first, which takes far less RAM."""
        if (scale := side / max(self.size)) >= 1:
            return self.seen()
        size = max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))
        if self.is_transparent:  # whose hidden colours would bleed into the others
            return self.seen().resize(size)
        return Photo(from_levels(levels_at(self.pixels[..., :3], size, CUBIC), np.uint16), self.metadata).seen()

    def with_view(self, edited: Array) -> "Photo":
        """Returns the photo with an edited `view`, in its own profile and depth. Unchanged pixels keep every bit."""
        if size_of(edited) == self.size:
            return self.with_pixels(self._carried_back(edited, self.pixels))
        if conversion := conversion_for(self.metadata.profile):
            edited = with_alpha_of(edited, conversion.from_srgb)
        pixels = converted(edited, self.pixels.dtype)
        pixels = without_cut_away(pixels, None) if is_transparent(pixels) else pixels
        return replace(self, metadata=self.metadata.reframed()).with_pixels(pixels)

    def with_patch(self, patch: Patch) -> "Photo":
        """As `with_view`, for a patch of the view. Only its box is converted."""
        stored = replace(patch, pixels=self.stored_part(patch))
        return self.with_pixels(stored.over(self.pixels[..., :3]))

    def stored_part(self, patch: Patch) -> Array:
        """Returns the pixels of a patch of the view, in the photo's own profile and depth."""
        return self._carried_back(patch.pixels, self.pixels[patch.window])

    def with_pixels(self, pixels: Array) -> "Photo":
        """Takes the stored pixels after an edit."""
        return Photo(pixels, self.metadata, gain_map=self.gain_map and followed(self.gain_map, self.pixels, pixels))

    def _carried_back(self, edited: Array, stored: Array) -> Array:
        if conversion := conversion_for(self.metadata.profile):
            pixels = with_alpha_of(
                edited, lambda new, old: conversion.carried_back(old, converted(new, np.uint16)), stored
            )
        else:
            pixels = converted(edited, stored.dtype)
        return without_cut_away(pixels, stored) if is_transparent(pixels) else pixels

    def in_profile_of(self, source: "Photo", choice: str = "auto") -> "Photo":
        """Reads an edit that has no profile as "srgb", or in the profile of its "source".

        Some editors convert to sRGB, and others only drop the profile. "auto" guesses which, and adds a note.
        """
        profile = source.metadata.profile
        if self.metadata.profile or conversion_for(profile) is None:
            return self
        notes = self.notes
        if choice == "auto":
            choice = "source" if self._has_numbers_of(source) else "srgb"
            notes += (Notice("photos.read_as_source") if choice == "source" else Notice("photos.read_as_srgb"),)
        metadata = replace(self.metadata, profile=profile if choice == "source" else None)
        return replace(self, metadata=metadata, notes=notes)

    def _has_numbers_of(self, source: "Photo") -> bool:
        own, stored = (from_levels(levels_at(each.pixels[..., :3], (64, 64)), np.uint8) for each in (self, source))
        in_srgb = Photo(stored, source.metadata).view()
        as_stored, as_srgb = (np.median(length(levels(own) - levels(each))) for each in (stored, in_srgb))
        # After a larger change of tone, the nearer reading is only the one that undoes more of the edit.
        return bool(as_stored <= min(as_srgb, _NEAR))

    def layer_for(self, result: "Photo", mask: Array) -> "Photo":
        """Returns the layer that turns this photo into `result`. It has the photo's own profile and depth."""
        kept = Metadata(self.metadata.profile, self.metadata.dpi)
        return Photo(layer_of(self.pixels, result.pixels, mask), kept)
