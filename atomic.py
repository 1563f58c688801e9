"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import Step1XError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_writable(path: Path) -> None:
    """Refuse now what would fail after the work was done."""
    folder = _nearest_folder(path)
    if path.is_dir():
        raise Step1XError(f"Cannot write {path}: it is a folder. Name a file.")
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise Step1XError(f"Cannot write {path}: {folder} is not a writable folder. Choose another place.")


def check_space(path: Path, size: int) -> None:
    free = shutil.disk_usage(_nearest_folder(path)).free
    if size > free:
        raise Step1XError(f"{path} needs {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. Free some space.")


def _nearest_folder(path: Path) -> Path:
    return next(parent for parent in path.absolute().parents if parent.exists())
