"""Short hashes that are the same on every machine. Runs and datasets store them, so they must never change."""

import hashlib
from pathlib import Path

_SAMPLED_BYTES = 2**20


def short_hash(*contents: str | bytes) -> str:
    parts = (part if isinstance(part, bytes) else part.encode(errors="backslashreplace") for part in contents)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def file_glance(file: Path) -> str:
    """Hashes a file's size and its first and last megabyte. That detects a replaced file without reading gigabytes."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        start = stream.read(_SAMPLED_BYTES)
        stream.seek(max(0, size - _SAMPLED_BYTES))
        return short_hash(str(size), start, stream.read())


def weights_glance(*folders: Path) -> str:
    """Hashes the weight files of transformers models and adapters.

    Hidden files, which macOS adds to copies, are ignored so that a copy has the same hash.
    """
    found = (sorted(folder.glob("[!.]*.safetensors")) or sorted(folder.glob("[!.]*.bin")) for folder in folders)
    return short_hash(*(file_glance(file) for files in found for file in files if file.is_file()))
