"""Lists the images in a folder, and finds their instructions and output names."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..common.text_files import read_text
from .files import suffix_for
from .photos.formats.kinds import HEADER_SIZE, READ_SUFFIXES, kind_of

MAX_FILES = 100_000
# These formats cannot be read. They are listed so that the user gets an error, rather than having them skipped.
_OTHER_PICTURES = {".jxl", ".psd", ".psb", ".exr", ".jp2"}
_PREVIEWS = {".thm", ".lrprev"}  # small JPEGs that cameras and Lightroom keep beside a video or a RAW file
_MOST_NAMED = 3
_TEXT_SUFFIXES = ["".join(letters) for letters in product(".", "tT", "xX", "tT")]


@dataclass(frozen=True)
class Listing:
    pictures: list[Path]
    """In natural order, which has 2 before 10."""
    others: list[Path]
    """The files that are neither images nor their instructions."""

    @property
    def notes(self) -> list[Notice]:
        count, names = len(self.others), _some_of(self.others)
        if count == 1:
            return [Notice("photos.ignored_file", name=names)]
        return [Notice("photos.ignored_files", count=count, names=names)] * bool(count)


def pictures_in(folder: Path) -> list[Path]:
    return listing_of(folder).pictures


def listing_of(folder: Path) -> Listing:
    """Ignores subfolders and hidden files."""
    if (listing := _sorted_out(folder, _files(folder))).pictures:
        return listing
    raise Step1XError(Notice("photos.no_images", folder=folder))


def listing_under(folder: Path, skipped: Sequence[Path] = ()) -> Listing:
    """Lists a folder and its subfolders, except for hidden folders, links and those in `skipped`."""
    left_out = {each.resolve() for each in skipped}

    def walk() -> Iterator[Path]:
        for parent, names, _ in os.walk(folder):
            names[:] = [name for name in names if name[0] != "." and Path(parent, name).resolve() not in left_out]
            yield from _files(Path(parent))

    if (listing := _sorted_out(folder, walk())).pictures:
        return listing
    raise Step1XError(Notice("photos.no_images_under", folder=folder))


def is_picture(file: Path) -> bool:
    """A file with an image's suffix counts even if it is damaged, so that the user hears of it."""
    if (suffix := file.suffix.lower()) in READ_SUFFIXES | _OTHER_PICTURES:
        return True
    try:
        if suffix in _PREVIEWS or not file.is_file():
            return False
        with file.open("rb") as opened:
            return kind_of(opened.read(HEADER_SIZE), file) is not None
    except OSError:
        return False


def output_names(files: Sequence[Path], file_format: str = "png") -> list[str]:
    """Returns a name for each file, in one of `FILE_FORMATS`.

    If `a.jpg` and `a.png` are in one folder, the PNG output of `a.jpg` is `a.jpg.png`.
    """

    def name_for(file: Path, stem: str) -> str:
        suffix = suffix_for(file, file_format)
        return file.name if file_format == "same" and suffix == file.suffix else stem + suffix

    return list(map(name_for, files, distinct_stems(files)))


def distinct_stems(files: Sequence[Path]) -> list[str]:
    """Returns each file's name without its suffix, or with it if only that tells two apart, as with RAW and JPEG."""
    taken = Counter((file.parent, name) for file in files for name in {file.stem.casefold(), file.name.casefold()})
    return [file.stem if taken[file.parent, file.stem.casefold()] == 1 else file.name for file in files]


def text_file_for(picture: Path) -> Path | None:
    """Returns the .txt file that has the image's name, whatever the case of its suffix."""
    return next(filter(os.path.isfile, map(picture.with_suffix, _TEXT_SUFFIXES)), None)


def own_instruction(picture: Path, may_have_none: bool = False) -> str:
    if file := text_file_for(picture):
        return read_text(file, may_have_none).strip()
    if may_have_none:
        return ""
    raise Step1XError(Notice("photos.no_instruction_file", stem=picture.stem))


def instruction_in_folder(picture: Path, shared: str) -> str:
    """An image's own instruction wins over the shared one."""
    return own_instruction(picture, may_have_none=bool(shared.strip())) or shared


def own_instructions_note(with_own: Sequence[Path], total: int) -> list[Notice]:
    """For a folder that was given a shared instruction."""
    if len(with_own) == total > 0:
        return [Notice("photos.all_own_instructions")]
    some = Notice("photos.some_own_instructions", count=len(with_own), total=total, names=_some_of(with_own))
    return [some] * bool(with_own)


def _some_of(files: Sequence[Path]) -> str:
    return ", ".join(file.name for file in files[:_MOST_NAMED]) + ", ..." * (len(files) > _MOST_NAMED)


def _files(folder: Path) -> Iterator[Path]:
    return (file for file in folder.iterdir() if file.name[0] != "." and not file.is_dir())


def _sorted_out(folder: Path, found: Iterator[Path]) -> Listing:
    pictures, others = list[Path](), list[Path]()
    for file in found:
        (pictures if is_picture(file) else others).append(file)
        if len(pictures) > MAX_FILES:
            raise Step1XError(Notice("photos.too_many_images", folder=folder, limit=MAX_FILES))
    stems = {file.with_suffix("") for file in pictures}
    instructions = {file for file in others if file.suffix in _TEXT_SUFFIXES and file.with_suffix("") in stems}
    pictures.sort(key=lambda file: (_natural(str(file.parent)), _natural(file.name), file.name))
    return Listing(pictures, sorted(set(others) - instructions))


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())
