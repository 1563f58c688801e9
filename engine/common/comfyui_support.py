"""Checks that the installed ComfyUI is new enough for this pack."""

import re
from pathlib import Path

from .errors import Step1XError

OLDEST = "0.30.0"


def version_in(folder: Path) -> str | None:
    """Returns the version of the ComfyUI in `folder`, or None if it is too old to have a version file."""
    file = folder / "comfyui_version.py"
    found = file.is_file() and re.search(r"""__version__ = ["'](.+?)["']""", file.read_text(encoding="utf-8"))
    return found[1] if found else None


def check_version(folder: Path) -> None:
    def numbers(version: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", version)[:3]]

    if numbers(version := version_in(folder) or "") < numbers(OLDEST):
        raise Step1XError(
            f"Step1X-Edit needs ComfyUI {OLDEST} or newer. {folder} has {version or 'an older one'}. Update it."
        )
