"""Carries EXIF, XMP and IPTC data from one file format to another."""

import re
import struct
from collections.abc import Mapping
from typing import Any

from PIL import ExifTags, Image, PngImagePlugin
from PIL.ExifTags import IFD, Base

from .icc import profile_named

XMP_TAG, IPTC_TAG = 700, 33723
_IPTC_RESOURCE = 0x0404
_PNG_IPTC = "Raw profile type iptc"  # where ExifTool and ImageMagick keep it
# These PNG texts are read elsewhere, or say how an earlier image was generated or stored.
_NOT_CAPTIONS = re.compile(r"(?:workflow|prompt|parameters)$|Raw profile|(?:XML|exif|date|icc|png|jpeg|tiff):")
_PHOTOSHOP_TAG, _LAYERS_TAG = 34377, 37724
_PHOTOSHOP_ONLY = {0x040A: "Photoshop copyright flag", 0x040B: "Photoshop copyright URL", 0x07D0: "Photoshop paths"}
_MOST_IN_JPEG = 65_500  # bytes in one segment
# A TIFF keeps these beside the tags that describe how its pixels are stored.
_DESCRIPTIVE = {
    *(Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist, Base.Copyright),
    *(Base.Rating, Base.RatingPercent, Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
    *(Base.DocumentName, Base.PageName, Base.HostComputer, IFD.Exif, IFD.GPSInfo),
}
# ComfyUI finds "workflow:..." in any text tag. Its own nodes use Make and Model, which a photo needs for itself.
_WORKFLOW_TAGS = {"workflow": Base.DocumentName, "prompt": Base.PageName}
_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|>))\d')


def read_metadata(picture: Image.Image) -> tuple[dict[str, Any], list[str]]:
    """Returns the metadata for the upright image, and notes on what is left out."""
    info, notes, tags = picture.info, [], getattr(picture, "tag_v2", {})
    dpi = info.get("dpi", (0, 0))
    xmp = info.get("xmp") or b""
    found = {
        "dpi": (float(dpi[0]), float(dpi[1])) if 1 < min(dpi) <= max(dpi) < 65536 else None,
        "icc_profile": info.get("icc_profile"),
        "xmp": _ORIENTATION.sub(rb"\g<1>1", xmp.encode() if isinstance(xmp, str) else bytes(xmp)),
        "text": _texts(picture),
    }
    if lost := _not_carried(picture, tags):
        notes.append(f"The result will not have its {', '.join(lost)}. Keep the original if you need them.")
    try:
        found["iptc"] = _iptc(picture, tags)
    except ValueError:
        notes.append("Its IPTC data is malformed and is left out.")
    try:
        exif = _portable(picture.getexif(), only_descriptive=bool(tags))
        found["exif"] = exif.tobytes() if exif else None
        if not found["icc_profile"] and _says_adobe_rgb(exif):
            found["icc_profile"] = profile_named("Adobe RGB (1998)")
    except (TypeError, ValueError, AttributeError, SyntaxError, struct.error):
        notes.append("Its EXIF data is malformed and is left out.")
    return {key: value for key, value in found.items() if value}, notes


def exif_of(metadata: Mapping[str, Any], workflow: Mapping[str, str], only_descriptive: bool = False) -> Image.Exif:
    stored = Image.Exif()
    stored.load(metadata.get("exif", b""))
    exif = _portable(stored, only_descriptive)
    exif.update({tag: f"{key}:{workflow[key]}" for key, tag in _WORKFLOW_TAGS.items() if key in workflow})
    return exif


def save_options(
    kind: str, metadata: Mapping[str, Any], workflow: Mapping[str, str]
) -> tuple[dict[str, Any], list[str]]:
    """Returns Pillow's options for a PNG, JPEG or WEBP file, and the names of what that format cannot hold."""
    options = {key: metadata[key] for key in ("icc_profile", "dpi", "exif", "xmp") if key in metadata}
    if kind == "PNG":
        return options | {"pnginfo": _png_texts(metadata, workflow)}, []
    texts = dict(metadata.get("text", {}))
    if kind == "JPEG" and 0 < len(texts.get("Comment", "").encode()) <= _MOST_IN_JPEG:
        options["comment"] = texts.pop("Comment").encode()
    dropped = names_of_texts(texts)
    if workflow:
        exif = exif_of(metadata, workflow).tobytes()
        if kind == "JPEG" and len(exif) > _MOST_IN_JPEG:
            dropped.append("workflow")
        else:
            options["exif"] = exif
    if kind == "WEBP":
        return options, dropped + ["IPTC data"] * ("iptc" in metadata)
    too_large = [key for key in ("exif", "xmp", "iptc") if len(metadata.get(key, b"")) > _MOST_IN_JPEG]
    if "iptc" in metadata and "iptc" not in too_large:
        segment = b"Photoshop 3.0\0" + _as_resource(metadata["iptc"])
        options["extra"] = b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment
    dropped += [f"{key.upper()} data (over 64 KB)" for key in too_large]
    return {key: value for key, value in options.items() if key not in too_large}, dropped


def names_of_texts(texts: Mapping[str, str]) -> list[str]:
    return [f"text fields ({', '.join(texts):.100})"] if texts else []


def _texts(picture: Image.Image) -> dict[str, str]:
    if picture.format in ("JPEG", "MPO") and (comment := picture.info.get("comment")):
        return {"Comment": comment.rstrip(b"\0").decode(errors="replace")}
    return {key: str(text) for key, text in getattr(picture, "text", {}).items() if not _NOT_CAPTIONS.match(key)}


def _not_carried(picture: Image.Image, tags: Any) -> list[str]:
    segments = [data for _, data in getattr(picture, "applist", ())]
    resources = b"".join([*segments, tags._tagdata.get(_PHOTOSHOP_TAG, b"") if tags else b""])
    found = {name: b"8BIM" + struct.pack(">H", code) in resources for code, name in _PHOTOSHOP_ONLY.items()} | {
        "extended XMP data": any(data.startswith(b"http://ns.adobe.com/xmp/extension/") for data in segments),
        "Photoshop layers": _LAYERS_TAG in tags,
        "saved selections": 0 in tags.get(Base.ExtraSamples, ()),
    }
    return [name for name, is_there in found.items() if is_there]


def _portable(exif: Image.Exif, only_descriptive: bool) -> Image.Exif:
    """Copies the tags, without the orientation, the thumbnail of the unedited photo, or an earlier workflow."""

    def copied(tags: Mapping[int, Any]) -> dict[int, Any]:
        # Pillow reads text as Latin-1 but writes it as ASCII, which would turn a © or a Chinese name into "?".
        return {
            tag: value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value
            for tag, value in tags.items()
        }

    result = Image.Exif()
    result.endian = exif.endian  # Unicode comments and makers' notes are copied as bytes, in this order
    for tag, value in copied(exif).items():
        is_workflow = isinstance(value, str) and value.partition(":")[0] in _WORKFLOW_TAGS
        if tag in (IFD.Exif, IFD.GPSInfo):
            inner = copied(exif.get_ifd(tag))
            if IFD.Interop in inner:
                inner[IFD.Interop] = exif.get_ifd(IFD.Interop)
            result.update({tag: inner} if inner else {})
        elif not is_workflow and tag != Base.Orientation and (tag in _DESCRIPTIVE or not only_descriptive):
            result[tag] = value
    return result


def _says_adobe_rgb(exif: Image.Exif) -> bool:
    """A camera that is set to Adobe RGB says so in this tag, and includes no profile."""
    return bool(exif.get(IFD.Exif, {}).get(IFD.Interop, {}).get(ExifTags.Interop.InteropIndex) == "R03")


def _iptc(picture: Image.Image, tags: Any) -> bytes | None:
    if IPTC_TAG in tags:
        # Photoshop declares the bytes to be 32-bit numbers, of which Pillow's public value has only the first.
        return bytes(tags._tagdata[IPTC_TAG])
    if _PNG_IPTC in picture.info:
        data = bytes.fromhex("".join(picture.info[_PNG_IPTC].split()[2:]))
        return data[12 : 12 + int.from_bytes(data[8:12], "big")] if data.startswith(b"8BIM") else data
    return picture.info.get("photoshop", {}).get(_IPTC_RESOURCE)


def _as_resource(iptc: bytes) -> bytes:
    return b"8BIM" + struct.pack(">HHI", _IPTC_RESOURCE, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)


def _png_texts(metadata: Mapping[str, Any], workflow: Mapping[str, str]) -> PngImagePlugin.PngInfo:
    texts = PngImagePlugin.PngInfo()
    for key, text in {**metadata.get("text", {}), **workflow}.items():
        texts.add_text(key, text)
    if "xmp" in metadata:
        texts.add_itxt("XML:com.adobe.xmp", metadata["xmp"])
    if "iptc" in metadata:
        resource = _as_resource(metadata["iptc"])
        texts.add_text(_PNG_IPTC, f"\nIPTC\n{len(resource):8}\n{resource.hex()}\n", zip=True)
    return texts
