"""A run's folder. Only one command may write to it at a time, and all its rows must use the same settings."""

import errno
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import filelock

from ...engine.common import atomic
from ...engine.common.errors import DiskFullError, Step1XError
from ..tables.files import read_json
from ..tables.writing import json_bytes
from .journal import Journal
from .names import is_plain

FORMAT_VERSION = 1
MANIFEST, JOURNAL = "run.json", "rows.jsonl"
LOCK = ".step1x.lock"
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.tmp")


@contextmanager
def locked(root: Path, patience: float = 0) -> Iterator[None]:
    """The operating system releases the lock if the command is killed, so it never goes stale."""
    if root.exists() and not root.is_dir():
        raise Step1XError(f"{root} is a file. Name a folder.")
    root.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(root / LOCK).acquire(timeout=patience)
    except filelock.Timeout:
        raise Step1XError(f"Another command is working in {root}. Wait for it to end, or use another folder.") from None
    with held:
        yield


@contextmanager
def writing_in(root: Path, with_subfolders: bool = True) -> Iterator[None]:
    """Locks the folder, and removes the half-written files that a killed command left there."""
    try:
        with locked(root):
            for file in (root.rglob if with_subfolders else root.glob)(".*.tmp"):
                if _SCRATCH.fullmatch(file.name):
                    file.unlink(missing_ok=True)
            yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise DiskFullError(
            f"The disk is full, in {root} or the temporary folder. Free some space and run again. "
            "Finished work is kept."
        ) from None


def inside(root: Path, relative: str) -> Path:
    parts = PurePosixPath(relative).parts
    if not parts or not all(map(is_plain, parts)):
        raise Step1XError(f"{relative[:200]!r} is not a plain name inside {root}. Rename it.")
    return root.joinpath(*parts)


class Run:
    """A run's settings (the manifest, run.json) and the outcome of each row (the journal, rows.jsonl)."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: dict[str, Any] = {"version": FORMAT_VERSION, "settings": {}}
        if self.exists(folder):
            self.manifest = read_json(folder / MANIFEST)
            if not isinstance(self.manifest, dict) or not isinstance(self.manifest.get("settings"), dict):
                raise Step1XError(f"{folder / MANIFEST} was not written by this pack. Use another folder.")
            if self.manifest.get("version") != FORMAT_VERSION:
                raise Step1XError(f"{folder} was written by a newer version of this pack. Update the pack.")
        self.journal = Journal(folder / JOURNAL)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / MANIFEST).is_file()

    @property
    def settings(self) -> dict[str, Any]:
        return self.manifest["settings"]

    def note(self, **entries: Any) -> None:
        """Saves entries in the manifest without checking them. Use `hold_to` for anything that affects the results."""
        self.manifest |= entries
        atomic.write_bytes(self.folder / MANIFEST, json_bytes(self.manifest))

    def hold_to(self, settings: Mapping[str, Any], remedy: str = "use a new folder", has_results: bool = False) -> None:
        """Saves the settings, or raises an error if any finished row was made with different ones."""
        new = json.loads(json.dumps(settings))
        changes = [
            change for key in new if key in self.settings for change in _changes(key, self.settings[key], new[key])
        ]
        if changes and (has_results or any(record.error is None for record in self.journal)):
            raise Step1XError(
                f"{self.folder} was made with other settings: {'; '.join(changes[:8])}. Use the same ones, or {remedy}."
            )
        self.note(settings=self.settings | new)


def _changes(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{name}.{key}", old.get(key), new.get(key))
    elif old != new:
        before, after = (
            "not set" if value is None else json.dumps(value, ensure_ascii=False)[:80] for value in (old, new)
        )
        yield f"{name} was {before} and is now {after}"
