"""Keeps the LoRA as it was at its best, and at the last few saves if they fit within a limit on disk space."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ....engine.common import atomic
from ....engine.common.notices import Notice

LAST = 3
_GB = 2**30


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    limit_gb: float
    each_bytes: int

    @property
    def room(self) -> int:
        """How many fit."""
        return int(self.limit_gb * _GB // self.each_bytes)

    @property
    def shortage(self) -> Notice | None:
        if not self.limit_gb or self.room > LAST:
            return None
        return Notice("training.few_checkpoints", count=self.room, usual=LAST + 1, gb=self.each_bytes / _GB)

    def file(self, step: int) -> Path:
        return self.folder / f"{step:07}.safetensors"

    def steps(self) -> set[int]:
        return {int(file.stem) for file in self.folder.glob("[0-9]" * 7 + ".safetensors")}

    def add(self, step: int, best: int | None, write: Callable[[Path], None]) -> None:
        """Writes the new one before it removes any, so that a full disk loses none."""
        saved = self.steps()
        latest = sorted({step, *(each for each in saved if each < step)}, reverse=True)
        needed = [each for each in latest if each == best]  # training ends by saving this one
        kept = list(dict.fromkeys([*needed, *latest[:LAST]]))[: max(self.room, len(needed))]
        if step in kept:
            write(self.file(step))
        for each in saved.difference(kept):
            try:
                self.file(each).unlink()
            except PermissionError:  # Windows, while the file is open; the next save tries again
                raise atomic.InUseError(Notice("training.checkpoint_in_use", file=self.file(each))) from None
