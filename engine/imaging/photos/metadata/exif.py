"""EXIF data. Each listed tag is written with the type that the standard gives it, which Pillow's writer does not do."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, TAGS, Base
from PIL.TiffTags import ASCII, BYTE, LONG, RATIONAL, SHORT, SIGNED_RATIONAL, UNDEFINED

from .omissions import Omission, is_prose

Tags = dict[int, "Field"]
_PACKING = {SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i"}


def _listed(names: Any, kind: int, words: str, count: int = 1) -> dict[int, tuple[int, int]]:
    """Returns the type and the number of values of each tag. Text has a count of 0, which means any."""
    return {names[word]: (kind, count) for word in words.split()}


_MAIN = {
    **_listed(Base, ASCII, "ImageDescription Make Model Software DateTime Artist Copyright HostComputer", 0),
    **_listed(Base, ASCII, "DocumentName PageName", 0),
    **_listed(Base, SHORT, "Rating RatingPercent"),
    **_listed(Base, BYTE, "XPTitle XPComment XPAuthor XPKeywords XPSubject", 0),
}
_CAMERA = {
    **_listed(Base, ASCII, "DateTimeOriginal DateTimeDigitized OffsetTime OffsetTimeOriginal OffsetTimeDigitized", 0),
    **_listed(Base, ASCII, "SubsecTime SubsecTimeOriginal SubsecTimeDigitized LensMake LensModel", 0),
    **_listed(Base, RATIONAL, "ExposureTime FNumber ApertureValue MaxApertureValue SubjectDistance FocalLength"),
    **_listed(Base, RATIONAL, "FocalPlaneXResolution FocalPlaneYResolution ExposureIndex DigitalZoomRatio"),
    **_listed(Base, RATIONAL, "LensSpecification", 4),
    **_listed(Base, SIGNED_RATIONAL, "ShutterSpeedValue BrightnessValue ExposureBiasValue"),
    **_listed(Base, SHORT, "ExposureProgram ISOSpeedRatings SensitivityType MeteringMode LightSource Flash"),
    **_listed(Base, SHORT, "FocalPlaneResolutionUnit SensingMethod ExposureMode WhiteBalance FocalLengthIn35mmFilm"),
    **_listed(Base, SHORT, "SceneCaptureType GainControl Contrast Saturation Sharpness SubjectDistanceRange"),
    **_listed(Base, LONG, "StandardOutputSensitivity RecommendedExposureIndex ISOSpeed"),
    **_listed(Base, UNDEFINED, "FileSource SceneType"),
    **_listed(Base, UNDEFINED, "UserComment", 0),
}
_PLACE = {
    **_listed(GPS, ASCII, "GPSLatitudeRef GPSLongitudeRef GPSImgDirectionRef GPSSpeedRef GPSTrackRef", 0),
    **_listed(GPS, ASCII, "GPSDestBearingRef GPSMapDatum GPSDateStamp", 0),
    **_listed(GPS, RATIONAL, "GPSLatitude GPSLongitude GPSTimeStamp", 3),
    **_listed(GPS, RATIONAL, "GPSAltitude GPSImgDirection GPSSpeed GPSTrack GPSDestBearing"),
    **_listed(GPS, RATIONAL, "GPSDOP GPSHPositioningError"),
    **_listed(GPS, BYTE, "GPSAltitudeRef"),
}
_NAMED: dict[int, Omission] = {
    Base.MakerNote: Omission.MAKER_NOTE,
    Base.DNGPrivateData: Omission.MAKER_NOTE,
    **dict.fromkeys((Base.BodySerialNumber, Base.LensSerialNumber, Base.CameraSerialNumber), Omission.SERIAL_NUMBERS),
    **dict.fromkeys((Base.CameraOwnerName, Base.ImageUniqueID, Base.RelatedSoundFile), Omission.UNLISTED),
}
_DATES = Base.DateTime, Base.DateTimeOriginal, Base.DateTimeDigitized
_DATE = re.compile(rb"\d{4}:(0[1-9]|1[0-2]):(0[1-9]|[12]\d|3[01]) \d\d:\d\d:\d\d\0")
WORKFLOW_TAGS = {"workflow": Base.DocumentName, "prompt": Base.PageName}
"""ComfyUI finds "workflow:..." in any text tag. Its own nodes use Make and Model, which a photo needs for itself."""


@dataclass(frozen=True)
class Field:
    kind: int
    values: bytes | tuple[int, ...]
    """A rational is two numbers."""

    @property
    def count(self) -> int:
        return len(self.values) // (2 if self.kind in (RATIONAL, SIGNED_RATIONAL) else 1)

    def packed(self, order: str) -> bytes:
        if isinstance(self.values, bytes):
            return self.values
        return struct.pack(f"{order}{len(self.values)}{_PACKING[self.kind]}", *self.values)


@dataclass(frozen=True)
class Exif:
    main: Tags = field(default_factory=dict)
    camera: Tags = field(default_factory=dict)
    place: Tags = field(default_factory=dict)
    order: str = "<"
    """The byte order. It stays as it was, because a Unicode UserComment is copied as bytes."""


@dataclass(frozen=True)
class FoundExif:
    """Every tag of a file, with Pillow's values."""

    tags: dict[int, Any] = field(default_factory=dict)
    """The main and the camera's tags together, because DNG and TIFF files keep some of the camera's in the first."""
    place: dict[int, Any] = field(default_factory=dict)
    interop_index: Any = None
    order: str = "<"
    omissions: frozenset[Omission] = frozenset()

    @property
    def orientation(self) -> int:
        return int(turn) if (turn := self.tags.get(Base.Orientation, 1)) in range(1, 9) else 1


def parse_exif(data: bytes | None) -> FoundExif:
    """Takes an EXIF block or a whole TIFF file."""
    if not data:
        return FoundExif()
    exif, omissions = Image.Exif(), set()

    def directory(key: int) -> dict[int, Any]:
        try:
            return dict(exif.get_ifd(key))
        except (TypeError, ValueError, SyntaxError, OverflowError, struct.error):
            omissions.add(Omission.MALFORMED)
            return {}

    try:
        exif.load(data)
        main = dict(exif)
    except (TypeError, ValueError, SyntaxError, OverflowError, struct.error):
        return FoundExif(omissions=frozenset([Omission.MALFORMED]))
    camera = directory(IFD.Exif)
    index = directory(IFD.Interop).get(1) if IFD.Interop in camera else None
    omissions |= {Omission.PREVIEWS} if directory(IFD.IFD1) else set()
    return FoundExif(camera | main, directory(IFD.GPSInfo), index, exif.endian or "<", frozenset(omissions))


def with_xmp_orientation(exif: FoundExif, xmp: bytes | str | None) -> FoundExif:
    """Some programs state the orientation only in the XMP."""
    found = re.search(rb"""tiff:Orientation(?:=["']|>)(\d)""", xmp.encode() if isinstance(xmp, str) else xmp or b"")
    return replace(exif, tags={Base.Orientation: int(found[1]), **exif.tags}) if found else exif


def safe_exif(found: FoundExif, omissions: set[Omission]) -> Exif:
    """Returns the listed tags, and adds what is left out to `omissions`."""

    def copied(tags: Mapping[int, Any], listed: Mapping[int, tuple[int, int]]) -> Tags:
        fields = {}
        for tag in tags.keys() & listed.keys():
            try:
                made = _field(tag, tags[tag], *listed[tag])
            except (TypeError, ValueError, OverflowError, struct.error):
                omissions.add(Omission.MALFORMED)
                continue
            if made and tag in _DATES and not _DATE.fullmatch(made.packed("<")):
                continue  # a camera whose clock was never set writes blanks or zeros
            if made and listed[tag][1] == 0 and not is_prose(as_text(made)):
                omissions.add(Omission.UNLISTED)
            elif made:
                fields[tag] = made
        return fields

    omissions |= found.omissions | {_NAMED.get(tag, Omission.UNLISTED) for tag in found.tags if _is_named(tag)}
    own = {tag: value for tag, value in found.tags.items() if not _is_workflow(value)}
    place = copied(found.place, _PLACE)  # a camera with no fix writes the directory, but no position
    if method := re.search("GPS|CELLID|WLAN|MANUAL", str(found.place.get(GPS.GPSProcessingMethod))):
        place[GPS.GPSProcessingMethod] = Field(UNDEFINED, b"ASCII\0\0\0" + method[0].encode())
    return Exif(copied(own, _MAIN), copied(own, _CAMERA), place if GPS.GPSLatitude in place else {}, found.order)


def _is_named(tag: int) -> bool:
    """The standard's remaining tags describe how the pixels were stored, so the user misses nothing."""
    return tag in _NAMED or tag not in TAGS


def _is_workflow(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(tuple(f"{key}:" for key in WORKFLOW_TAGS))


def _field(tag: int, value: Any, kind: int, count: int) -> Field | None:
    """Returns None for a blank value, which is how cameras say that they do not know."""
    if kind in _PACKING:
        numbers = list(value) if isinstance(value, tuple) else [value]
        if len(numbers) < count or isinstance(value, str | bytes):
            raise ValueError
        if kind in (SHORT, LONG):
            made = Field(kind, tuple(map(int, numbers[:count])))
        elif all(each == each for each in map(float, numbers)) or count == 4:  # a lens's aperture can be 0/0
            made = Field(kind, tuple(part for each in numbers[:count] for part in _ratio(each)))
        else:
            return None
        made.packed("<")
        return made
    # Pillow reads text as Latin-1, so this gives the file's own bytes, whatever their encoding.
    data = value.encode("latin-1") if isinstance(value, str) else bytes([value] if isinstance(value, int) else value)
    if kind == ASCII:
        # Whatever follows the end of a text is junk, except that a copyright can have the editor's as a second part.
        data = b"\0".join(data.split(b"\0")[: 2 if tag == Base.Copyright else 1]).rstrip(b"\0 ")
        return Field(kind, data + b"\0") if data else None
    if count:
        return Field(kind, data[:count]) if data else None
    return Field(kind, data) if data[8 if kind == UNDEFINED else 0 :].strip(b"\0 ") else None


def _ratio(number: Any) -> tuple[int, int]:
    exact = Fraction(number).limit_denominator(10**6) if isinstance(number, float) else number
    return int(exact.numerator), int(exact.denominator)


def as_text(made: Field) -> str:
    data = made.values if isinstance(made.values, bytes) else b""  # numbers hold no text
    if made.kind == BYTE or data.startswith(b"UNICODE\0"):
        # This is UTF-16. Only its ASCII matters to `is_prose`, and ASCII shows in either byte order.
        return " ".join(data.decode(f"utf-16-{order}", "replace").replace("\0", "") for order in ("le", "be"))
    return data.replace(b"\0", b"").decode("latin-1")


def text_field(text: str) -> Field:
    return Field(ASCII, text.encode() + b"\0")


def directory_bytes(tags: Tags, order: str, start: int) -> bytes:
    """Returns a directory and its values, for the place `start` in a TIFF structure."""
    table, body = struct.pack(f"{order}H", len(tags)), b""
    for tag, each in sorted(tags.items()):
        data = each.packed(order)
        if len(data) > 4:
            place = struct.pack(f"{order}I", start + 6 + 12 * len(tags) + len(body))
            data, body = place, body + data + bytes(len(data) % 2)
        table += struct.pack(f"{order}HHI4s", tag, each.kind, each.count, data)
    return table + bytes(4) + body


def inner_directories(exif: Exif) -> dict[int, Tags]:
    """Returns the directories that the main one points to, by the pointer's tag."""
    versioned = {
        IFD.Exif: exif.camera and {Base.ExifVersion: Field(UNDEFINED, b"0232"), **exif.camera},
        IFD.GPSInfo: exif.place and {GPS.GPSVersionID: Field(BYTE, b"\2\3\0\0"), **exif.place},
    }
    return {pointer: tags for pointer, tags in versioned.items() if tags}


def exif_bytes(exif: Exif) -> bytes:
    """Returns the block that a JPEG, PNG or WebP file holds."""
    inner, order = inner_directories(exif), exif.order
    main = exif.main | dict.fromkeys(inner, Field(LONG, (0,)))
    start, rest = 8 + len(directory_bytes(main, order, 0)), b""
    for pointer, tags in inner.items():
        main[pointer] = Field(LONG, (start + len(rest),))
        rest += directory_bytes(tags, order, start + len(rest))
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8)
    return b"Exif\0\0" + header + directory_bytes(main, order, 8) + rest
