"""Puts metadata into the form that each file format takes it in."""

import struct
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PIL import PngImagePlugin
from PIL.ExifTags import GPS, Base
from PIL.TiffTags import LONG, RATIONAL, SHORT, UNDEFINED

from ....common.notices import Notice, warn
from ...sizing import Size
from ..colour import conversion_for
from .collecting import PNG_IPTC
from .exif import WORKFLOW_TAGS, Exif, Field, exif_bytes, text_field
from .iptc import as_resource, iptc_bytes
from .record import Metadata
from .xmp import xmp_bytes

_MOST_IN_JPEG = 65_000  # bytes in one segment
_YCBCR = b"\1\2\3\0"


def exif_for(metadata: Metadata, workflow: Mapping[str, str]) -> Exif:
    """Adds the workflow, and the tags that the standard requires in every format."""
    exif = metadata.exif
    texts = {tag: text_field(f"{key}:{workflow[key]}") for key, tag in WORKFLOW_TAGS.items() if key in workflow}
    colour_space = Field(SHORT, (0xFFFF if conversion_for(metadata.profile) else 1,))
    required = {Base.FlashPixVersion: Field(UNDEFINED, b"0100"), Base.ColorSpace: colour_space}
    return replace(exif, main=exif.main | texts, camera=exif.camera | required)


def with_place_for_tiff(metadata: Metadata) -> Metadata:
    """A TIFF's GPS directory must say how the position was found. If the source did not, the position goes in XMP."""
    place = metadata.exif.place
    if not place or GPS.GPSProcessingMethod in place:
        return metadata
    xmp = dict(metadata.xmp)
    for name, usual in (("GPSLatitude", "N"), ("GPSLongitude", "E")):
        if angle := place.get(GPS[name]):
            parts = zip(angle.values[::2], angle.values[1::2], (60, 1, 1 / 60), strict=True)
            degrees, minutes = divmod(sum(above / below * scale for above, below, scale in parts), 60)
            side = place[GPS[f"{name}Ref"]].packed("<")[:1].decode("latin-1") if GPS[f"{name}Ref"] in place else usual
            xmp[f"exif:{name}"] = f"{degrees:.0f},{minutes:.8f}{side if side in 'NSEW' else usual}"
    if height := place.get(GPS.GPSAltitude):
        is_below = GPS.GPSAltitudeRef in place and place[GPS.GPSAltitudeRef].values == b"\1"
        xmp |= {"exif:GPSAltitude": "{}/{}".format(*height.values), "exif:GPSAltitudeRef": str(int(is_below))}
    return replace(metadata, exif=replace(metadata.exif, place={}), xmp=xmp)


def save_options(kind: str, metadata: Metadata, size: Size, workflow: Mapping[str, str]) -> dict[str, Any]:
    """Returns Pillow's options for a PNG, JPEG or WEBP file, and warns about what that format cannot hold."""
    options: dict[str, Any] = {"icc_profile": metadata.profile, "dpi": metadata.dpi}
    xmp, iptc, texts = xmp_bytes(metadata.xmp), iptc_bytes(metadata.iptc), dict(metadata.texts)
    if kind == "PNG":
        options |= {"exif": exif_block(metadata, size, {}), "pnginfo": _png_texts(texts | dict(workflow), xmp, iptc)}
    elif kind == "WEBP":
        options |= {"exif": exif_block(metadata, size, workflow), "xmp": xmp}
        warn_of_lost_texts(kind, texts)
        if iptc:
            warn(Notice("photos.iptc_left_out", format=kind))
    else:
        options |= _jpeg_options(metadata, size, workflow)
    return {key: value for key, value in options.items() if value}


def warn_of_lost_texts(kind: str, texts: Mapping[str, str]) -> None:
    if texts:
        warn(Notice("photos.texts_left_out", names=", ".join(texts), format=kind))


def jpeg_segment(marker: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def _jpeg_options(metadata: Metadata, size: Size, workflow: Mapping[str, str]) -> dict[str, Any]:
    """A JPEG holds 64 KB of each kind."""
    texts, xmp = dict(metadata.texts), dict(metadata.xmp)
    comment = texts.pop("Comment") if 0 < len(texts.get("Comment", "").encode()) <= _MOST_IN_JPEG else ""
    warn_of_lost_texts("JPEG", texts)
    if len(exif := exif_block(metadata, size, workflow)) > _MOST_IN_JPEG and workflow:
        warn(Notice("photos.workflow_too_large"))
        exif = exif_block(metadata, size, {})
    if len(exif) > _MOST_IN_JPEG:
        warn(Notice("photos.block_too_large", block="EXIF"))
        exif = b""
    while len(xmp_bytes(xmp)) > _MOST_IN_JPEG:
        del xmp[(largest := max(xmp, key=lambda name: len(xmp_bytes({name: xmp[name]}))))]
        warn(Notice("photos.xmp_too_large", field=largest))
    if len(iptc := iptc_bytes(metadata.iptc)) > _MOST_IN_JPEG:
        warn(Notice("photos.block_too_large", block="IPTC"))
        iptc = b""
    extra = iptc and jpeg_segment(0xED, b"Photoshop 3.0\0" + as_resource(iptc))
    return {"exif": exif, "xmp": xmp_bytes(xmp), "comment": comment.encode(), "extra": extra}


def exif_block(metadata: Metadata, size: Size, workflow: Mapping[str, str]) -> bytes:
    if not (metadata.exif.main or metadata.exif.camera or metadata.exif.place or workflow):
        return b""
    exif, dpi = exif_for(metadata, workflow), metadata.dpi or (72, 72)
    main = {
        Base.XResolution: Field(RATIONAL, (round(100 * dpi[0]), 100)),
        Base.YResolution: Field(RATIONAL, (round(100 * dpi[1]), 100)),
        Base.ResolutionUnit: Field(SHORT, (2,)),  # inches
        Base.YCbCrPositioning: Field(SHORT, (1,)),
    }
    camera = {
        Base.ComponentsConfiguration: Field(UNDEFINED, _YCBCR),
        Base.ExifImageWidth: Field(LONG, size[:1]),
        Base.ExifImageHeight: Field(LONG, size[1:]),
    }
    return exif_bytes(replace(exif, main=exif.main | main, camera=exif.camera | camera))


def _png_texts(fields: Mapping[str, str], xmp: bytes, iptc: bytes) -> PngImagePlugin.PngInfo:
    texts = PngImagePlugin.PngInfo()
    for key, text in fields.items():
        texts.add_text(key, text)
    if xmp:
        texts.add_itxt("XML:com.adobe.xmp", xmp)
    if iptc:
        resource = as_resource(iptc)
        texts.add_text(PNG_IPTC, f"\nIPTC profile\n{len(resource):8}\n{resource.hex()}\n", zip=True)
    return texts
