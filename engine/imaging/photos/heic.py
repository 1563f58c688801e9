"""Reads the HEIC files that phones save, through the heic extra."""

from typing import BinaryIO

import numpy as np
from PIL import Image

from ...common.errors import Step1XError, missing_extra
from ..sizing import check_size
from .icc import profile_named
from .metadata import read_metadata
from .photo import Photo

_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_PRIMARIES = {9: "Rec. 2020", 12: "Display P3"}  # the codes of ITU-T H.273
_HDR_CURVES = {16: "PQ", 18: "HLG"}


def is_heic(header: bytes) -> bool:
    brands = header[8 : int.from_bytes(header[:4], "big")]
    return header[4:8] == b"ftyp" and any(brand in brands for brand in _BRANDS)


def read_heic(file: BinaryIO) -> Photo:
    try:
        import pillow_heif
    except ImportError:
        raise missing_extra("heic", "It is a HEIC file, and reading that") from None
    try:
        heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
        check_size(heif.size)
        pixels = np.array(heif)  # already upright
    except (EOFError, RuntimeError) as error:
        raise ValueError(str(error).strip()) from None
    colours = heif.info.get("nclx_profile") or {}
    if curve := _HDR_CURVES.get(colours.get("transfer_characteristics", 0)):
        raise Step1XError(f"It is an HDR image ({curve}), which the model cannot edit. Export it as SDR.")
    holder = Image.new("L", (1, 1))
    holder.info = {key: heif.info[key] for key in ("exif", "xmp", "icc_profile") if heif.info.get(key)}
    if name := _PRIMARIES.get(colours.get("color_primaries", 0)):
        holder.info.setdefault("icc_profile", profile_named(name))
    metadata, notes = read_metadata(holder)
    if len(heif) > 1 or heif.info.get("depth_images") or heif.info.get("aux"):
        notes.append("Only its main image is used. Its other images, such as a depth or HDR gain map, are left out.")
    pixels = np.atleast_3d(pixels)
    return Photo.of(
        pixels if pixels.shape[-1] > 2 else pixels[..., [0, 0, 0, 1][: 2 + pixels.shape[-1]]], metadata, (*notes,)
    )


def let_pillow_open_heic() -> None:
    """ComfyUI's previews and its mask editor open files with Pillow."""
    try:
        import pillow_heif
    except ImportError:
        return
    pillow_heif.register_heif_opener()
