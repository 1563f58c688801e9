"""Reads the formats that need only what ComfyUI installs: JPEG, PNG, WebP, AVIF, GIF and BMP."""

import io
import struct
from dataclasses import replace

from PIL import Image, PngImagePlugin

from ....common.errors import Step1XError, imported
from ....common.notices import Notice
from ...arrays import Array, size_of
from ...room import check_room
from ...sizing import is_same_shape
from .. import declared
from ..hdr import ultra_hdr
from ..metadata import iptc
from ..metadata.collecting import PNG_IPTC, Found
from ..metadata.exif import parse_exif, with_xmp_orientation
from ..metadata.omissions import Omission
from ..turning import upright
from . import png
from .decoded import UNREADABLE_GAIN_MAP, Decoded, from_picture, from_values

SEVERAL_PICTURES = Notice("photos.several_pictures")
_JPEG_END = b"\xff\xd9"
# Pillow refuses a PNG whose profile or XMP unpacks to over 1 MB, as some scanners' profiles and Photoshop's XMP do.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, 2**25)


def read_common(data: bytes, kind: str) -> Decoded:
    picture = opened(data, kind)
    if getattr(picture, "is_animated", False) and kind != "JPEG":  # a JPEG's other frames are previews or maps
        raise Step1XError(SEVERAL_PICTURES)
    picture = _loaded(picture, data)  # first, because a PNG's metadata can follow its pixels
    found = found_in(picture, data)
    deep = _deep_values(picture, data)
    decoded = from_picture(picture, found) if deep is None else from_values(deep, found)
    if kind == "JPEG":
        decoded = _with_gain_map(decoded, picture, data)
    elif kind == "AVIF" and b"tmap" in data[: int.from_bytes(data[:4], "big")]:
        decoded.notes.append(UNREADABLE_GAIN_MAP)
    turn, gain_map = found.exif.orientation, decoded.gain_map
    gain_map = gain_map and replace(gain_map, levels=upright(gain_map.levels, turn))
    return replace(decoded, pixels=upright(decoded.pixels, turn), gain_map=gain_map)


def opened(data: bytes, kind: str) -> Image.Image:
    """Reads the header only."""
    Image.preinit()
    if kind not in Image.OPEN:
        Image.init()  # which imports every format
    if kind not in Image.OPEN:
        raise Step1XError(Notice("photos.old_pillow", format=kind))
    picture = Image.open(io.BytesIO(data), formats=[kind])
    check_room(picture.size, _is_deep(picture, data))
    return picture


def _is_deep(picture: Image.Image, data: bytes) -> bool:
    if picture.format == "AVIF":
        return bool(_avif_property(data, b"av1C")[2] & 0x40)
    return picture.format == "PNG" and (picture.mode.startswith("I") or png.has_deep_colour(data))


def found_in(picture: Image.Image, data: bytes) -> Found:
    info, omissions = picture.info, set()
    texts = {str(key): str(text) for key, text in info.items() if picture.format == "PNG" and isinstance(text, str)}
    if isinstance(comment := info.get("comment"), bytes):
        texts["Comment"] = comment.rstrip(b"\0").decode(errors="replace")
    blocks = {}
    for name in texts.keys() & {PNG_IPTC, "Raw profile type exif", "Raw profile type xmp"}:
        try:  # a name and a length come first, on a line each
            blocks[name] = bytes.fromhex("".join(texts[name].strip().split("\n")[2:]))
        except ValueError:
            omissions.add(Omission.MALFORMED)
    exif, block = parse_exif(info.get("exif") or blocks.get("Raw profile type exif")), blocks.get(PNG_IPTC, b"")
    profile, xmp = info.get("icc_profile"), info.get("xmp") or blocks.get("Raw profile type xmp")
    if picture.format == "PNG":
        profile = declared.png_profile(info, png.colour_codes(data))
    elif picture.format == "AVIF" and not profile:
        profile = declared.profile_for_codes(*struct.unpack(">HH", _avif_property(data, b"colrnclx") or bytes(4)))
    return Found(
        profile or (None if "srgb" in info else declared.exif_profile(exif)),
        info.get("dpi"),
        exif if picture.format == "AVIF" else with_xmp_orientation(exif, xmp),
        xmp,
        None if block.startswith(b"8BIM") else block,
        info.get("photoshop") or iptc.resources_in(block),
        texts,
        frozenset(omissions),
    )


def _avif_property(data: bytes, name: bytes) -> bytes:
    """Pillow does not tell an AVIF's depth or colour codes. The main image's properties come before any other's."""
    start = data.find(b"ipco")
    at = data.find(name, start, start + int.from_bytes(data[start - 4 : start], "big"))
    return data[at + len(name) : at + len(name) + 4] if at > 0 else b""


def _deep_values(picture: Image.Image, data: bytes) -> Array | None:
    if picture.format == "PNG" and png.has_deep_colour(data):
        return png.read_deep_png(data)
    if picture.format == "AVIF" and _is_deep(picture, data):
        bits = 12 if _avif_property(data, b"av1C")[2] & 0x20 else 10
        values = imported("imagecodecs", Notice("photos.reading_deep_avif", bits=bits)).avif_decode(data)
        return values << (16 - bits) | values >> (2 * bits - 16)
    return None


def _with_gain_map(decoded: Decoded, picture: Image.Image, data: bytes) -> Decoded:
    if not ultra_hdr.says_hdr(data):
        more = {Omission.OTHER_IMAGES} if picture.format == "MPO" else set()
        return replace(decoded, found=replace(decoded.found, omissions=decoded.found.omissions | more))
    try:
        gain_map = ultra_hdr.read_gain_map(data, decoded.found.exif)
    except ValueError:
        gain_map = None
    if gain_map is None or not is_same_shape(picture.size, size_of(gain_map.levels)):
        return replace(decoded, notes=[*decoded.notes, UNREADABLE_GAIN_MAP])
    return replace(decoded, gain_map=gain_map)


def _loaded(picture: Image.Image, data: bytes) -> Image.Image:
    picture.decodermaxblock = len(data)  # type: ignore[attr-defined]  # in one call, which other threads can run beside
    try:
        picture.load()
    except OSError:
        if picture.format != "JPEG":
            raise
        # If only the end marker is missing, the decoder needs no more data, so added bytes change nothing.
        picture, padded = (Image.open(io.BytesIO(data + extra + _JPEG_END)) for extra in (b"", b"\x5a" * 256))
        if picture.tobytes() != padded.tobytes():
            raise
    return picture
