"""A retouching's folder: a copy of the original, the edits' files, and one record that says where the work stands.

A change first writes its new files and then replaces the record, so a kill leaves the work as it was before or after.
"""

import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field

from ..common import atomic
from ..common.errors import Step1XError, explaining_os_errors, first_line
from ..common.hashes import short_hash
from ..common.notices import Notice
from ..common.version import VERSION
from ..imaging.photos.photo import Photo
from ..imaging.photos.reading import read_photo
from .history import History
from .stage import Stage
from .store import Name, Store, StoredEdit

FORMAT_VERSION = 1
RECORD, FOLDER = "retouch.json", "retouch"
MOST_UNDO, _MOST_TRIED = 100, 1000


class _StoredStage(BaseModel):
    edits: list[StoredEdit] = []
    tries: list[StoredEdit] = []
    shown: Name | None = None


class _Record(BaseModel):
    version: int = FORMAT_VERSION
    pack_version: str = VERSION
    original: str = Field(pattern=r"^original(\.\w{1,8})?$")
    original_hash: Name
    name: str
    revision: int = 0
    now: _StoredStage = _StoredStage()
    undo: list[_StoredStage] = []
    redo: list[_StoredStage] = []
    tried: list[Name] = []
    """The key of what each recent try was asked, whatever became of it."""


def folder_for(original: bytes, home: Path) -> Path:
    """Where the panel keeps a photo's work. Only the photo's contents lead there, and no name that a workflow gives."""
    return home / FOLDER / short_hash(original)


class Work:
    """Any number of threads and processes can use one folder."""

    def __init__(self, folder: Path, photo: Photo, name: str, original: Callable[[], bytes]) -> None:
        """`original` gives the photo's file. Nothing is written before the first change."""
        self.folder, self.name, self.untouched = folder, name, History(photo)
        self._original, self._store = original, Store(folder / "edits")

    @classmethod
    def opened(cls, folder: Path) -> "Work":
        if not (folder / RECORD).is_file():
            raise Step1XError(Notice("retouch.not_a_work", folder=folder, file=RECORD))
        with _reading(folder):
            record = _read(folder)
        return cls(folder, read_photo(file := folder / record.original), record.name, file.read_bytes)

    def state(self) -> tuple[Stage, int, bool, bool]:
        """Returns the stage, a number that grows with each change, and whether undo and redo are possible."""
        if not (self.folder / RECORD).exists():
            return Stage(), 0, False, False
        with self._locked(), _reading(self.folder):
            record = _read(self.folder)
            return self._stage(record.now), record.revision, bool(record.undo), bool(record.redo)

    def has_tried(self, key: str) -> bool:
        with _reading(self.folder):
            return (self.folder / RECORD).exists() and key in _read(self.folder).tried

    def change(self, change: Callable[[Stage], Stage], tried: str | None = None) -> None:
        """`change` gets the latest stage, so that what another tab has done meanwhile is kept."""
        with self._rewriting() as record:
            with _reading(self.folder):
                stage = self._stage(record.now)
            stage, before = change(stage), record.now
            edits, tries = ([self._store.write(each) for each in own] for own in (stage.edits, stage.tries))
            record.now = _StoredStage(edits=edits, tries=tries, shown=stage.shown)
            record.tried = [*record.tried, *filter(None, [tried])][-_MOST_TRIED:]
            if (edits, tries) != (before.edits, before.tries):  # looking at another try is nothing to undo
                record.undo, record.redo = [*record.undo, before][-MOST_UNDO:], []

    def undo(self) -> None:
        with self._rewriting() as record:
            if record.undo:
                record.redo.append(record.now)
                record.now = record.undo.pop()

    def redo(self) -> None:
        with self._rewriting() as record:
            if record.redo:
                record.undo.append(record.now)
                record.now = record.redo.pop()

    def check_original(self) -> None:
        """Raises an error if the folder holds anything but the work on this photo."""
        if (self.folder / RECORD).exists():
            with _reading(self.folder):
                is_own = _read(self.folder).original_hash == short_hash(self._original())
        else:
            is_own = not any(self.folder.glob("[!.]*"))
        if not is_own:
            raise Step1XError(Notice("retouch.folder_in_use", folder=self.folder))

    def _stage(self, stored: _StoredStage) -> Stage:
        return Stage(
            tuple(map(self._store.read, stored.edits)), tuple(map(self._store.read, stored.tries)), stored.shown
        )

    def _locked(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    @contextmanager
    def _rewriting(self) -> Iterator[_Record]:
        with explaining_os_errors():
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._locked():
                if not (self.folder / RECORD).exists():
                    self._begin()
                with _reading(self.folder):
                    record = _read(self.folder)
                yield record
                record.revision, record.pack_version = record.revision + 1, VERSION
                atomic.write_bytes(self.folder / RECORD, record.model_dump_json().encode())
                with _reading(self.folder):
                    near = _edits_in(record.now, *record.undo[-1:], *record.redo[-1:])
                    self._store.tidy(_edits_in(record.now, *record.undo, *record.redo), near)

    def _begin(self) -> None:
        suffix, data = Path(self.name).suffix.lower(), self._original()
        file = "original" + suffix * (suffix[1:].isalnum() and len(suffix) < 10)
        atomic.write_bytes(self.folder / file, data)
        record = _Record(
            original=file, original_hash=short_hash(data), name=self.name.encode(errors="replace").decode()
        )
        atomic.write_bytes(self.folder / RECORD, record.model_dump_json().encode())


def _edits_in(*stages: _StoredStage) -> list[StoredEdit]:
    return [edit for stage in stages for edit in (*stage.edits, *stage.tries)]


def _read(folder: Path) -> _Record:
    values = json.loads((folder / RECORD).read_bytes())
    if values["version"] > FORMAT_VERSION:
        raise Step1XError(Notice("retouch.newer_format", folder=folder))
    return _Record.model_validate(values)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise Step1XError(Notice("retouch.damaged", folder=folder, cause=first_line(error))) from None
