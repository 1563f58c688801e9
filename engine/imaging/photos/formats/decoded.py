"""What a format's reader returns, and the conversions to RGB that the readers share."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from ....common.notices import Notice
from ...arrays import Array, array_of, converted
from .. import colour
from ..hdr.gain_map import GainMap
from ..metadata.collecting import Found

UNREADABLE_GAIN_MAP = Notice("photos.unreadable_gain_map")


@dataclass(frozen=True)
class Decoded:
    pixels: Array
    """Upright RGB or RGBA values, in 8 or 16 bits."""
    found: Found
    notes: list[Notice] = field(default_factory=list)
    gain_map: GainMap | None = None


def from_values(values: Array, found: Found) -> Decoded:
    """Takes grey or RGB values, with or without alpha."""
    values = np.atleast_3d(values)
    if values.shape[-1] > 2:
        return Decoded(values, found)
    pixels = values[..., [0, 0, 0, 1][: 2 + values.shape[-1]]]
    if not found.profile or found.profile[16:20] != b"GRAY":
        return Decoded(pixels, found)
    grey = colour.grey_in_srgb(converted(values[..., 0], np.uint16), found.profile)
    pixels[..., :3] = converted(grey, pixels.dtype)[..., None]
    return Decoded(pixels, replace(found, profile=colour.srgb_profile()), [Notice("photos.converted_from_grey")])


def from_picture(picture: Image.Image, found: Found) -> Decoded:
    """Takes a Pillow image of any mode."""
    alpha = [np.asarray(picture.convert("RGBA").getchannel("A"))] if picture.has_transparency_data else []
    if picture.mode.startswith("I"):
        grey = np.asarray(picture).astype(np.uint16)
        clear = [(grey != picture.info["transparency"]) * np.uint16(65535)] if alpha else []
        return from_values(np.dstack([grey, *clear]), found)
    if picture.mode in ("1", "L", "LA"):
        return from_values(np.dstack([np.asarray(picture.convert("L")), *alpha]), found)
    notes, is_foreign = [], bool(found.profile and found.profile[16:20] in (b"GRAY", b"CMYK", b"Lab "))
    if picture.mode in ("CMYK", "LAB"):
        notes.append(Notice("photos.converted", space="Lab" if picture.mode == "LAB" else "CMYK"))
    if found.profile and is_foreign and picture.mode == "CMYK":
        picture = colour.in_srgb(picture, found.profile)
    rgb = array_of(picture if picture.mode == "RGB" else picture.convert("RGB"))
    found = replace(found, profile=colour.srgb_profile()) if is_foreign else found
    return Decoded(np.dstack([rgb, *alpha]) if alpha else rgb, found, notes)
