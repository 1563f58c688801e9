"""Download a checkpoint and quantise it as it arrives, so that the original never takes space on the disk.

The result is the file that `step1x quantize` writes. Until the hub's checksums are confirmed, it lies in a `.part`
folder, with the originals' headers and a record of how far the download has come. The record is saved after each
tensor, so a download that is resumed repeats one tensor at most.

The original cannot be read again for its checksum, and hashlib cannot save a sum half-way. So a shard's sum lasts only
as long as this process. One that another process began is finished without it, and the user is told.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic import BaseModel, ValidationError
from torch import Tensor

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash
from ...engine.common.notices import Notice, warn
from ...engine.hub.outages import Waiting
from ...engine.hub.stream import chunks
from ...engine.hub.transfer import Transfer, damaged, put_in_place, writing
from ..marks import MAX_HEADER, header_bytes, marks, without_version
from ..quantization.write_file import QuantisedFile
from ..tensor_files import FileLayout, bytes_of, empty_tensor

# The size of a published part in 8 bits, as a share of its original size. Its other layers stay in 16 bits.
_SHARES = {"transformer": 0.53, "text_encoder": 0.61}


class _Record(BaseModel):
    version: Literal[1] = 1
    shard: int = 0
    position: int = 0
    """How many bytes of that shard have been converted."""
    unchecked: set[int] = set()
    """The shards that were continued without their checksum."""


_sums: dict[Path, tuple[int, int, Any]] = {}
"""For each unfinished download of this process: its record's shard and position, and the SHA-256 up to there."""


@dataclass(frozen=True)
class Conversion:
    shards: tuple[Transfer, ...]
    """The published files. They are not saved at their own targets."""
    target: Path
    component: str
    weight_format: str
    encoders_release: str | None = None

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards)

    @property
    def size_on_disk(self) -> int:
        """An estimate, because the exact size is only known once the headers have been downloaded."""
        return int(self.size * _SHARES[self.component])

    @property
    def partial(self) -> Path:
        versions = short_hash(*(shard.sha256 or str(shard.size) for shard in self.shards))
        return self.target.with_name(f"{self.target.name}.{versions[:12]}.part")

    @property
    def received(self) -> int:
        record = _record_in(self.partial)
        return sum(shard.size for shard in self.shards[: record.shard]) + record.position

    @property
    def doubts(self) -> list[Notice]:
        return self._doubts_for(_record_in(self.partial))

    def _doubts_for(self, record: _Record) -> list[Notice]:
        doubts = [doubt for shard in self.shards for doubt in shard.doubts]
        if record.unchecked or _sum_at(self.partial, record) is None:
            doubts.append(Notice("releases.not_verified", name=self.target.name))
        return doubts

    def run(self, progress: Callable[[int], None], waiting: Waiting) -> None:
        with writing(self.target):
            self.partial.mkdir(exist_ok=True)
            try:
                record = _Run(self, progress, waiting).convert()
            except _DamagedError:
                shutil.rmtree(self.partial)
                raise damaged(self.target) from None
            put_in_place(self.partial / "converted", self.target)
            shutil.rmtree(self.partial)
        warn(*self._doubts_for(record))


class _DamagedError(Exception):
    pass


def _record_in(folder: Path) -> _Record:
    try:
        record = _Record.model_validate_json((folder / "record.json").read_bytes())
    except (OSError, ValidationError):
        return _Record()
    return record if (folder / "converted").is_file() else _Record()


def _sum_at(folder: Path, record: _Record) -> Any:
    """The SHA-256 of what the record's shard has brought so far, or None if this process does not know it."""
    if not record.position:
        return hashlib.sha256()
    shard, position, checksum = _sums.get(folder, (0, 0, None))
    return checksum.copy() if (shard, position) == (record.shard, record.position) else None


class _Reader:
    """Cuts a download into pieces of given sizes."""

    def __init__(self, arriving: Iterator[bytes], arrived: Callable[[bytes], None]) -> None:
        self._arriving, self._arrived, self._rest = arriving, arrived, b""

    def pieces(self, size: int) -> Iterator[bytes]:
        while size:
            chunk = self._rest or next(self._arriving, None)
            if chunk is None:
                raise _DamagedError
            piece, self._rest = chunk[:size], chunk[size:]
            size -= len(piece)
            self._arrived(piece)
            yield piece

    def tensor(self, entry: dict[str, Any]) -> Tensor:
        tensor = empty_tensor(entry, "cpu")
        free = memoryview(bytes_of(tensor))
        for piece in self.pieces(tensor.nbytes):
            free[: len(piece)] = piece
            free = free[len(piece) :]
        return tensor


class _Run:
    def __init__(self, job: Conversion, progress: Callable[[int], None], waiting: Waiting) -> None:
        self.job, self.progress, self.waiting = job, progress, waiting
        self.folder, self.done = job.partial, job.received
        self.report()
        self.starts = [self._start_of(number) for number in range(len(job.shards))]
        self.shards = [_entries(start, shard.size) for start, shard in zip(self.starts, job.shards, strict=True)]
        entries = {key: entry for shard in self.shards for key, entry in shard.items()}
        try:
            self.plan = QuantisedFile(entries, job.shards[0].target.name, job.component, job.weight_format)
            self.layout = FileLayout(self.plan.placeholders(), marks(job.encoders_release))
        except Step1XError:
            shutil.rmtree(self.folder)  # or a damaged header would be used again
            raise
        self.order = {key: place for place, key in enumerate(key for shard in self.shards for key in _arrival(shard))}
        self.used_by = {part: key for key, recipe in self.plan.recipes.items() for part in recipe.parts}

    def report(self) -> None:
        self.progress(self.done)

    def convert(self) -> _Record:
        job, record, output = self.job, _record_in(self.folder), self.folder / "converted"
        atomic.check_space(job.target, self.layout.size * (job.size - self.done) // job.size)
        if self.done and without_version(begun := header_bytes(output)) == without_version(self.layout.header):
            self.layout.header = begun  # it may name another version, and its length has fixed where the tensors are
        else:  # nothing has been written, or another version of this pack laid the file out differently
            record, self.done = _Record(), 0
            (self.folder / "record.json").unlink(missing_ok=True)  # it would claim tensors that the new file lacks
        with output.open("r+b" if self.done else "wb") as file:
            file.write(self.layout.header)
            while record.shard < len(job.shards):
                self._convert_shard(record, file)
                record = _Record(shard=record.shard + 1, unchecked=record.unchecked)
                self._save(record)
        return record

    def _save(self, record: _Record) -> None:
        atomic.write_bytes(self.folder / "record.json", record.model_dump_json().encode())

    def _convert_shard(self, record: _Record, file: BinaryIO) -> None:
        shard, start, entries = self.job.shards[record.shard], self.starts[record.shard], self.shards[record.shard]
        if (checksum := _sum_at(self.folder, record)) is None:
            record.unchecked.add(record.shard)
            checksum = hashlib.sha256()

        def arrived(piece: bytes) -> None:
            checksum.update(piece)
            record.position += len(piece)
            self.done += len(piece)
            self.report()

        if not record.position:
            arrived(start)
        with closing(chunks(shard.url, record.position, shard.size, self.report, self.waiting)) as arriving:
            reader = _Reader(arriving, arrived)
            for key in _arrival(entries):
                if len(start) + entries[key]["data_offsets"][0] >= record.position:
                    used = self._take(key, reader.tensor(entries[key]), file)
                    self._save(record)
                    _sums[self.folder] = record.shard, record.position, checksum.copy()
                    for saved in used:
                        saved.unlink()
        if record.shard not in record.unchecked and shard.sha256 not in (None, checksum.hexdigest()):
            raise _DamagedError

    def _take(self, key: str, tensor: Tensor, file: BinaryIO) -> list[Path]:
        """Converts a tensor, or saves it until those that it is merged with arrive. Returns the saved ones it used."""
        if key not in self.used_by:
            return []
        others = {part: self._waiting(part) for part in self.plan.recipes[self.used_by[key]].parts if part != key}
        if any(self.order[part] > self.order[key] for part in others):
            atomic.write_bytes(self._waiting(key), bytes_of(tensor))
            return []

        def read(part: str) -> Tensor:
            if part == key:
                return tensor
            saved = empty_tensor(self.plan.entries[part], "cpu")
            memoryview(bytes_of(saved))[:] = others[part].read_bytes()
            return saved

        self.layout.write(file, self.plan.converted(read, [self.used_by[key]]))
        file.flush()
        os.fsync(file.fileno())
        return list(others.values())

    def _waiting(self, key: str) -> Path:
        return self.folder / f"tensor-{self.order[key]}"

    def _start_of(self, number: int) -> bytes:
        """Returns a shard's first bytes, up to the end of its header."""
        file, shard = self.folder / f"header-{number}", self.job.shards[number]
        if not file.is_file():
            with closing(chunks(shard.url, 0, shard.size, self.report, self.waiting)) as arriving:
                reader = _Reader(arriving, lambda _: self.report())
                start = b"".join(reader.pieces(8))
                if (length := int.from_bytes(start, "little")) > MAX_HEADER:
                    raise _DamagedError
                atomic.write_bytes(file, start + b"".join(reader.pieces(length)))
        return file.read_bytes()


def _entries(start: bytes, size: int) -> dict[str, Any]:
    """Reads a header, and checks that its tensors fill the file without a gap."""
    try:
        entries, end = {key: entry for key, entry in json.loads(start[8:]).items() if key != "__metadata__"}, 0
        for key in _arrival(entries):
            expected = [end, end := end + empty_tensor(entries[key], "meta").nbytes]
            if entries[key]["data_offsets"] != expected:
                raise _DamagedError
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError, Step1XError):
        raise _DamagedError from None
    if len(start) + end != size:
        raise _DamagedError
    return entries


def _arrival(entries: dict[str, Any]) -> list[str]:
    return sorted(entries, key=lambda key: entries[key]["data_offsets"])
