"""Reads an image file as an upright photo."""

import io
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from ...common.errors import Step1XError
from ..arrays import Array
from ..sizing import MAX_PIXELS, check_size
from . import colour, depths
from .heic import is_heic, read_heic
from .metadata import read_metadata
from .photo import Photo

READ_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif", ".heic", ".heif"}
_READERS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
_JPEG_END = b"\xff\xd9"


def read_photo(path: Path, data: bytes | None = None) -> Photo:
    """Reads the file at `path`. If `data` is given, it is decoded instead, and `path` is only used in messages."""
    Image.init()
    try:
        with path.open("rb") if data is None else io.BytesIO(data) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns about odd EXIF tags, and about size, which is checked below
            return _without_damaged_profile(_read(file))
    except Step1XError as error:
        reason = str(error)
    except Image.DecompressionBombError:
        reason = f"It has over {MAX_PIXELS // 10**6} megapixels, which is the limit. Scale it down or crop it."
    except Image.UnidentifiedImageError:
        known = ", ".join(name for name in _READERS if name in Image.OPEN)
        reason = f"It is not an image in a supported format ({known}, HEIC). Convert it to PNG."
    except (OSError, ValueError, SyntaxError) as error:
        system = getattr(error, "strerror", None)
        reason = f"{system}. Check the path." if system else f"It is damaged ({error}). Save or copy it again."
    raise Step1XError(f"Cannot read {path}. {reason}")


def upright(pixels: Array, orientation: int) -> Array:
    """Applies an EXIF orientation. ImageOps.exif_transpose does this too, but raises on any malformed tag."""
    if orientation not in range(2, 9):
        return pixels
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return np.ascontiguousarray(
        pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    )


def _without_damaged_profile(photo: Photo) -> Photo:
    try:
        colour.conversion_for(photo.metadata.get("icc_profile"))
    except Step1XError:
        note = "Its colour profile is damaged, so it is read as sRGB, and the result will have no profile."
        metadata = {key: value for key, value in photo.metadata.items() if key != "icc_profile"}
        return replace(photo, metadata=metadata, notes=(*photo.notes, note))
    return photo


def _read(file: BinaryIO) -> Photo:
    if is_heic(file.read(64)):
        file.seek(0)
        return read_heic(file)
    try:
        picture: Image.Image = Image.open(file, formats=[name for name in _READERS if name in Image.OPEN])
    except Image.UnidentifiedImageError:
        depths.name_unreadable_tiff(file)
        raise
    check_size(picture.size)
    if _has_more_pictures(picture):
        raise Step1XError("It is an animation or has several pages. Save the frame or page to edit as its own file.")
    if picture.format != "TIFF":
        picture = _loaded(picture, file)  # a PNG's metadata can follow its pixels
    orientation: Any = picture.getexif().get(ExifTags.Base.Orientation, 1)
    metadata, notes = read_metadata(picture)
    picture.load()
    pixels = _pixels(picture, file, orientation, metadata, notes)
    return Photo.of(pixels, metadata, tuple(notes))


def _has_more_pictures(picture: Any) -> bool:
    if picture.format != "TIFF" or not picture.is_animated:
        # MPO's extra frames are previews or depth maps.
        return getattr(picture, "is_animated", False) and picture.format != "MPO"
    size = picture.size
    picture.seek(1)
    is_page = 2 * max(picture.size) > max(size)  # a much smaller second frame is only a thumbnail
    picture.seek(0)
    return bool(is_page)


def _loaded(picture: Image.Image, file: BinaryIO) -> Image.Image:
    try:
        picture.load()
    except OSError:
        if picture.format != "JPEG":
            raise
        # If only the end marker is missing, the decoder needs no more data, so added bytes change nothing.
        file.seek(0)
        data = file.read()
        picture, padded = (Image.open(io.BytesIO(data + extra + _JPEG_END)) for extra in (b"", b"\x5a" * 256))
        if picture.tobytes() != padded.tobytes():
            raise
    return picture


def _pixels(
    picture: Image.Image, file: BinaryIO, orientation: int, metadata: dict[str, Any], notes: list[str]
) -> Array:
    """Returns upright RGB or RGBA values. It adds to `notes`, and replaces a profile that is not for RGB."""
    bits, has_alpha, profile = depths.bits_of(picture, file), picture.has_transparency_data, metadata.get("icc_profile")
    foreign = profile if profile and profile[16:20] in (b"GRAY", b"CMYK", b"Lab ") else None
    if foreign:
        metadata["icc_profile"] = colour.srgb_profile()
    if foreign or picture.mode in ("CMYK", "LAB"):
        kind = {"CMYK": "CMYK", "LAB": "Lab"}.get(picture.mode, "grey")
        notes.append(f"It was converted from {kind} to sRGB{' in 8 bits' * (bits > 8 and kind != 'grey')}.")
    left_to_turn = 1 if picture.format == "TIFF" else orientation  # Pillow turns a TIFF as it loads
    if picture.mode.startswith(("I", "F")):
        grey, guessed = depths.deep_grey(picture, bits)
        notes += guessed
        grey = colour.grey_in_srgb(grey, foreign) if foreign else grey
        return upright(np.dstack([grey] * 3), left_to_turn)
    if bits == 16 and picture.mode in ("RGB", "RGBA"):
        deep = depths.deep_colour(picture, file, has_alpha)
        depths.check_against(upright(deep, orientation if picture.format == "TIFF" else 1), picture)
        if foreign:
            deep[..., :3] = colour.grey_in_srgb(deep[..., :3], foreign)
        return upright(deep, orientation)
    if foreign and picture.mode in ("CMYK", "L", "LA"):
        rgb = colour.in_srgb(picture.getchannel("L") if picture.mode == "LA" else picture, foreign)
    else:
        rgb = picture if picture.mode == "RGB" else picture.convert("RGB")
    if has_alpha:
        rgb = Image.merge("RGBA", [*rgb.split(), picture.convert("RGBA").getchannel("A")])
    return upright(np.asarray(rgb), left_to_turn)
