"""Reads the HEIC and HIF files that phones and cameras save."""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from ....common.errors import imported
from ....common.notices import Notice
from ...arrays import size_of
from ...room import check_room
from ...sizing import is_same_shape
from .. import declared
from ..hdr.apple import AUXILIARY_TYPE, apple_gain_map
from ..hdr.gain_map import GainMap
from ..metadata.collecting import Found
from ..metadata.exif import FoundExif, parse_exif
from ..metadata.omissions import Omission
from .decoded import UNREADABLE_GAIN_MAP, Decoded, from_values


def read_heic(data: bytes) -> Decoded:
    library = imported("pillow_heif", Notice("photos.reading_format", format="HEIC"))
    heif = library.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_room(heif.size, heif.info["bit_depth"] > 8)
    info, exif = heif.info, parse_exif(heif.info.get("exif"))
    codes = info.get("nclx_profile") or {}
    primaries, curve = codes.get("color_primaries", 2), codes.get("transfer_characteristics", 2)
    declared.refuse_hdr(curve)
    maps = [name for name in info.get("aux", {}) if "gainmap" in name]
    others = {
        Omission.PREVIEWS: info.get("thumbnails"),
        Omission.DEPTH: info.get("depth_images"),
        Omission.OTHER_IMAGES: len(heif) > 1 or len(info.get("aux", {})) > len(maps),
    }
    found = Found(
        info.get("icc_profile") or declared.profile_for_codes(primaries, curve),
        exif=exif,
        xmp=info.get("xmp"),
        iptc=next((each["data"] for each in info.get("metadata", ()) if each.get("type") == "iptc"), None),
        omissions=frozenset(kind for kind, is_there in others.items() if is_there),
    )
    decoded = from_values(np.array(heif), found)  # already upright
    gain_map = _gain_map(heif, exif)
    if gain_map is None and (maps or b"tmap" in data[: int.from_bytes(data[:4], "big")]):
        decoded.notes.append(UNREADABLE_GAIN_MAP)
    if len(heif) > 1:
        decoded.notes.append(Notice("photos.main_image_used", count=len(heif)))
    return replace(decoded, gain_map=gain_map)


def _gain_map(heif: Any, exif: FoundExif) -> GainMap | None:
    """Only Apple's can be read. The library does not give the scale of the others."""
    try:
        levels = np.asarray(heif.get_aux_image(heif.info["aux"][AUXILIARY_TYPE][0]))
        return apple_gain_map(levels, exif) if is_same_shape(heif.size, size_of(levels)) else None
    except (KeyError, ValueError, NotImplementedError):
        return None
