"""Reads and writes image files, with their depth, transparency, colour profile and metadata."""

import io
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image

from ..common import atomic
from ..common.errors import Step1XError
from .arrays import Array
from .photos.lossless import write_deep_png, write_tiff
from .photos.metadata import names_of_texts, save_options
from .photos.photo import Photo as Photo
from .photos.reading import READ_SUFFIXES as READ_SUFFIXES
from .photos.reading import read_photo as read_photo
from .sizing import MAX_PIXELS

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_deflate"}
_WRITERS: dict[str, dict[str, Any]] = {
    # On photos, run-length coding is as small as zlib's default and several times as fast.
    ".png": {"format": "PNG", "compress_type": zlib.Z_RLE},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 1},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}


def suffix_for(source: Path, file_format: str) -> str:
    """Returns the suffix for one of `FILE_FORMATS`. "same" gives PNG for a format that is only read, such as HEIC."""
    if file_format != "same":
        return ".tif" if file_format == "tiff" else f".{file_format}"
    return (
        source.suffix if source.suffix.lower() in _WRITERS else ".jpg" if source.suffix.lower() == ".jfif" else ".png"
    )


def check_writable(path: Path, photo: Photo) -> None:
    """Raises an error if an image like `photo` cannot be saved at `path`. Call it before doing slow work."""
    options = _WRITERS.get(path.suffix.lower())
    if options is None:
        raise Step1XError(f"Cannot write {path}. End its name with one of {', '.join(_WRITERS)}.")
    if options is _JPEG and photo.alpha is not None and photo.alpha.getextrema() != (255, 255):
        raise Step1XError(f"Cannot write {path}: the image has transparency, and JPEG has none. Use .png.")
    if max(photo.rgb.size) > _LONGEST_SIDE.get(options["format"], MAX_PIXELS):
        raise Step1XError(f"Cannot write {path}: the image is too long for {options['format']}. Use .png.")
    atomic.check_writable(path)


def write_photo(
    path: Path, photo: Photo, quality: int | None = None, workflow: Mapping[str, str] | None = None
) -> list[str]:
    """Returns notes on what the format could not hold.

    `quality` is for JPEG and WebP. By default JPEG has 95, and WebP is lossless, as it is at 100.
    `workflow` holds the JSON texts that Save Image embeds, by their names.
    """
    check_writable(path, photo)
    with atomic.replacing(path) as scratch, scratch.open("wb") as file:
        return write_photo_to(file, path.suffix, photo, quality, workflow or {})


def write_photo_to(
    file: BinaryIO, suffix: str, photo: Photo, quality: int | None, workflow: Mapping[str, str]
) -> list[str]:
    writer = _WRITERS[suffix.lower()]
    kind = writer["format"]
    if kind == "TIFF":
        write_tiff(file, photo.stored(), photo.metadata, workflow)
        return _left_out(kind, names_of_texts(photo.metadata.get("text", {})))
    options, dropped = save_options(kind, photo.metadata, workflow)
    if kind == "PNG" and photo.deep is not None:
        write_deep_png(file, photo.deep, options)
        return []
    if quality is not None and kind != "PNG":
        options |= {"quality": quality, "lossless": quality == 100}
    picture = photo.rgb
    if photo.alpha is not None and kind != "JPEG":
        picture = Image.merge("RGBA", [*picture.split(), photo.alpha])
    picture.save(file, **writer | options)
    shallow = [f"Saved in 8 bits, because {kind} cannot hold 16. Use PNG or TIFF to keep them."]
    return _left_out(kind, dropped) + shallow * (photo.deep is not None)


def _left_out(kind: str, names: list[str]) -> list[str]:
    return [f"Left out the {name}, which {kind} cannot hold. Use PNG to keep everything." for name in names]


def write_mask(path: Path, mask: Image.Image) -> None:
    with atomic.replacing(path) as scratch:
        mask.save(scratch, **_WRITERS[path.suffix.lower()])


def encoded(picture: Image.Image, name: str) -> bytes:
    """Returns the image as a file's bytes, in the format that the suffix of `name` selects."""
    options = _WRITERS.get(Path(name).suffix.lower())
    if options is None:
        raise Step1XError(f"Cannot write {name}. End its name with one of {', '.join(_WRITERS)}.")
    picture.save(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def to_png(picture: Image.Image) -> bytes:
    """Encodes quickly and losslessly, for sending to a server."""
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def pixels_to_png(pixels: Array) -> bytes:
    """As `to_png`, for RGB or RGBA values in 8 or 16 bits."""
    write_photo_to(buffer := io.BytesIO(), ".png", Photo.of(pixels), None, {})
    return buffer.getvalue()


def from_png(data: bytes) -> Image.Image:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        picture = Image.open(io.BytesIO(data), formats=["PNG"]).convert("RGB")
    picture.info.clear()
    return picture
