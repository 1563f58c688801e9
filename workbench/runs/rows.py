"""A row of a benchmark or of a dataset: its texts and its images."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...engine.common.hashes import short_hash
from ...engine.common.notices import Notice
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import read_photo
from .work import RowError, as_rows_fault

MAX_PICTURE_BYTES = 2**30


@dataclass(frozen=True)
class Row:
    id: str
    fields: dict[str, Any]
    """These are saved in the journal, and always include `instruction` and `category`."""
    pictures: Mapping[str, bytes | Callable[[], bytes]]
    """The contents of each image file, or a function that reads them when they are needed."""
    seed_key: str | None = None
    """If set, the seed is derived from this and not from the id, so that several rows can share a seed."""

    @property
    def instruction(self) -> str:
        return str(self.fields["instruction"])

    def fetched(self) -> "Row":
        return replace(self, pictures={name: self.data(name) for name in self.pictures})

    def data(self, name: str) -> bytes:
        data = self.pictures[name]
        return data if isinstance(data, bytes) else data()

    def photo(self, name: str = "source") -> Photo:
        with as_rows_fault():
            return read_photo(Path(f"its {name}"), self.data(name))


def contents_of(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_PICTURE_BYTES:
            raise RowError(Notice("runs.file_too_large", file=file, megabytes=MAX_PICTURE_BYTES // 2**20))
        return file.read_bytes()
    except (OSError, ValueError) as error:
        raise RowError(Notice("runs.unreadable_file", file=file, cause=getattr(error, "strerror", error))) from None


class Distinct:
    """Makes keys unique by adding a number to a repeated one. Letter case is ignored, as on some file systems."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = defaultdict(int)

    def __call__(self, key: str, within: str = "") -> str:
        place = short_hash(within.casefold(), key.casefold())
        self._seen[place] += 1
        return key if self._seen[place] == 1 else self(f"{key}~{self._seen[place]}", within)
