"""The parts of PNG that Pillow lacks: colour in 16 bits, the cICP chunk, and writing on all cores."""

import io
import struct
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin

from ...arrays import Array, thread_pool

_STRIP_BYTES = 2**19
_PAETH, _ZLIB_HEADER = 4, b"\x78\x01"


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


def write_png(file: BinaryIO, pixels: Array, options: Mapping[str, Any]) -> None:
    """Takes RGB or RGBA values in 8 or 16 bits, and Pillow's options for the metadata."""
    height, width, channels = pixels.shape
    Image.new("RGB", (1, 1)).save(sample := io.BytesIO(), "PNG", **options)
    file.write(sample.getvalue()[:8])
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, 2 if channels == 3 else 6)
    PngImagePlugin.putchunk(file, b"IHDR", header)
    # Pillow has written the metadata between the sample's header and its pixels.
    file.write(sample.getvalue()[33 : sample.getvalue().rindex(b"IDAT") - 4])
    rows, checksum = _STRIP_BYTES // pixels[0].nbytes + 1, zlib.adler32(b"")

    def packed(top: int) -> tuple[bytes, bytes]:
        # On photos, run-length coding is as small as zlib's default and several times as fast.
        packer, plain = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE), _filtered(pixels, top, top + rows)
        return plain, packer.compress(plain) + packer.flush(zlib.Z_SYNC_FLUSH if top + rows < height else zlib.Z_FINISH)

    with thread_pool() as pool:
        for index, (plain, part) in enumerate(pool.map(packed, range(0, height, rows))):
            checksum = zlib.adler32(plain, checksum)
            PngImagePlugin.putchunk(file, b"IDAT", b"" if index else _ZLIB_HEADER, part)
    PngImagePlugin.putchunk(file, b"IDAT", checksum.to_bytes(4, "big"))
    PngImagePlugin.putchunk(file, b"IEND")


def _filtered(pixels: Array, top: int, bottom: int) -> bytes:
    """Paeth's filter subtracts from each byte the neighbour that is nearest to left + above - corner."""
    rows = pixels[max(0, top - 1) : bottom].astype(pixels.dtype.newbyteorder(">"), order="C").view(np.uint8)
    padded = np.pad(rows, ((int(top == 0), 0), (1, 0), (0, 0)))
    own, left, above, corner = padded[1:, 1:], padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    down, across = left.astype(np.int16) - corner, above.astype(np.int16) - corner
    to_left, to_above, to_corner = np.abs(across), np.abs(down), np.abs(down + across)
    nearest = corner + (to_above <= to_corner) * (above - corner)
    nearest += ((to_left <= to_above) & (to_left <= to_corner)) * (left - nearest)
    return np.insert((own - nearest).reshape(len(own), -1), 0, _PAETH, axis=1).tobytes()
