"""Develops a camera's RAW or DNG file with LibRaw."""

import io
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from ....common.errors import Step1XError, imported
from ....common.notices import Notice
from ...arrays import Array, by_strips, luma
from ...room import check_room
from .. import colour
from ..icc import SRGB_CURVE
from ..metadata.collecting import Found
from ..metadata.exif import FoundExif, parse_exif
from ..metadata.iptc import resources_in
from ..metadata.omissions import Omission
from ..turning import upright
from .decoded import Decoded

_LIFTS = np.geomspace(1, 16, 49)  # up to four stops
_STEPS = np.linspace(0, 1, 2**16)
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # the EXIF orientation for each of LibRaw's flips


def read_raw(data: bytes) -> Decoded:
    rawpy = imported("rawpy", Notice("photos.developing_raw"))
    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            check_room((raw.sizes.width, raw.sizes.height), is_deep=True)
            preview, has_balance = _preview(raw, rawpy), raw.camera_whitebalance[0] > 0
            sizes, plain = raw.sizes, {"gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0}
            linear = raw.postprocess(use_camera_wb=has_balance, output_bps=16, user_flip=0, **plain)
    except rawpy.LibRawError:
        raise Step1XError(Notice("photos.raw_unreadable")) from None
    linear = upright(_without_margin(linear, sizes), _ORIENTATIONS[sizes.flip])
    linear = linear if linear.shape[-1] == 3 else linear[..., [0, 0, 0]]
    sample = linear[:: len(linear) // 128 + 1, :: len(linear) // 128 + 1] / 65535
    if _is_blank(sample, preview):
        raise Step1XError(Notice("photos.raw_blank"))
    pixels, exif = by_strips(_tones(_lift(sample, preview)).take, linear), _exif(data, preview)
    omissions = {Omission.PREVIEWS} if preview else set()
    try:
        blocks = _blocks(data)
    except ValueError:  # the picture is developed, so this costs only the metadata
        blocks, omissions = {}, omissions | {Omission.MALFORMED}
    found = Found(
        colour.srgb_profile(),
        exif=exif,
        xmp=blocks.get(Base.XMLPacket) or (preview.info.get("xmp") if preview else None),
        iptc=blocks.get(Base.IPTCNAA),
        resources=resources_in(blocks.get(Base.ImageResources, b"")),
        omissions=frozenset(omissions),
    )
    note = Notice("photos.developed") if has_balance else Notice("photos.developed_without_balance")
    return Decoded(pixels, found, [note])


def _without_margin(linear: Array, sizes: Any) -> Array:
    """Cuts off the sensor's edge, which can be black. A larger crop is the user's choice of format, and is not made."""
    left, top = sizes.crop_left_margin - sizes.left_margin, sizes.crop_top_margin - sizes.top_margin
    is_margin = sizes.crop_width > 0.9 * sizes.width and sizes.crop_height > 0.9 * sizes.height
    is_inside = 0 <= left <= sizes.width - sizes.crop_width and 0 <= top <= sizes.height - sizes.crop_height
    if is_margin and is_inside and linear.shape[:2] == (sizes.height, sizes.width):
        return linear[top : top + sizes.crop_height, left : left + sizes.crop_width]
    return linear


def _preview(raw: Any, rawpy: Any) -> Image.Image | None:
    try:
        thumb = raw.extract_thumb()
        if thumb.format != rawpy.ThumbFormat.JPEG:
            return Image.fromarray(thumb.data)
        (picture := Image.open(io.BytesIO(thumb.data), formats=["JPEG"])).thumbnail((512, 512))
    except (rawpy.LibRawError, OSError, TypeError):
        return None
    return picture


def _is_blank(sample: Array, preview: Image.Image | None) -> bool:
    """LibRaw raises no error on some files that it misreads. Most of the image then has one value."""
    if preview is None:
        return bool(np.ptp(sample) == 0)
    developed, shown = (
        np.ptp(np.percentile(each, (25, 75))) for each in (luma(sample), np.asarray(preview.convert("L")))
    )
    return bool(developed == 0 and shown > 16)


def _lift(sample: Array, preview: Image.Image | None) -> float:
    """Returns the gain in the shadows that makes the image as bright as the camera showed it.

    Cameras expose a RAW file darker, to leave room for highlights. LibRaw's own remedy clips those, and turns night
    into day.
    """
    if preview is None:
        return 1.0
    grey, shares = np.asarray(preview.convert("L")), np.arange(5, 100, 5)
    grey = grey[grey.max(axis=1) >= min(8, grey.max())]  # without the black bars that a small preview can have
    wanted, now = np.percentile(grey, shares), np.percentile(luma(_encoded(sample)), shares)
    now = np.interp(now, _STEPS, SRGB_CURVE)
    return float(min(_LIFTS, key=lambda lift: np.square(255 * _encoded(_lifted(now, lift)) - wanted).sum()))


def _lifted(linear: Array, lift: float) -> Array:
    """The lift fades towards white, so it clips nothing."""
    return lift * linear / (1 + (lift - 1) * linear)


def _encoded(linear: Array) -> Array:
    return np.interp(linear, SRGB_CURVE, _STEPS)


def _tones(lift: float) -> Array:
    """Returns the 16-bit sRGB value of each linear one."""
    return (65535 * _encoded(_lifted(_STEPS, lift))).round().astype(np.uint16)


def _exif(data: bytes, preview: Image.Image | None) -> FoundExif:
    if data[4:8] == b"ftyp":  # Canon's CR3 has each directory in a box of its own
        main, camera, place = (_box(data, name) for name in (b"CMT1", b"CMT2", b"CMT4"))
        return FoundExif(camera.tags | main.tags, place.tags, order=camera.order)
    in_preview = parse_exif(preview.info.get("exif") if preview else None)
    if data[:2] not in (b"II", b"MM") or data[6:10] == b"HEAP" or (data[2:3] == b"U" and in_preview.tags):
        return in_preview
    # Olympus changes the two bytes that make this a TIFF file, and nothing else.
    return parse_exif(data[:2] + (b"*\0" if data[:2] == b"II" else b"\0*") + data[4:])


def _blocks(data: bytes) -> dict[int, bytes]:
    """Returns the XMP, IPTC and Photoshop data of a RAW file that is a TIFF, as most are."""
    if data[:4] not in (b"II*\0", b"MM\0*"):
        return {}
    with imported("tifffile", Notice("photos.developing_raw")).TiffFile(io.BytesIO(data)) as file:
        tags = [tag for tag in file.pages.first.tags if tag.code in (Base.XMLPacket, Base.IPTCNAA, Base.ImageResources)]
        return {tag.code: data[tag.valueoffset : tag.valueoffset + tag.valuebytecount] for tag in tags}


def _box(data: bytes, name: bytes) -> FoundExif:
    at = data.find(name, 4)
    return parse_exif(data[at + 4 : at - 4 + int.from_bytes(data[at - 4 : at], "big")] if at > 0 else None)
