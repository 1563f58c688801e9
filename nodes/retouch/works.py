"""The works that are open, which the node and the panel share."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ...engine.history.work import FOLDER, RECORD, Work, folder_for
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import contents_of, read_photo
from ..common import home, running_server

CHANGED_EVENT = "step1x.retouched"
_MOST_OPEN = 3
_open: OrderedDict[tuple[Path, int, int], Work] = OrderedDict()
_opening = threading.Lock()
_changes = 0


def work_on(path: Path, photo: Photo | None = None) -> Work:
    """`photo` is what the file holds, if it has been read."""
    with _opening:
        if (key := _stamp(path)) not in _open:
            data = contents_of(path)
            photo = photo or read_photo(path, data, Path(path.name))
            _open[key] = Work(folder_for(data, home()), photo, path.name, _reader(key))
        _open.move_to_end(key)
        while len(_open) > _MOST_OPEN:
            _open.popitem(last=False)
        return _open[key]


def fingerprint() -> int:
    """Changes with any work, also if Python saved it, so that ComfyUI runs the node again."""
    return hash((_changes, *map(_stamp, sorted((home() / FOLDER).glob(f"*/{RECORD}")))))


def announce(work: Work) -> None:
    """Every tab that shows this work then fetches it again."""
    global _changes
    _changes += 1
    if server := running_server():
        server.send_sync(CHANGED_EVENT, {"work": work.folder.name})


def _stamp(path: Path) -> tuple[Path, int, int]:
    return path, path.stat().st_mtime_ns, path.stat().st_size


def _reader(stamp: tuple[Path, int, int]) -> Callable[[], bytes]:
    def read() -> bytes:
        if _stamp(stamp[0]) != stamp:
            raise Step1XError(Notice("retouch.photo_changed", file=stamp[0].name))
        return stamp[0].read_bytes()

    return read
