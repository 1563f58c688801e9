"""The kinds of metadata that a result goes without, and the test that keeps encoded data out of text fields."""

import re
from enum import Enum

# No word or link is this long, but a picture in base64 or hex is, even if it is broken into lines.
_ENCODED = re.compile(r"[A-Za-z0-9+/=_-]{200}|(?:^[A-Za-z0-9+/=_-]{32,}\s+){4}", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]")  # without Escape, which Japanese encodings use
_SERIAL = re.compile(r"(?:serial ?(?:number|no|#)|\bS/N)\W{1,4}[A-Z]{0,8}\d{3}", re.IGNORECASE)
_COORDINATES = re.compile(
    r"\b(?:lat|latitude|lon|lng|longitude|gps)\W{0,4}\d+[.,°]|\d\.\d{4,}\W{0,2}[NS]?[ ,;/]+[-+EW]?\d+\.\d{4}",
    re.IGNORECASE,
)


class Omission(Enum):
    """Each value is the name that the user reads."""

    PREVIEWS = "previews of the original"
    VIDEO = "the motion photo's video"
    DEPTH = "the depth map"
    OTHER_IMAGES = "the file's other images"
    MAKER_NOTE = "the maker note"
    SERIAL_NUMBERS = "serial numbers"
    LAYERS = "Photoshop layers"
    PATHS = "Photoshop paths"
    SELECTIONS = "saved selections"
    REGIONS = "named regions"
    MALFORMED = "malformed metadata"
    UNLISTED = "other metadata that is not known to be safe"
    CREDENTIALS = "Content Credentials"


def is_prose(text: str) -> bool:
    """Whether a text field holds text, and not binary or encoded data, or a camera's serial number."""
    return not (_CONTROL.search(text) or _ENCODED.search(text) or _SERIAL.search(text))


def has_coordinates(text: str) -> bool:
    """Some cameras and apps also write the GPS position into a comment."""
    return bool(_COORDINATES.search(text))
