"""Checks that the installed ComfyUI is new enough for this pack."""

import re
from contextlib import suppress
from pathlib import Path

from packaging.version import InvalidVersion, Version

from .errors import Step1XError
from .notices import Notice

OLDEST = "0.30.0"


def version_in(folder: Path) -> str | None:
    """Returns the version of the ComfyUI in `folder`, or None if it is too old to have a version file."""
    file = folder / "comfyui_version.py"
    found = file.is_file() and re.search(r"""__version__ = ["'](.+?)["']""", file.read_text(encoding="utf-8"))
    return found[1] if found else None


def check_version(folder: Path) -> None:
    if (version := version_in(folder)) is None:
        raise Step1XError(Notice("editor.unnumbered_comfyui", oldest=OLDEST, folder=folder))
    with suppress(InvalidVersion):  # a fork may number itself in its own way, and may well work
        if Version(version).release < Version(OLDEST).release:
            raise Step1XError(Notice("editor.old_comfyui", oldest=OLDEST, folder=folder, version=version))
