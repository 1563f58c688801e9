"""The kinds of metadata that a result goes without, and the test that keeps encoded data out of text fields."""

import re
from enum import Enum

from ....common.notices import Notice

# No word or link is this long, but a picture in base64 or hex is, even if it is broken into lines.
_ENCODED = re.compile(r"[A-Za-z0-9+/=_-]{200}|(?:^[A-Za-z0-9+/=_-]{32,}\s+){4}", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]")  # without Escape, which Japanese encodings use
_SERIAL = re.compile(r"(?:serial ?(?:number|no|#)|\bS/N)\W{1,4}[A-Z]{0,8}\d{3}", re.IGNORECASE)
_COORDINATES = re.compile(
    r"\b(?:lat|latitude|lon|lng|longitude|gps)\W{0,4}\d+[.,°]|\d\.\d{4,}\W{0,2}[NS]?[ ,;/]+[-+EW]?\d+\.\d{4}",
    re.IGNORECASE,
)


class Omission(Enum):
    """Each value is what the user reads: a name for a list, or for `CREDENTIALS` a sentence of its own."""

    PREVIEWS = Notice("omissions.previews")
    VIDEO = Notice("omissions.video")
    DEPTH = Notice("omissions.depth")
    OTHER_IMAGES = Notice("omissions.other_images")
    MAKER_NOTE = Notice("omissions.maker_note")
    SERIAL_NUMBERS = Notice("omissions.serial_numbers")
    LAYERS = Notice("omissions.layers")
    PATHS = Notice("omissions.paths")
    SELECTIONS = Notice("omissions.selections")
    REGIONS = Notice("omissions.regions")
    MALFORMED = Notice("omissions.malformed")
    UNLISTED = Notice("omissions.unlisted")
    CREDENTIALS = Notice("omissions.credentials")


def is_prose(text: str) -> bool:
    """Whether a text field holds text, and not binary or encoded data, or a camera's serial number."""
    return not (_CONTROL.search(text) or _ENCODED.search(text) or _SERIAL.search(text))


def has_coordinates(text: str) -> bool:
    """Some cameras and apps also write the GPS position into a comment."""
    return bool(_COORDINATES.search(text))
