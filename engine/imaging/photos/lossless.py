"""Writes what Pillow cannot: colour in 16 bits, and a compressed TIFF with a camera's EXIF data."""

import io
import itertools
import struct
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base

from ..arrays import Array, thread_pool
from .metadata import IPTC_TAG, XMP_TAG, exif_of

_ROWS = 64


def write_deep_png(file: BinaryIO, pixels: Array, options: Mapping[str, Any]) -> None:
    """Takes 16-bit RGB or RGBA values, and Pillow's options for the metadata."""
    height, width, channels = pixels.shape
    Image.new("RGB", (1, 1)).save(sample := io.BytesIO(), "PNG", **options)
    file.write(sample.getvalue()[:8])
    PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 16, 2 if channels == 3 else 6))
    # Pillow has written the metadata between the sample's header and its pixels.
    file.write(sample.getvalue()[33 : sample.getvalue().rindex(b"IDAT") - 4])
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    for top in range(0, height, _ROWS):
        rows = _differences(pixels[top : top + _ROWS].astype(">u2", order="C").view(np.uint8))
        filtered = np.insert(rows.reshape(len(rows), -1), 0, 1, axis=1)  # filter 1 is the difference from the left
        PngImagePlugin.putchunk(file, b"IDAT", packer.compress(filtered.tobytes()))
    PngImagePlugin.putchunk(file, b"IDAT", packer.flush())
    PngImagePlugin.putchunk(file, b"IEND")


def write_tiff(file: BinaryIO, pixels: Array, metadata: Mapping[str, Any], workflow: Mapping[str, str]) -> None:
    """Takes RGB or RGBA values in 8 or 16 bits."""
    height, width, channels = pixels.shape
    tags = exif_of(metadata, workflow, only_descriptive=True)
    tags.endian = tags.endian or "<"

    def strip(top: int) -> bytes:
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        rows = _differences(pixels[top : top + _ROWS]).astype(f"{tags.endian}u{pixels.itemsize}")
        return packer.compress(rows.tobytes()) + packer.flush()

    with thread_pool() as pool:
        strips = list(pool.map(strip, range(0, height, _ROWS)))
    sizes, dpi = tuple(map(len, strips)), metadata.get("dpi", (72, 72))
    layout: dict[int, Any] = {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (8 * pixels.itemsize,) * channels,
        Base.SamplesPerPixel: channels,
        Base.PhotometricInterpretation: 2,  # RGB
        Base.ExtraSamples: (2,) * (channels - 3),  # alpha that is not premultiplied
        Base.Compression: 8,  # deflate
        Base.Predictor: 2,  # the difference from the left
        Base.RowsPerStrip: _ROWS,
        Base.StripByteCounts: sizes,
        Base.StripOffsets: (0, *itertools.accumulate(sizes[:-1])),  # Pillow adds the size of the tags
        Base.XResolution: dpi[0],
        Base.YResolution: dpi[1],
        Base.ResolutionUnit: 2,  # inches
        Base.InterColorProfile: metadata.get("icc_profile"),
        XMP_TAG: metadata.get("xmp"),
        IPTC_TAG: metadata.get("iptc"),
    }
    tags.update({tag: value for tag, value in layout.items() if value})
    file.writelines([tags.tobytes().removeprefix(b"Exif\0\0"), *strips])


def _differences(rows: Array) -> Array:
    return np.diff(rows, axis=1, prepend=np.zeros_like(rows[:, :1]))
