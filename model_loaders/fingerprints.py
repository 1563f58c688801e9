"""Hashes that tell a model file from one that has replaced it. This module does not import ComfyUI.

Runs and edited photos store them, so they must never change. They are the same for a copy on another machine, and
for a file that another version of the pack has quantised in the same way.
"""

from pathlib import Path

from ..engine.common.hashes import short_hash
from .checkpoint import files_of
from .lora.peft_config import config_beside
from .marks import header_bytes, without_version

_PLACES, _BYTES, _END_BYTES = 512, 2**13, 2**20


def checkpoint_fingerprint(path: Path, component: str) -> str:
    return short_hash(*map(_sampled, files_of(path, component)))


def lora_fingerprint(file: Path) -> str:
    return short_hash(*map(_sampled, filter(None, (file, config_beside(file)))))


def _sampled(file: Path) -> str:
    """Reads evenly spread pieces, because a model with a LoRA merged into it begins and ends as its base does."""
    header = without_version(stored := header_bytes(file))
    shift = len(stored) - len(header)
    size = file.stat().st_size - shift
    with file.open("rb") as stream:

        def read(place: int, count: int) -> bytes:
            start = header[place : place + count]
            stream.seek(place + len(start) + shift)
            return start + stream.read(count - len(start))

        ends = short_hash(str(size), read(0, _END_BYTES), read(max(0, size - _END_BYTES), _END_BYTES))
        return short_hash(ends, *(read(place, _BYTES) for place in range(0, size, max(_BYTES, size // _PLACES))))
