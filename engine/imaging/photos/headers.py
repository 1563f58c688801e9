"""Quick answers about an image file, from its header alone."""

import warnings
from pathlib import Path

from PIL import Image

from ...common.errors import Step1XError
from ..sizing import Size
from . import colour
from .formats.common import found_in, opened
from .formats.kinds import kind_of
from .metadata.exif import parse_exif
from .reading import contents_of


def is_plain(path: Path) -> bool:
    """Whether the file is upright sRGB in a browser's format, so that any program shows it as `read_photo` does."""
    try:
        if (kind := kind_of(data := contents_of(path), path)) not in ("JPEG", "PNG", "WEBP"):
            return False
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = found_in(picture := opened(data, kind), data)
        is_srgb = colour.conversion_for(found.profile) is None
    except (Step1XError, OSError, ValueError, Image.DecompressionBombError):
        return False
    return is_srgb and found.exif.orientation == 1 and picture.mode in ("RGB", "RGBA")


def lying_size(path: Path) -> Size | None:
    """Returns the size of the pixels as they lie in the file, if its EXIF data says to turn them. This is quick."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=["JPEG", "PNG", "WEBP"]) as picture:
                return picture.size if parse_exif(picture.info.get("exif")).orientation != 1 else None
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
