"""A photo as its file holds it, and as the model and the judges see it."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from ...common.notices import Notice
from ..arrays import Array, as_picture, converted, length, levels, size_of
from ..layers import layer_of
from ..transparency import flattened, is_transparent, without_cut_away
from .colour import conversion_for, with_alpha_of
from .hdr.following import followed
from .hdr.gain_map import GainMap
from .metadata.record import Metadata

_NEAR = 6.0  # levels


@dataclass(frozen=True)
class Photo:
    rgb: Image.Image
    """The stored colours in 8 bits: in the photo's own profile, and including those hidden under transparency."""
    alpha: Image.Image | None = None
    metadata: Metadata = field(default_factory=Metadata)
    deep: Array | None = None
    """The stored RGB or RGBA values, if the file has more than 8 bits."""
    notes: tuple[Notice, ...] = ()
    """What the user should know about how the file was read."""
    gain_map: GainMap | None = None
    """Only an HDR photo has one."""

    @classmethod
    def of(cls, pixels: Array, metadata: Metadata | None = None, notes: tuple[Notice, ...] = ()) -> "Photo":
        """Takes RGB or RGBA values in 8 or 16 bits."""
        alpha = as_picture(pixels[..., 3]) if pixels.shape[-1] == 4 else None
        deep = pixels if pixels.dtype == np.uint16 else None
        return cls(as_picture(pixels[..., :3]), alpha, metadata or Metadata(), deep, notes)

    def stored(self) -> Array:
        if self.deep is not None:
            return self.deep
        return np.asarray(self.rgb) if self.alpha is None else np.dstack([np.asarray(self.rgb), np.asarray(self.alpha)])

    def view(self) -> Array:
        """Returns the values in sRGB, with alpha if any part is transparent. Converted values have 16 bits."""
        conversion = conversion_for(self.metadata.profile)
        pixels = self.stored()
        pixels = pixels if is_transparent(pixels) else np.ascontiguousarray(pixels[..., :3])
        return with_alpha_of(pixels, conversion.to_srgb) if conversion else pixels

    def seen(self) -> Image.Image:
        """Returns what a viewer shows: 8-bit sRGB, on a plain background."""
        if self.alpha is None and conversion_for(self.metadata.profile) is None:
            return self.rgb
        return as_picture(flattened(self.view()))

    def with_view(self, edited: Array) -> "Photo":
        """Returns the photo with an edited `view`, in its own profile and depth. Unchanged pixels keep every bit."""
        dtype, conversion = np.uint8 if self.deep is None else np.uint16, conversion_for(self.metadata.profile)
        is_same_frame = size_of(edited) == self.rgb.size
        if conversion is None:
            pixels = converted(edited, dtype)
        elif not is_same_frame:
            pixels = converted(with_alpha_of(edited, conversion.from_srgb), dtype)
        else:
            pixels = with_alpha_of(
                edited, lambda new, old: conversion.carried_back(old, converted(new, np.uint16)), self.stored()
            )
        if is_transparent(pixels):
            pixels = without_cut_away(pixels, self.stored() if is_same_frame else None)
        result = Photo.of(pixels, self.metadata if is_same_frame else self.metadata.reframed())
        return replace(result, gain_map=self.gain_map and followed(self.gain_map, self.stored(), pixels))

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
        own, stored = (np.asarray(each.rgb.resize((64, 64), Image.Resampling.BOX)) for each in (self, source))
        in_srgb = Photo.of(stored, source.metadata).view()
        as_stored, as_srgb = (np.median(length(levels(own) - levels(each))) for each in (stored, in_srgb))
        # After a larger change of tone, the nearer reading is only the one that undoes more of the edit.
        return bool(as_stored <= min(as_srgb, _NEAR))

    def layer_for(self, result: "Photo", mask: Array) -> "Photo":
        """Returns the layer that turns this photo into `result`. It has the photo's own profile and depth."""
        kept = Metadata(self.metadata.profile, self.metadata.dpi)
        return Photo.of(layer_of(self.stored(), result.stored(), mask), kept)
