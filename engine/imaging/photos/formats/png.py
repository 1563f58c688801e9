"""The parts of PNG that Pillow lacks: colour in 16 bits, and the cICP chunk."""

import io
import struct
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin

from ...arrays import Array

_ROWS = 64


def colour_codes(data: bytes) -> bytes | None:
    """Returns the cICP chunk, which comes before the pixels."""
    at = 8
    while (name := data[at + 4 : at + 8]) not in (b"", b"IDAT"):
        size = int.from_bytes(data[at : at + 4], "big")
        if name == b"cICP":
            return data[at + 8 : at + 8 + size]
        at += 12 + size
    return None


def has_deep_colour(data: bytes) -> bool:
    """Pillow keeps 16 bits only for grey without alpha."""
    depth, colour_type = data[24:26]
    return depth == 16 and colour_type != 0


def read_deep_png(data: bytes) -> Array:
    """Returns the values as they are stored: RGB, RGBA, or grey and alpha."""
    import av

    try:
        decoder: Any = av.CodecContext.create("png", "r")
        frame = [*decoder.decode(av.Packet(data)), *decoder.decode(None)][0]
    except (av.FFmpegError, IndexError) as error:
        raise ValueError(error) from None
    plane, count = frame.planes[0], len(frame.format.components)
    rows = np.frombuffer(plane, ">u2").reshape(-1, plane.line_size // 2)[: frame.height, : frame.width * count]
    return rows.reshape(frame.height, frame.width, count).astype(np.uint16)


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
        rows = pixels[top : top + _ROWS].astype(">u2", order="C").view(np.uint8)
        rows = np.diff(rows, axis=1, prepend=np.zeros_like(rows[:, :1]))
        filtered = np.insert(rows.reshape(len(rows), -1), 0, 1, axis=1)  # filter 1 is the difference from the left
        PngImagePlugin.putchunk(file, b"IDAT", packer.compress(filtered.tobytes()))
    PngImagePlugin.putchunk(file, b"IDAT", packer.flush())
    PngImagePlugin.putchunk(file, b"IEND")
