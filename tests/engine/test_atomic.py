"""A file is either replaced whole, or left as it was."""

import errno
import os
import time
from pathlib import Path

import pytest

from step1x_edit.engine.common import atomic


def test_the_old_file_is_untouched_until_the_new_one_is_on_the_disk(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "result.png").write_bytes(b"old")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        with pytest.raises(OSError, match=r"result\.png"):
            atomic.write_bytes(file, b"new")
    assert file.read_bytes() == b"old" and list(tmp_path.iterdir()) == [file]
    atomic.write_bytes(file, b"new")
    assert file.read_bytes() == b"new" and list(tmp_path.iterdir()) == [file]


def test_a_rename_that_windows_refuses_for_a_moment_is_repeated(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [3]

    def scanned(source, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", scanned)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    atomic.write_bytes(file := tmp_path / "record.json", b"new")
    refusals[0] = 1000
    with pytest.raises(atomic.InUseError, match=r"record\.json is in use"):
        atomic.write_bytes(file, b"newer")
    assert file.read_bytes() == b"new" and list(tmp_path.iterdir()) == [file]
