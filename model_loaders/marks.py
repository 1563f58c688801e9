"""The metadata that marks the safetensors files that this pack writes. This module does not import ComfyUI."""

import re
from pathlib import Path

from ..engine.common.version import VERSION

FORMAT_KEY, FORMAT_VERSION = "step1x_format", 1
RELEASE_KEY, VERSION_KEY = "step1x_release", "step1x_version"
MAX_HEADER = 100 * 2**20
_VERSION_ENTRY = re.compile(rf', "{VERSION_KEY}": "[^"]*"'.encode())


def marks(release: str | None = None) -> dict[str, str]:
    return {FORMAT_KEY: str(FORMAT_VERSION), VERSION_KEY: VERSION} | ({RELEASE_KEY: release} if release else {})


def packed_header(text: bytes) -> bytes:
    """Returns a file's first bytes: the length of its header, and then that JSON, padded to align the tensors."""
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def header_bytes(file: Path) -> bytes:
    """Returns a file's first bytes, up to the end of its header. They are empty for a file of another format."""
    with file.open("rb") as stream:
        start = stream.read(9)
        length = int.from_bytes(start[:8], "little")
        return start + stream.read(length - 1) if start[8:] == b"{" and 0 < length <= MAX_HEADER else b""


def without_version(header: bytes) -> bytes:
    """Returns the header of a quantised file as it would be without the pack's version, and any other as it is.

    Only this entry differs between the files that two versions make from one original.
    """
    text, count = _VERSION_ENTRY.subn(b"", header[8:], count=1)
    return packed_header(text.rstrip(b" ")) if count else header
