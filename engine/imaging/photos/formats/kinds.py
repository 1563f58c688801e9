"""Tells a file's format from its first bytes, because names are often wrong."""

import re
from pathlib import Path
from typing import Literal

Kind = Literal["JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF", "HEIC", "TIFF", "RAW"]

HEADER_SIZE = 64
RAW_SUFFIXES = {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2", ".rwl"}
RAW_SUFFIXES |= {".pef", ".srw", ".3fr", ".fff", ".iiq", ".mos", ".mef", ".mrw", ".erf", ".kdc", ".dcr", ".x3f", ".raw"}
READ_SUFFIXES = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
READ_SUFFIXES |= {".heic", ".heif", ".hif", *RAW_SUFFIXES}

_SIGNATURES: dict[Kind, bytes] = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\0\0\0\0....[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "RAW": rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"....ftyp(....)*?avi[fs]",
    "HEIC": rb"....ftyp(....)*?he(i[cxms]|v[cx])",
}


def kind_of(header: bytes, name: Path) -> Kind | None:
    """Most RAW files are TIFFs whose first image is a preview, so a RAW suffix counts for more than a TIFF header."""
    kind = next((kind for kind, start in _SIGNATURES.items() if re.match(start, header[:HEADER_SIZE], re.DOTALL)), None)
    return "RAW" if kind in ("TIFF", None) and name.suffix.lower() in RAW_SUFFIXES else kind
