"""Reads an image that is given as a path or as a Pillow image."""

import io
import os
from pathlib import Path

from PIL import Image, PngImagePlugin

from ...engine.common.errors import Step1XError
from ...engine.imaging.files import Photo, read_photo
from ...engine.imaging.sizing import check_size

Picture = str | os.PathLike[str] | Image.Image | Photo
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B")


def path_of(picture: Picture | None) -> Path | None:
    return Path(picture).expanduser() if isinstance(picture, str | os.PathLike) else None


def read(picture: Picture, role: str) -> Photo:
    """A Pillow image goes through a file in memory, so that it gives the same result as the file that it came from."""
    if isinstance(picture, Photo):
        return picture
    if path := path_of(picture):
        return read_photo(path)
    if not isinstance(picture, Image.Image):
        raise Step1XError(f"The {role} is a {type(picture).__name__}. Give a path or a Pillow image.")
    check_size(picture.size)
    try:
        picture.load()
        options = {key: picture.info[key] for key in ("icc_profile", "exif", "dpi") if picture.info.get(key)}
        texts = PngImagePlugin.PngInfo()
        if xmp := picture.info.get("xmp"):
            texts.add_itxt("XML:com.adobe.xmp", xmp)
        kind = "PNG" if picture.mode in _PNG_MODES else "TIFF"
        picture.save(file := io.BytesIO(), kind, compress_level=0, pnginfo=texts, **options)
    except (OSError, ValueError, AttributeError) as error:
        raise Step1XError(f"The {role} cannot be read ({error}). Open it again, or convert it to RGB.") from None
    return read_photo(Path(f"the {role}"), file.getvalue())
