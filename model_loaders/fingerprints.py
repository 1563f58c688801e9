"""Hashes that tell a model file from one that has replaced it. This module does not import ComfyUI.

Runs and edited photos store them, so they must never change. They are the same for a copy on another machine.
"""

from collections.abc import Iterable
from pathlib import Path

from ..engine.common.hashes import file_glance, short_hash
from .checkpoint import files_of
from .lora.peft_config import config_beside

_PLACES, _BYTES = 512, 2**13


def fingerprint(files: Iterable[Path]) -> str:
    return short_hash(*map(_sampled, files))


def checkpoint_fingerprint(path: Path, component: str) -> str:
    return fingerprint(files_of(path, component))


def lora_fingerprint(file: Path) -> str:
    return fingerprint(filter(None, (file, config_beside(file))))


def _sampled(file: Path) -> str:
    """Reads evenly spread pieces, because a model with a LoRA merged into it begins and ends as its base does."""
    size, pieces = file.stat().st_size, []
    with file.open("rb", buffering=0) as stream:
        for place in range(0, size, max(_BYTES, size // _PLACES)):
            stream.seek(place)
            pieces.append(stream.read(_BYTES))
    return short_hash(file_glance(file), *pieces)
