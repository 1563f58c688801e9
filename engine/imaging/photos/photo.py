"""A photo as its file holds it, and as the model and the judges see it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image

from ..arrays import Array, as_picture, converted, length, levels, size_of
from ..layers import layer_of
from ..transparency import flattened, is_transparent
from .colour import conversion_for, with_alpha_of

_NEAR = 6.0  # levels


@dataclass(frozen=True)
class Photo:
    rgb: Image.Image
    """The stored colours in 8 bits: in the photo's own profile, and including those hidden under transparency."""
    alpha: Image.Image | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    """Any of `icc_profile`, `dpi`, `exif` and `xmp`, as Pillow's save options, and `iptc` and PNG's `text`."""
    deep: Array | None = None
    """The stored RGB or RGBA values, if the file has more than 8 bits."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the file was read."""

    @classmethod
    def of(cls, pixels: Array, metadata: dict[str, Any] | None = None, notes: tuple[str, ...] = ()) -> "Photo":
        """Takes RGB or RGBA values in 8 or 16 bits."""
        alpha = as_picture(pixels[..., 3]) if pixels.shape[-1] == 4 else None
        deep = pixels if pixels.dtype == np.uint16 else None
        return cls(as_picture(pixels[..., :3]), alpha, metadata or {}, deep, notes)

    def stored(self) -> Array:
        if self.deep is not None:
            return self.deep
        return np.asarray(self.rgb) if self.alpha is None else np.dstack([np.asarray(self.rgb), np.asarray(self.alpha)])

    def view(self) -> Array:
        """Returns the values in sRGB, with alpha if any part is transparent. Converted values have 16 bits."""
        conversion = conversion_for(self.metadata.get("icc_profile"))
        pixels = self.stored()
        pixels = pixels if is_transparent(pixels) else np.ascontiguousarray(pixels[..., :3])
        return with_alpha_of(pixels, conversion.to_srgb) if conversion else pixels

    def seen(self) -> Image.Image:
        """Returns what a viewer shows: 8-bit sRGB, on a plain background."""
        if self.alpha is None and conversion_for(self.metadata.get("icc_profile")) is None:
            return self.rgb
        return as_picture(flattened(self.view()))

    def with_view(self, edited: Array) -> "Photo":
        """Returns the photo with an edited `view`, in its own profile and depth. Unchanged pixels keep every bit."""
        dtype, conversion = (
            np.uint8 if self.deep is None else np.uint16,
            conversion_for(self.metadata.get("icc_profile")),
        )
        if conversion is None:
            pixels = converted(edited, dtype)
        elif size_of(edited) != self.rgb.size:
            pixels = converted(with_alpha_of(edited, conversion.from_srgb), dtype)
        else:
            pixels = with_alpha_of(
                edited, lambda new, old: conversion.carried_back(old, converted(new, np.uint16)), self.stored()
            )
        return Photo.of(pixels, self.metadata)

    def in_profile_of(self, source: "Photo", choice: str = "auto") -> "Photo":
        """Reads an edit that has no profile as "srgb", or in the profile of its "source".

        Some editors convert to sRGB, and others only drop the profile. "auto" guesses which, and adds a note.
        """
        profile = source.metadata.get("icc_profile")
        if "icc_profile" in self.metadata or conversion_for(profile) is None:
            return self
        notes = self.notes
        if choice == "auto":
            choice, other = ("source", "srgb") if self._has_numbers_of(source) else ("srgb", "source")
            taken = "in the source's profile" if choice == "source" else "as sRGB"
            notes += (
                f"It has no colour profile, and was read {taken}. If it looks wrong, add --edit-profile {other}.",
            )
        return replace(
            self, metadata=self.metadata | {"icc_profile": profile if choice == "source" else None}, notes=notes
        )

    def _has_numbers_of(self, source: "Photo") -> bool:
        own, stored = (np.asarray(each.rgb.resize((64, 64), Image.Resampling.BOX)) for each in (self, source))
        in_srgb = Photo.of(stored, source.metadata).view()
        as_stored, as_srgb = (np.median(length(levels(own) - levels(each))) for each in (stored, in_srgb))
        # After a larger change of tone, the nearer reading is only the one that undoes more of the edit.
        return bool(as_stored <= min(as_srgb, _NEAR))

    def with_pixels(self, rgb: Image.Image) -> "Photo":
        """Returns the photo with other stored colours, in 8 bits."""
        return replace(self, rgb=rgb.convert("RGB"), deep=None)

    def layer_for(self, result: "Photo", mask: Array) -> "Photo":
        """Returns the layer that turns this photo into `result`. It has the photo's own profile and depth."""
        kept = {key: value for key, value in self.metadata.items() if key in ("icc_profile", "dpi")}
        return Photo.of(layer_of(self.stored(), result.stored(), mask), kept)
