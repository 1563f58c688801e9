"""Short hashes that are the same on every machine. They are stored in runs and datasets, so they never change."""

import hashlib
from pathlib import Path

_SAMPLED_BYTES = 2**20


def short_hash(*contents: str | bytes) -> str:
    parts = (part if isinstance(part, bytes) else part.encode(errors="backslashreplace") for part in contents)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def file_glance(file: Path) -> str:
    """Tells a file from the one that it replaced, without reading many gigabytes."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        start = stream.read(_SAMPLED_BYTES)
        stream.seek(max(0, size - _SAMPLED_BYTES))
        return short_hash(str(size), start, stream.read())


def weights_glance(*folders: Path) -> str:
    """Of transformers models and adapters. A copy has the same one, also with the hidden files that macOS adds."""
    found = (sorted(folder.glob("[!.]*.safetensors")) or sorted(folder.glob("[!.]*.bin")) for folder in folders)
    return short_hash(*(file_glance(file) for files in found for file in files if file.is_file()))
