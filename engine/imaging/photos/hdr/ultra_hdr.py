"""Reads and writes the gain map of a JPEG, which is a second JPEG after the first."""

import io
import itertools
import re
import struct
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from ...arrays import Array
from ...sizing import MAX_PIXELS
from ..metadata.embedding import jpeg_segment
from ..metadata.exif import FoundExif
from ..metadata.xmp import Items, Value, Xmp, parse_xmp, xmp_bytes
from .apple import AUXILIARY_TYPE, apple_gain_map
from .gain_map import GainMap

_ISO, _APP2 = b"urn:iso:std:iso:ts:21496:-1\0", 0xE2
_THREE_CHANNELS, _IN_BASE_SPACE, _ONE_DENOMINATOR, _BASE_IS_HDR = 0x80, 0x40, 8, 4
_DENOMINATOR = 10**6
_PER_CHANNEL = {"GainMapMin": 0, "GainMapMax": None, "Gamma": 1, "OffsetSDR": 1 / 64, "OffsetHDR": 1 / 64}
_MOST_IMAGES = 64


def says_hdr(data: bytes) -> bool:
    return any(sign in data for sign in (b"hdr-gain-map/1.0/", _ISO, AUXILIARY_TYPE.encode()))


def read_gain_map(data: bytes, exif: FoundExif) -> GainMap:
    """Returns the map as it lies in the file, or raises ValueError.

    It is looked for by its own header, because programs that change metadata often leave the index out of date.
    """
    for start in itertools.islice(re.finditer(b"\xff\xd8\xff", data), 1, _MOST_IMAGES):
        try:
            picture: Any = Image.open(io.BytesIO(data[start.start() :]), formats=["JPEG"])
            if picture.width * picture.height <= MAX_PIXELS and (found := _gain_map(picture, exif)):
                return found
        except (OSError, TypeError, ZeroDivisionError, struct.error, Image.DecompressionBombError):
            continue
    raise ValueError("there is no gain map")


def _gain_map(picture: Any, exif: FoundExif) -> GainMap | None:
    xmp: dict[str, Any] = parse_xmp(picture.info.get("xmp")) or {}
    iso = next((data[len(_ISO) + 4 :] for _, data in picture.applist if data.startswith(_ISO)), b"")
    if iso:
        return _from_iso(iso, _levels(picture), picture.info.get("icc_profile"))
    if "hdrgm:GainMapMax" in xmp:
        return _from_xmp(xmp, _levels(picture))
    if AUXILIARY_TYPE in xmp.values():
        return apple_gain_map(_levels(picture), exif, xmp.get("HDRGainMap:HDRGainMapHeadroom"))
    return None


def _levels(picture: Image.Image) -> Array:
    return np.atleast_3d(np.asarray(picture if picture.mode == "L" else picture.convert("RGB")))


def _from_xmp(xmp: dict[str, Any], levels: Array) -> GainMap:
    if xmp.get("hdrgm:BaseRenditionIsHDR", "False") != "False":
        raise ValueError("the first image is the HDR one")
    given = [xmp.get(f"hdrgm:{name}", default) for name, default in _PER_CHANNEL.items()]
    listed: list[Any] = [each.values if isinstance(each, Items) else [each] for each in given]
    least, most, gamma, offset_sdr, offset_hdr = (tuple(map(float, each)) for each in listed)
    capacity = float(xmp.get("hdrgm:HDRCapacityMin", 0)), float(xmp.get("hdrgm:HDRCapacityMax", max(most)))
    return GainMap(levels, least, most, gamma, offset_sdr, offset_hdr, capacity)


def _from_iso(block: bytes, levels: Array, profile: bytes | None) -> GainMap:
    flags = block[0]
    kinds = "II" + "iiIii" * (3 if flags & _THREE_CHANNELS else 1)
    if flags & _BASE_IS_HDR:
        raise ValueError("the first image is the HDR one")
    if flags & _ONE_DENOMINATOR:
        below, *above = struct.unpack_from(f">I{kinds}", block, 1)
        values = [each / below for each in above]
    else:
        parts = struct.unpack_from(">" + "".join(f"{kind}I" for kind in kinds), block, 1)
        values = [above / below for above, below in zip(parts[::2], parts[1::2], strict=True)]
    least, most, gamma, offset_sdr, offset_hdr = (tuple(values[2 + column :: 5]) for column in range(5))
    spaces = profile, bool(flags & _IN_BASE_SPACE)
    return GainMap(levels, least, most, gamma, offset_sdr, offset_hdr, (values[0], values[1]), *spaces, True)


def gain_map_jpeg(gain_map: GainMap) -> bytes:
    """Returns the second JPEG. Its scale is in the XMP, and also in ISO's block if the source had one."""
    gain_map = gain_map.with_one_scale()
    rows = gain_map.rows()
    xmp: Xmp = {"hdrgm:Version": "1.0", "hdrgm:BaseRenditionIsHDR": "False"}
    for name, column in zip(_PER_CHANNEL, rows.T, strict=True):
        texts = tuple(f"{each:.6f}" for each in column)
        xmp[f"hdrgm:{name}"] = texts[0] if len(set(texts)) == 1 else Items("Seq", texts)
    for name, stops in zip(("Min", "Max"), gain_map.capacity, strict=True):
        xmp[f"hdrgm:HDRCapacity{name}"] = f"{stops:.6f}"
    flags = _THREE_CHANNELS * (len(rows) == 3) | _IN_BASE_SPACE * gain_map.is_in_base_space
    fractions = (
        struct.pack(">iI", round(each * _DENOMINATOR), _DENOMINATOR) for each in (*gain_map.capacity, *rows.flat)
    )
    extra = jpeg_segment(_APP2, _ISO + bytes([0, 0, 0, 0, flags]) + b"".join(fractions)) * gain_map.has_iso_block
    picture = Image.fromarray(gain_map.levels if gain_map.levels.shape[-1] == 3 else gain_map.levels[..., 0])
    options = {"xmp": xmp_bytes(xmp), "extra": extra, "icc_profile": gain_map.profile}
    picture.save(file := io.BytesIO(), "JPEG", quality=95, subsampling=0, **options)
    return file.getvalue()


def announcement(second: bytes) -> Xmp:
    """Returns the properties by which the first JPEG's XMP points to the second."""
    items: list[dict[str, Value]] = [
        {"Item:Semantic": "Primary", "Item:Mime": "image/jpeg"},
        {"Item:Semantic": "GainMap", "Item:Mime": "image/jpeg", "Item:Length": str(len(second))},
    ]
    directory = Items("Seq", tuple({"Container:Item": item} for item in items))
    return {"hdrgm:Version": "1.0", "Container:Directory": directory}


def write_joined(file: BinaryIO, first: bytes, second: bytes) -> None:
    """Writes both JPEGs, with the Multi-Picture index that says where the second starts."""

    def index(first_size: int, second_start: int) -> bytes:
        tags = (0xB000, 7, 4, b"0100"), (0xB001, 4, 1, struct.pack(">I", 2)), (0xB002, 7, 32, struct.pack(">I", 50))
        table = b"MM\0*" + struct.pack(">IH", 8, 3) + b"".join(struct.pack(">HHI4s", *tag) for tag in tags) + bytes(4)
        entries = struct.pack(">III4xIII4x", 0x030000, first_size, 0, 0, len(second), second_start)
        return jpeg_segment(_APP2, b"MPF\0" + table + entries)

    at = 2
    while 0xE0 <= first[at + 1] <= 0xEF:  # the index follows the other metadata
        at += 2 + int.from_bytes(first[at + 2 : at + 4], "big")
    head = first[:at] + jpeg_segment(_APP2, _ISO + bytes(4)) * (_ISO in second)
    size = len(head) + len(index(0, 0)) + len(first) - at
    file.writelines([head, index(size, size - len(head) - 8), first[at:], second])  # counted from the index's "MM"
