"""A run's folder. Only one command may write to it at a time, and all its rows must use the same settings."""

import errno
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path, PurePosixPath
from typing import Any

import filelock

from ...engine.common import atomic
from ...engine.common.errors import DiskFullError, Step1XError
from ...engine.common.notices import Notice, Words
from ...engine.common.version import VERSION
from ..tables.files import read_json
from ..tables.writing import json_bytes
from .journal import Journal
from .names import is_plain

FORMAT_VERSION = 1
MANIFEST, JOURNAL = "run.json", "rows.jsonl"
LOCK = ".step1x.lock"
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.tmp")
_NEW_FOLDER = Notice("runs.use_a_new_folder")


@contextmanager
def locked(root: Path, patience: float = 0) -> Iterator[None]:
    """The operating system releases the lock if the command is killed, so it never goes stale."""
    if root.exists() and not root.is_dir():
        raise Step1XError(Notice("runs.is_a_file", path=root))
    root.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(root / LOCK).acquire(timeout=patience)
    except filelock.Timeout:
        raise Step1XError(Notice("runs.locked", folder=root)) from None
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
        raise DiskFullError(Notice("runs.disk_full", folder=root)) from None


def inside(root: Path, relative: str) -> Path:
    parts = PurePosixPath(relative).parts
    if not parts or not all(map(is_plain, parts)):
        raise Step1XError(Notice("runs.not_a_plain_name", name=relative[:200], folder=root))
    return root.joinpath(*parts)


class Run:
    """A run's settings (the manifest, run.json) and the outcome of each row (the journal, rows.jsonl)."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: dict[str, Any] = {"version": FORMAT_VERSION, "settings": {}}
        if self.exists(folder):
            self.manifest = read_json(folder / MANIFEST)
            if not isinstance(self.manifest, dict) or not isinstance(self.manifest.get("settings"), dict):
                raise Step1XError(Notice("runs.foreign_manifest", file=folder / MANIFEST))
            if self.manifest.get("version") != FORMAT_VERSION:
                raise Step1XError(Notice("runs.newer_manifest", folder=folder))
        self.journal = Journal(folder / JOURNAL)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / MANIFEST).is_file()

    @property
    def settings(self) -> dict[str, Any]:
        return self.manifest["settings"]

    def note(self, **entries: Any) -> None:
        """Saves entries in the manifest without checking them. Use `hold_to` for anything that affects the results."""
        self.manifest |= entries | {"pack_version": VERSION}
        atomic.write_bytes(self.folder / MANIFEST, json_bytes(self.manifest))

    def hold_to(self, settings: Mapping[str, Any], remedy: Words = _NEW_FOLDER, has_results: bool = False) -> None:
        """Saves the settings, or raises an error if any finished row was made with different ones."""
        new = json.loads(json.dumps(settings))
        changes = [
            change for key in new if key in self.settings for change in _changes(key, self.settings[key], new[key])
        ]
        if changes and (has_results or any(record.error is None for record in self.journal)):
            shown = reduce(lambda first, second: Notice("runs.changes", first=first, second=second), changes[:8])
            raise Step1XError(Notice("runs.other_settings", folder=self.folder, changes=shown, remedy=remedy))
        self.note(settings=self.settings | new)


def _changes(name: str, old: Any, new: Any) -> Iterator[Notice]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{name}.{key}", old.get(key), new.get(key))
    elif old != new:
        yield Notice("runs.change", name=name, before=_shown(old), after=_shown(new))


def _shown(value: Any) -> Words:
    return Notice("runs.not_set") if value is None else json.dumps(value, ensure_ascii=False)[:80]
