"""Files as cameras and photo editors write them. tifffile writes and reads the TIFFs, as a second opinion."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from step1x_edit.engine.imaging.photos.icc import D65, P3_PRIMARIES, profile_of, space_for

CASES = Path(__file__).parent.parent / "data" / "cases"
ADOBE_RGB = profile_of(space_for((*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256), "Adobe RGB (1998)")
DISPLAY_P3 = profile_of(space_for(P3_PRIMARIES), "Display P3")
IPTC = b"\x1c\x02\x19\x00\x04bird\x1c\x02\x78\x00\x0aA nuthatch"
COPYRIGHT = "© 2026 Zoë".encode()
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not on PATH")


def xmp_with(properties, **more_namespaces):
    names = {"dc": "http://purl.org/dc/elements/1.1/", "xmp": "http://ns.adobe.com/xap/1.0/"} | more_namespaces
    declared = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in names.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared}>{properties}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


TITLE = '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">小鸟</rdf:li></rdf:Alt></dc:title>'
XMP = xmp_with(f"<xmp:Rating>4</xmp:Rating>{TITLE}")


def exiftool(path):
    """Every tag as ExifTool reads it, and its warnings about the file as the list "warnings"."""
    command = ["exiftool", "-j", "-n", "-a", "-G4", "-validate", "-all", "-warning", str(path)]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[0]
    tags = {key.rpartition(":")[2]: value for key, value in found.items()}
    return tags | {"warnings": [value for key, value in found.items() if key.endswith(("Warning", "Error"))]}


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
    return all(each in data for each in (ADOBE_RGB, TITLE.encode(), IPTC, COPYRIGHT))


def laid_over(source, layer):
    alpha = layer[..., 3:] / np.iinfo(layer.dtype).max
    return (source * (1 - alpha) + layer[..., :3] * alpha).round()
