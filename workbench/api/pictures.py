"""Reads an image that is given as a path or as a Pillow image."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

from PIL import ExifTags, Image, PngImagePlugin

from ...engine.common.errors import Step1XError
from ...engine.common.notices import warn
from ...engine.imaging.masks.mask_files import merged_masks, read_mask
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import read_photo
from ...engine.imaging.sizing import check_size

Picture = str | os.PathLike[str] | Image.Image | Photo
Masks = Picture | list[Picture] | tuple[Picture, ...] | None
_XMP_ORIENTATION = re.compile(rb'tiff:Orientation="\d"|<tiff:Orientation>\d</tiff:Orientation>')
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B")


def path_of(picture: Picture | None) -> Path | None:
    return Path(picture).expanduser() if isinstance(picture, str | os.PathLike) else None


def file_of(picture: Picture | None) -> Path | None:
    """Returns the path, or the file that a Pillow image was opened from."""
    return path_of(getattr(picture, "filename", None) or picture)


def read(picture: Picture, role: str) -> Photo:
    """A Pillow image goes through a file in memory, so that its mode and profile are read as a file's are.

    Its pixels are not turned, because the caller may have done that, and draws a mask on the pixels as they are.
    """
    if isinstance(picture, Photo):
        return picture
    if path := path_of(picture):
        return read_photo(path)
    if not isinstance(picture, Image.Image):
        raise Step1XError(f"The {role} is a {type(picture).__name__}. Give a path or a Pillow image.")
    check_size(picture.size)
    try:
        picture.load()
        options = {key: picture.info[key] for key in ("icc_profile", "dpi") if picture.info.get(key)}
        (exif := Image.Exif()).load(picture.info.get("exif", b""))
        is_turned = exif.pop(ExifTags.Base.Orientation, 1) != 1
        options |= {"exif": exif.tobytes()} if exif else {}
        texts = PngImagePlugin.PngInfo()
        if xmp := picture.info.get("xmp"):
            texts.add_itxt("XML:com.adobe.xmp", _XMP_ORIENTATION.sub(b"", xmp))
        kind = "PNG" if picture.mode in _PNG_MODES else "TIFF"
        picture.save(file := io.BytesIO(), kind, compress_level=0, pnginfo=texts, **options)
    except (OSError, ValueError, AttributeError, SyntaxError) as error:
        raise Step1XError(f"The {role} cannot be read ({error}). Open it again, or convert it to RGB.") from None
    if is_turned:
        warn(f"The {role}'s EXIF orientation is ignored. Give its path, or use ImageOps.exif_transpose, to turn it.")
    return read_photo(Path(f"the {role}"), file.getvalue())


def listed(mask: Masks) -> Sequence[Picture]:
    masks = [] if mask is None else mask if isinstance(mask, list | tuple) else [mask]
    if mask is not None and not masks:
        raise Step1XError("The list of masks is empty. Give a mask, or None to edit the whole image.")
    return masks


def mask_for(photo: Photo, masks: Sequence[Picture]) -> Image.Image | None:
    """Merges the masks into one that is white where to edit."""
    each_read = [read_mask(path_of(each) or Path("image"), photo.rgb, read(each, "mask")) for each in masks]
    return merged_masks(each_read) if masks else None
