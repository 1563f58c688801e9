"""A file is either replaced whole, or left as it was."""

import errno
import os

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
