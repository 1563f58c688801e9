"""Folders of pictures."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import Step1XError
from ..text_files import read_text
from .files import READ_SUFFIXES

MAX_FILES = 100_000
# Listed so that they are reported as unreadable, and not passed over in silence.
_OTHER_PICTURES = {".heic", ".heif", ".jxl", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw"}


def pictures_in(folder: Path) -> list[Path]:
    """In the order of a file manager (2 before 10), without subfolders or hidden files."""
    files = []
    for file in folder.iterdir():
        if (
            file.suffix.lower() in READ_SUFFIXES | _OTHER_PICTURES
            and not file.name.startswith(".")
            and not file.is_dir()
        ):
            files.append(file)
        if len(files) > MAX_FILES:
            raise Step1XError(f"{folder} has over {MAX_FILES:,} pictures, which is the limit. Split it.")
    if not files:
        raise Step1XError(f"{folder} has no pictures. Subfolders are not searched: name the one that holds them.")
    return sorted(files, key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.casefold()), file.name))


def output_names(files: Sequence[Path]) -> list[str]:
    """PNG, so that unchanged pixels stay so. `a.jpg` beside `a.png` becomes `a.jpg.png`."""
    taken = Counter(name for file in files for name in (file.stem.casefold(), file.name.casefold()))
    return [f"{file.stem if taken[file.stem.casefold()] == 1 else file.name}.png" for file in files]


def own_instruction(picture: Path) -> str:
    file = picture.with_suffix(".txt")
    if not file.is_file():
        raise Step1XError(f"No instruction was given, and there is no {file.name} beside it. Give one or the other.")
    return read_text(file).strip()
