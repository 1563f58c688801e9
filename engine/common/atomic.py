"""Atomic file writes: a file is either written completely or left as it was."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import Step1XError
from .notices import Notice

_PAUSE = 0.05  # seconds


class InUseError(Step1XError):
    pass


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path beside `path`. If the block succeeds, the temporary file replaces `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(_scratch_name())
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        rename(scratch, path)
    except OSError as error:
        error.filename = str(path) if error.filename in (None, str(scratch)) else error.filename
        raise
    finally:
        scratch.unlink(missing_ok=True)


def rename(source: Path, target: Path, seconds: float = 2) -> None:
    """Replaces `target`, and keeps trying for about that many `seconds`.

    Windows cannot rename or replace a file that is open, and its antivirus opens every new file for a moment.
    """
    for _ in range(round(seconds / _PAUSE)):
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(_PAUSE)
        else:
            return
    raise InUseError(Notice("files.in_use", file=target))


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_writable(path: Path) -> None:
    """Raises an error if `path` cannot be written. Call it before slow work, so that the work is not wasted."""
    folder = nearest_folder(path)
    if path.is_dir():
        raise Step1XError(Notice("files.is_a_folder", file=path))
    try:  # a test file is written, because os.access ignores Windows permissions
        (probe := folder / _scratch_name()).touch(exist_ok=False)
        probe.unlink()
    except OSError:
        raise Step1XError(Notice("files.folder_not_writable", file=path, folder=folder)) from None


def check_space(path: Path, size: int) -> None:
    free = shutil.disk_usage(nearest_folder(path)).free
    if size > free:
        raise Step1XError(Notice("files.no_space", file=path, needed=size / 1e6, free=free / 1e6))


def nearest_folder(path: Path) -> Path:
    for parent in path.absolute().parents:
        if parent.exists():
            return parent
    raise Step1XError(Notice("files.no_drive", file=path, drive=path.anchor))


def _scratch_name() -> str:
    return f".{uuid.uuid4().hex}.tmp"
