"""Makes a photo's `Metadata` from the blocks that were found in its file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from PIL.ExifTags import Base

from ...sizing import Size
from . import iptc
from .exif import FoundExif, safe_exif
from .omissions import Omission, is_prose
from .record import Metadata
from .regions import with_upright_regions
from .xmp import parse_xmp, safe_xmp

PNG_IPTC = "Raw profile type iptc"  # where ExifTool and ImageMagick keep it
_TEXTS = {"title", "author", "artist", "description", "copyright", "creation time", "software", "disclaimer"}
_TEXTS |= {"warning", "source", "comment"}
# These PNG texts are read elsewhere, or say how an earlier image was generated or stored.
_NOT_CAPTIONS = re.compile(r"(?:workflow|prompt|parameters)$|Raw profile|(?:XML|exif|date|icc|png|jpeg|tiff):")
_RESOURCES = {0x0409: Omission.PREVIEWS, 0x040C: Omission.PREVIEWS, 0x07D0: Omission.PATHS}
_RESOURCES |= dict.fromkeys((0x040A, 0x040B), Omission.UNLISTED)  # Photoshop's own copyright flag and URL
# These bytes show the same thing in every format.
_SIGNS = {
    b"jumdc2pa": Omission.CREDENTIALS,
    b"MotionPhoto_Data": Omission.VIDEO,
    b"http://ns.adobe.com/xmp/extension/\0": Omission.UNLISTED,
}


@dataclass(frozen=True)
class Found:
    """What a format's reader found beside the pixels. None of it has been checked."""

    profile: bytes | None = None
    dpi: Any = None
    exif: FoundExif = field(default_factory=FoundExif)
    xmp: bytes | str | None = None
    iptc: bytes | None = None
    resources: Mapping[int, bytes] = field(default_factory=dict)
    """Photoshop's resources."""
    texts: Mapping[str, str] = field(default_factory=dict)
    omissions: frozenset[Omission] = frozenset()


def collected(found: Found, data: bytes, size: Size) -> Metadata:
    """`data` is the whole file, and `size` is that of the upright image."""
    omissions = {*found.omissions, *(kind for sign, kind in _SIGNS.items() if sign in data)}
    omissions |= {_RESOURCES[code] for code in found.resources.keys() & _RESOURCES.keys()}
    xmp = safe_xmp(parse_xmp(found.xmp), omissions)
    texts = {key: text for key, text in found.texts.items() if not _NOT_CAPTIONS.match(key) and text.strip()}
    readable = {key: text for key, text in texts.items() if "\ufffd" not in text}  # a JPEG's comment can be any bytes
    safe_texts = {key: text for key, text in readable.items() if key.lower() in _TEXTS and is_prose(text)}
    omissions.update([Omission.UNLISTED] * (safe_texts != texts))
    return Metadata(
        found.profile or None,
        _dpi(found),
        safe_exif(found.exif, omissions),
        with_upright_regions(xmp, found.exif.orientation, size, omissions),
        iptc.safe_iptc(found.iptc or found.resources.get(iptc.RESOURCE, b""), omissions),
        safe_texts,
        frozenset(omissions),
    )


def _dpi(found: Found) -> tuple[float, float] | None:
    tags = found.exif.tags
    try:
        scale = 1 if found.dpi else {2: 1, 3: 2.54}[tags.get(Base.ResolutionUnit, 2)]
        across, down = (scale * float(each) for each in found.dpi or (tags[Base.XResolution], tags[Base.YResolution]))
    except (KeyError, TypeError, ValueError):
        return None
    if not (1 < across < 65535 and 1 < down < 65535):
        return None
    return (down, across) if found.exif.orientation > 4 else (across, down)
