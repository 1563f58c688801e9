"""Reads and writes image files, with their depth, transparency, colour profile and metadata."""

import io
import warnings
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image

from ..common import atomic
from ..common.errors import Step1XError
from ..common.notices import Notice, warn
from .arrays import Array, as_picture
from .photos.formats import tiff
from .photos.formats.kinds import RAW_SUFFIXES
from .photos.formats.png import write_png
from .photos.hdr import ultra_hdr
from .photos.metadata.embedding import save_options, warn_of_lost_texts
from .photos.metadata.record import Sharing
from .photos.photo import Photo
from .sizing import MAX_PIXELS

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_deflate"}
_WRITERS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_type": zlib.Z_RLE},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 1},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
_NEAREST = dict.fromkeys((".jpe", ".jfif", ".mpo"), ".jpg") | dict.fromkeys(RAW_SUFFIXES, ".tif")


def suffix_for(source: Path, file_format: str) -> str:
    """Returns the suffix for one of `FILE_FORMATS`. "same" gives TIFF for RAW, and PNG if it is only read."""
    if file_format != "same":
        return ".tif" if file_format == "tiff" else f".{file_format}"
    suffix = source.suffix.lower()
    return source.suffix if suffix in _WRITERS else _NEAREST.get(suffix, ".png")


def fullest_suffix(result: Photo) -> str:
    """Returns the suffix that keeps the most. It is never TIFF, of which a browser could only download a preview."""
    return ".jpg" if result.gain_map and not why_unfit(".jpg", result) else ".png"


def why_unfit(suffix: str, photo: Photo) -> Notice | None:
    """Says why the format cannot hold the photo at all. PNG always can."""
    options = _WRITERS[suffix.lower()]
    if options is _JPEG and photo.is_transparent:
        return Notice("photos.jpeg_is_opaque")
    if max(photo.size) > _LONGEST_SIDE.get(options["format"], MAX_PIXELS):
        return Notice("photos.too_long_for", format=options["format"])
    return None


def check_writable(path: Path, photo: Photo) -> None:
    """Raises an error if an image like `photo` cannot be saved at `path`. Call it before doing slow work."""
    writer = _writer_for(path)
    if reason := why_unfit(path.suffix, photo):
        raise Step1XError(Notice("photos.unfit_format", file=path, reason=reason))
    if writer is _TIFF:
        tiff.import_tifffile(Notice("photos.writing", file=path))
    atomic.check_writable(path)


def _writer_for(path: Path) -> dict[str, Any]:
    if path.suffix.lower() not in _WRITERS:
        raise Step1XError(Notice("photos.unknown_suffix", file=path, suffixes=", ".join(_WRITERS)))
    return _WRITERS[path.suffix.lower()]


def write_photo(
    path: Path,
    photo: Photo,
    quality: int | None = None,
    workflow: Mapping[str, str] | None = None,
    sharing: Sharing | None = None,
) -> None:
    """Warns about what the format cannot hold. `Metadata.tell_omissions` says what is left out on purpose.

    `quality` is for JPEG and WebP. By default JPEG has 95, and WebP is lossless, as it is at 100.
    `workflow` holds the JSON texts that Save Image embeds, by their names.
    """
    check_writable(path, photo)
    shared = replace(photo, metadata=photo.metadata.shared(sharing or Sharing()))
    with atomic.replacing(path) as scratch, scratch.open("w+b") as file:
        _write(file, path.suffix, shared, quality, workflow or {})


def _write(file: BinaryIO, suffix: str, photo: Photo, quality: int | None, workflow: Mapping[str, str]) -> None:
    writer, metadata = _WRITERS[suffix.lower()], photo.metadata
    kind = writer["format"]
    second = ultra_hdr.gain_map_jpeg(photo.gain_map) if photo.gain_map and kind == "JPEG" else None
    if photo.gain_map and not second:
        warn(Notice("photos.not_hdr", format=kind))
    if kind == "TIFF":
        tiff.write_tiff(file, photo.pixels, metadata, workflow)
        warn_of_lost_texts(kind, metadata.texts)
        return
    metadata = replace(metadata, xmp=ultra_hdr.announcement(second) | metadata.xmp) if second else metadata
    options = save_options(kind, metadata, photo.size, workflow)
    if kind == "PNG":
        write_png(file, photo.pixels, options)
        return
    if quality is not None:
        options |= {"quality": quality, "lossless": quality == 100}
    picture = as_picture(photo.pixels[..., :3] if kind == "JPEG" else photo.pixels)
    if second:
        picture.save(first := io.BytesIO(), **writer | options)
        ultra_hdr.write_joined(file, first.getvalue(), second)
    else:
        picture.save(file, **writer | options)
    if photo.is_deep:
        warn(Notice("photos.saved_in_8_bits", format=kind))


def write_mask(path: Path, mask: Image.Image) -> None:
    with atomic.replacing(path) as scratch:
        mask.save(scratch, **_WRITERS[path.suffix.lower()])


def encoded(picture: Image.Image, name: str) -> bytes:
    """Returns the image as a file's bytes, in the format that the suffix of `name` selects."""
    picture.save(buffer := io.BytesIO(), **_writer_for(Path(name)))
    return buffer.getvalue()


def to_png(picture: Image.Image) -> bytes:
    """Encodes quickly and losslessly, for sending to a server."""
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def pixels_to_png(pixels: Array) -> bytes:
    """As `to_png`, for RGB or RGBA values in 8 or 16 bits."""
    _write(buffer := io.BytesIO(), ".png", Photo(pixels), None, {})
    return buffer.getvalue()


def from_png(data: bytes) -> Image.Image:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        picture = Image.open(io.BytesIO(data), formats=["PNG"]).convert("RGB")
    picture.info.clear()
    return picture
