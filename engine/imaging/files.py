"""Picture files as people have them, read into plain upright RGB and written back with what they came with."""

import io
import logging
import struct
import warnings
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms

from .. import atomic
from ..errors import Step1XError
from .sizing import MAX_PIXELS, check_size

READ_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
_READERS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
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
# ImageOps.exif_transpose does this too, but raises on any malformed tag.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}


@dataclass(frozen=True)
class Photo:
    rgb: Image.Image
    alpha: Image.Image | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    """The colour profile, resolution and EXIF block, as Pillow's save options."""

    def with_pixels(self, rgb: Image.Image) -> "Photo":
        return replace(self, rgb=rgb.convert("RGB"))


def read_photo(path: Path, data: bytes | None = None) -> Photo:
    """Given `data`, `path` is only its name."""
    Image.init()
    file = path if data is None else io.BytesIO(data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about size, which we limit ourselves, and odd EXIF tags
            with Image.open(file, formats=[name for name in _READERS if name in Image.OPEN]) as picture:
                check_size(picture.size)
                if _has_more_pictures(picture):
                    raise Step1XError("It is an animation or has several pages. Save the one to edit on its own.")
                return _photo(*_upright(picture, path))
    except Step1XError as error:
        reason = str(error)
    except Image.DecompressionBombError:
        reason = f"It has over {MAX_PIXELS // 10**6} megapixels, which is the limit. Scale it down or crop it."
    except Image.UnidentifiedImageError:
        known = ", ".join(name for name in _READERS if name in Image.OPEN)
        reason = f"It is not a picture in a format that is read ({known}). Convert it to PNG."
    except (OSError, ValueError, SyntaxError) as error:
        system = getattr(error, "strerror", None)
        reason = f"{system}. Check the path." if system else f"It is damaged ({error}). Save or copy it again."
    raise Step1XError(f"Cannot read {path}. {reason}")


def _has_more_pictures(picture: Any) -> bool:
    if picture.format != "TIFF" or not picture.is_animated:
        return getattr(picture, "is_animated", False) and picture.format != "MPO"  # those are previews or depth maps
    size = picture.size
    picture.seek(1)
    is_page = 2 * max(picture.size) > max(size)  # and not a thumbnail
    picture.seek(0)
    return bool(is_page)


def _upright(picture: Image.Image, path: Path) -> tuple[Image.Image, dict[str, Any]]:
    """The picture turned as it is shown, and its resolution and EXIF data without that turn."""
    picture.load()  # this turns a TIFF
    dpi = picture.info.get("dpi", (0, 0))
    metadata: dict[str, Any] = {"dpi": (float(dpi[0]), float(dpi[1]))} if 1 < min(dpi) <= max(dpi) < 65536 else {}
    if picture.format == "TIFF":
        return picture, metadata
    exif = picture.getexif()
    turn = _TURNS.get(exif.pop(ExifTags.Base.Orientation, 1))
    if exif:
        try:
            metadata["exif"] = exif.tobytes()
        except (TypeError, ValueError, AttributeError, struct.error):
            logging.warning("Step1X-Edit: the EXIF data of %s is malformed and is left out.", path.name)
    return (picture if turn is None else picture.transpose(turn)), metadata


def _photo(picture: Image.Image, metadata: dict[str, Any]) -> Photo:
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture).astype(np.float32)
        if picture.mode == "I" and not 0 <= values.min() <= values.max() < 2**16:
            raise Step1XError("It has 32-bit integer pixels, whose range is unknown. Save it in 8 or 16 bits.")
        levels = values * 255 if picture.mode == "F" else values / 257
        picture = Image.fromarray(np.nan_to_num(levels).round().clip(0, 255).astype(np.uint8))
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    if profile and picture.mode in ("CMYK", "L", "LA"):
        rgb, profile = _to_srgb(picture.getchannel("L") if picture.mode == "LA" else picture, profile)
    else:
        rgb = picture.convert("RGB")
    rgb.info.clear()
    return Photo(rgb, alpha, metadata | ({"icc_profile": profile} if profile else {}))


def _to_srgb(picture: Image.Image, profile: bytes) -> tuple[Image.Image, bytes]:
    """An RGB file cannot carry a grey or CMYK profile, so the colours that it describes are kept instead."""
    if profile[16:20] == b"RGB ":
        return picture.convert("RGB"), profile
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    try:
        rgb = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")
    except ImageCms.PyCMSError as error:
        raise Step1XError(f"Its colour profile is damaged ({error}). Convert the picture to sRGB.") from None
    assert rgb is not None
    return rgb, srgb.tobytes()


def check_writable(path: Path, photo: Photo) -> None:
    """Refuse, before any work is done, an output that could not hold a picture like `photo`."""
    options = _WRITERS.get(path.suffix.lower())
    if options is None:
        raise Step1XError(f"Cannot write {path}. End its name with one of {', '.join(_WRITERS)}.")
    if options is _JPEG and photo.alpha is not None and photo.alpha.getextrema() != (255, 255):
        raise Step1XError(f"Cannot write {path}: the source has transparency, and JPEG has none. Use .png.")
    if max(photo.rgb.size) > _LONGEST_SIDE.get(options["format"], MAX_PIXELS):
        raise Step1XError(f"Cannot write {path}: the picture is too long for {options['format']}. Use .png.")
    atomic.check_writable(path)


def write_photo(path: Path, photo: Photo) -> None:
    check_writable(path, photo)
    options, picture = _WRITERS[path.suffix.lower()], photo.rgb
    if photo.alpha is not None and options is not _JPEG:
        picture = Image.merge("RGBA", [*picture.split(), photo.alpha])
    # Pillow's compressed TIFF writer cannot hold a camera's EXIF block.
    metadata = {key: value for key, value in photo.metadata.items() if key != "exif" or options is not _TIFF}
    with atomic.replacing(path) as scratch:
        picture.save(scratch, **options, **metadata)


def write_mask(path: Path, mask: Image.Image) -> None:
    with atomic.replacing(path) as scratch:
        mask.save(scratch, **_WRITERS[path.suffix.lower()])


def encoded(picture: Image.Image, name: str) -> bytes:
    """The contents of a file of that name."""
    options = _WRITERS.get(Path(name).suffix.lower())
    if options is None:
        raise Step1XError(f"Cannot write {name}. End its name with one of {', '.join(_WRITERS)}.")
    picture.save(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def to_png(picture: Image.Image) -> bytes:
    """Quick and lossless, for sending to a server."""
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def from_png(data: bytes) -> Image.Image:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        picture = Image.open(io.BytesIO(data), formats=["PNG"]).convert("RGB")
    picture.info.clear()
    return picture
