"""A private server's temporary folder. It holds copies of the user's photos, so it must never outlast its command."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock

_PREFIX, _LOCK, _MARK = "step1x-", "command.lock", "made_by_step1x"


@contextlib.contextmanager
def server_folder() -> Iterator[Path]:
    """If the command is killed, its server deletes the folder (`shim.py`). If both are, the next command does."""
    _remove_abandoned()
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name,
        filelock.FileLock(Path(name, _LOCK), thread_local=False),  # an Editor may be closed from another thread
    ):
        Path(name, _MARK).touch()  # only now, so that no other command finds the folder before it is locked
        yield Path(name)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(filelock.Timeout, OSError):  # it is in use, or another user's
            if not folder.is_symlink() and (folder / _MARK).is_file():
                with filelock.FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder, ignore_errors=True)
