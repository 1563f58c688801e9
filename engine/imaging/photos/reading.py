"""Reads an image file as an upright photo."""

import warnings
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ...common.errors import Step1XError, first_line
from ...common.notices import Notice
from ..arrays import size_of
from ..sizing import MAX_PIXELS
from . import colour, declared, icc
from .formats.common import read_common
from .formats.decoded import Decoded
from .formats.heic import read_heic
from .formats.kinds import HEADER_SIZE, kind_of
from .formats.raw import read_raw
from .formats.tiff import read_tiff
from .metadata.collecting import collected
from .photo import Photo

MAX_FILE_SIZE = 4 * 10**9
_READERS = {"HEIC": read_heic, "RAW": read_raw, "TIFF": read_tiff}


def read_photo(path: Path, data: bytes | None = None, name: Path | None = None) -> Photo:
    """Reads the file at `path`, or decodes `data` in its place. Messages call the file `name`, if that is given."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns about odd EXIF tags, and about size, which is checked
            return _read(contents_of(path) if data is None else data, path)
    except Step1XError as error:
        reason = error.args[0]
    except Image.DecompressionBombError:
        reason = Notice("photos.over_pixel_limit", limit=MAX_PIXELS // 10**6)
    except MemoryError:
        reason = Notice("photos.no_ram")
    except Exception as error:  # decoders raise errors of every kind on damaged files, and one must not stop a folder
        if isinstance(error, OSError) and error.filename and error.strerror:
            reason = Notice("photos.system_error", error=error.strerror)
        else:
            is_header = isinstance(error, Image.UnidentifiedImageError)
            reason = Notice("photos.damaged", cause=Notice("photos.bad_header") if is_header else first_line(error))
    raise Step1XError(Notice("photos.cannot_read", file=name or path, reason=reason))


def contents_of(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_FILE_SIZE:
        raise Step1XError(Notice("photos.file_too_large", size=size / 1e9, limit=MAX_FILE_SIZE // 10**9))
    return path.read_bytes()


def _read(data: bytes, path: Path) -> Photo:
    if (kind := kind_of(data[:HEADER_SIZE], path)) is None:
        raise Step1XError(Notice("photos.unsupported_format"))
    decoded = _with_usable_profile(_READERS[kind](data) if kind in _READERS else read_common(data, kind))
    metadata = collected(decoded.found, data, size_of(decoded.pixels))
    return Photo(decoded.pixels, metadata, tuple(decoded.notes), decoded.gain_map)


def _with_usable_profile(decoded: Decoded) -> Decoded:
    declared.refuse_hdr(icc.curve_code_of(decoded.found.profile or b""))
    try:
        colour.conversion_for(decoded.found.profile)
    except Step1XError:
        note = Notice("photos.profile_ignored")
        return replace(decoded, found=replace(decoded.found, profile=None), notes=[*decoded.notes, note])
    return decoded
