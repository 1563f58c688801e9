"""Files as cameras and photo editors write them. tifffile writes and reads the TIFFs, as a second opinion."""

import struct
from pathlib import Path

import numpy as np
import tifffile

from step1x_edit.engine.imaging.photos.icc import profile_named

CASES = Path(__file__).parent.parent / "data" / "cases"
ADOBE_RGB = profile_named("Adobe RGB (1998)")
XMP = '<x:xmpmeta xmlns:x="adobe:ns:meta/"><xmp:Rating>4</xmp:Rating><dc:title>小鸟</dc:title></x:xmpmeta>'.encode()
IPTC = b"\x1c\x02\x19\x00\x04bird\x1c\x02\x78\x00\x0aA nuthatch"
COPYRIGHT = "© 2026 Zoë".encode()


def deep(pixels):
    """Adds random low bits."""
    noise = np.random.default_rng(0).integers(-128, 128, np.shape(pixels))
    return (np.asarray(pixels).astype(int) * 257 + noise).clip(0, 65535).astype(np.uint16)


def save_tiff(path, pixels, **options):
    """In Adobe RGB, with the IPTC data declared as 32-bit numbers, as Photoshop does."""
    words = struct.unpack(f"{options.get('byteorder', '<')}{len(IPTC) // 4}I", IPTC)
    tags = [(700, "B", len(XMP), XMP), (33723, "I", len(words), words), (33432, "s", 0, COPYRIGHT)]
    tifffile.imwrite(path, pixels, photometric="rgb", iccprofile=ADOBE_RGB, extratags=tags, metadata=None, **options)
    return path


def has_the_metadata(path):
    data = Path(path).read_bytes()
    return all(each in data for each in (ADOBE_RGB, XMP, IPTC, COPYRIGHT))


def laid_over(source, layer):
    alpha = layer[..., 3:] / np.iinfo(layer.dtype).max
    return (source * (1 - alpha) + layer[..., :3] * alpha).round()
