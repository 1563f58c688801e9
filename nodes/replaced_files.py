"""Makes a loader run again when a file that it loaded has been replaced under the same name.

ComfyUI's cache knows a file only by its name. So each loader says which files it loads, and uses the number of times
that they have changed since as its fingerprint. That number stays the same when a first run downloads the files.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

Stamp = tuple[int, int, int] | None


def stamp_of(file: Path) -> Stamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def files_in(*folders: Path) -> list[Path]:
    return [file for folder in folders for file in folder.glob("[!.]*") if file.is_file()]


class LoadedFiles:
    """The files of one kind of loader, by the name that its widget has for them."""

    def __init__(self) -> None:
        self._stamps: defaultdict[str, dict[Path, Stamp]] = defaultdict(dict)
        self._changes: Counter[str] = Counter()

    def add(self, name: str, files: Iterable[Path]) -> None:
        """Call this before the files are read."""
        self.changes(name)
        self._stamps[name] |= {file: stamp_of(file) for file in files}

    def changes(self, name: str | None = None) -> int:
        """A name that comes from another node is None in a fingerprint. Then the files of all names count."""
        names = list(self._stamps) if name is None else [name]
        for each in names:
            if any(stamp_of(file) != stamp for file, stamp in self._stamps[each].items()):
                self._stamps[each].clear()
                self._changes[each] += 1
        return sum(self._changes[each] for each in names)
