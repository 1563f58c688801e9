"""Lists the images in a folder, and finds their instructions and output names."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.errors import Step1XError
from ..common.text_files import read_text
from .files import READ_SUFFIXES, suffix_for

MAX_FILES = 100_000
# These formats cannot be read. They are listed so that the user gets an error, rather than having them skipped.
_OTHER_PICTURES = {".jxl", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw"}


def pictures_in(folder: Path) -> list[Path]:
    """Lists images in natural order (2 before 10), ignoring subfolders and hidden files."""
    if files := _limited(folder, _pictures(folder)):
        return files
    raise Step1XError(f"{folder} has no images. Subfolders are not searched, so name the folder with the images.")


def pictures_under(folder: Path, skipped: Sequence[Path] = ()) -> list[Path]:
    """Lists the images in a folder and its subfolders, except for hidden folders, links and those in `skipped`."""
    left_out = {each.resolve() for each in skipped}

    def walk() -> Iterator[Path]:
        for parent, names, _ in os.walk(folder):
            names[:] = [name for name in names if name[0] != "." and Path(parent, name).resolve() not in left_out]
            yield from _pictures(Path(parent))

    if files := _limited(folder, walk()):
        return files
    raise Step1XError(f"{folder} has no images, and neither have its subfolders. Check the path.")


def output_names(files: Sequence[Path], file_format: str = "png") -> list[str]:
    """Returns a name for each file, in one of `FILE_FORMATS`.

    If `a.jpg` and `a.png` are in one folder, the PNG output of `a.jpg` is `a.jpg.png`.
    """
    taken = Counter((file.parent, name.casefold()) for file in files for name in (file.stem, file.name))

    def name_for(file: Path) -> str:
        suffix = suffix_for(file, file_format)
        if file_format == "same" and suffix == file.suffix:
            return file.name
        return (file.stem if taken[file.parent, file.stem.casefold()] == 1 else file.name) + suffix

    return [name_for(file) for file in files]


def own_instruction(picture: Path) -> str:
    file = picture.with_suffix(".txt")
    if not file.is_file():
        raise Step1XError(f"No instruction was given, and there is no {file.name} beside the image. Provide either.")
    return read_text(file).strip()


def _pictures(folder: Path) -> Iterator[Path]:
    for file in folder.iterdir():
        if file.suffix.lower() in READ_SUFFIXES | _OTHER_PICTURES and file.name[0] != "." and not file.is_dir():
            yield file


def _limited(folder: Path, found: Iterator[Path]) -> list[Path]:
    files = list(itertools.islice(found, MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise Step1XError(f"{folder} has over {MAX_FILES:,} images, which is the limit. Split it.")
    return sorted(files, key=lambda file: (_natural(str(file.parent)), _natural(file.name), file.name))


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())
