"""The outcome of each row, in an append-only JSON Lines file. If a row has several lines, the last one counts."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...engine.common.notices import warn


@dataclass(frozen=True)
class Record:
    id: str
    stamp: str = ""
    """A hash of the row's inputs. When it changes, the row is done again."""
    fields: dict[str, Any] = field(default_factory=dict)
    """The row's fields from the dataset, such as its instruction and category."""
    values: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    error: str | None = None


class Journal:
    """Keeps only each row's file offset in RAM, and reads a record when it is asked for."""

    def __init__(self, file: Path) -> None:
        self.file, self._end = file, 0
        self._places: dict[str, int] = {}
        if file.is_file():
            self._index()

    def _index(self) -> None:
        with self.file.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                try:
                    self._places[_record(line).id] = self._end
                except (ValueError, TypeError):
                    if not line.endswith(b"\n"):
                        return  # a killed command left half a line, which the next `append` overwrites
                    if line.strip():
                        warn(f"Line {number} of {self.file} is damaged, so its row counts as not done.")
                self._end += len(line)

    def __len__(self) -> int:
        return len(self._places)

    def get(self, identity: str) -> Record | None:
        if identity not in self._places:
            return None
        with self.file.open("rb") as stream:
            stream.seek(self._places[identity])
            return _record(stream.readline())

    def __iter__(self) -> Iterator[Record]:
        """Records come sorted by id, so the order does not depend on which rows finished first."""
        return filter(None, map(self.get, sorted(self._places)))

    def append(self, record: Record) -> None:
        line = json.dumps(asdict(record), ensure_ascii=False, allow_nan=False).encode(errors="replace") + b"\n"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a+b") as stream:
            stream.truncate(self._end)
            stream.seek(max(0, self._end - 1))
            opening = b"\n" if self._end and stream.read(1) != b"\n" else b""
            stream.write(opening + line)
            stream.flush()
            os.fsync(stream.fileno())
        self._places[record.id] = self._end + len(opening)
        self._end += len(opening + line)


def _record(line: bytes) -> Record:
    record = Record(**json.loads(line))
    if not (isinstance(record.id, str) and isinstance(record.fields, dict) and isinstance(record.values, dict)):
        raise TypeError("not a record")
    return record
