"""Downloads one file, with cancelling, resuming and a checksum.

huggingface_hub's own downloader cannot be stopped from a node, and reports progress differently in each version that
ComfyUI allows. So huggingface_hub supplies URLs, tokens, listings and connections, and this module writes the bytes.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import filelock

from ..common import atomic
from ..common.errors import Step1XError
from ..common.notices import Notice, warn
from .outages import Waiting
from .stream import chunks

_BLOCK = 2**24
_SCAN_SECONDS = 60  # an antivirus program can take this long over a file of many gigabytes
_WEIGHTS = (".safetensors", ".bin")


class Delivery(Protocol):
    """The download of one file to the user's disk."""

    @property
    def target(self) -> Path: ...

    @property
    def size(self) -> int:
        """The number of bytes to download."""

    @property
    def size_on_disk(self) -> int: ...

    @property
    def received(self) -> int:
        """How many of the bytes an earlier attempt has downloaded."""

    @property
    def doubts(self) -> list[Notice]:
        """Why the weights will not be compared with a checksum, if they are downloaded now."""

    def run(self, progress: Callable[[int], None], waiting: Waiting) -> None:
        """Warns of the `doubts` that came true.

        `progress` receives the byte count so far. If a callback raises, the download stops and can be resumed later.
        """


@dataclass(frozen=True)
class Transfer:
    url: str
    target: Path
    size: int
    sha256: str | None

    @property
    def partial(self) -> Path:
        # The name includes the checksum, so that a partial download is not reused if the file has changed on the hub.
        return self.target.with_name(f"{self.target.name}.{(self.sha256 or str(self.size))[:12]}.part")

    @property
    def received(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    @property
    def size_on_disk(self) -> int:
        return self.size

    @property
    def doubts(self) -> list[Notice]:
        if self.sha256 or self.target.suffix not in _WEIGHTS:  # the hub has no SHA-256 for small text files
            return []
        return [Notice("downloads.no_checksum", name=self.target.name)]

    def run(self, progress: Callable[[int], None], waiting: Waiting) -> None:
        with writing(self.target):
            with self.partial.open("ab") as file:

                def report() -> None:
                    progress(file.tell())

                report()
                with closing(chunks(self.url, file.tell(), self.size, report, waiting)) as arriving:
                    for chunk in arriving:
                        file.write(chunk)
                        report()
            _verify(self, progress)
            put_in_place(self.partial, self.target)
        warn(*self.doubts)


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Keeps other downloads away from `target`, and explains the errors of writing it."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(target.with_name(f".{target.name}.lock"), timeout=0):
            yield
    except filelock.Timeout:
        raise Step1XError(Notice("downloads.under_way", name=target.name)) from None
    except OSError as error:
        raise Step1XError(Notice("downloads.cannot_write", target=target, reason=error.strerror)) from None


def put_in_place(finished: Path, target: Path) -> None:
    if target.exists():
        raise Step1XError(Notice("downloads.appeared", target=target))
    atomic.rename(finished, target, _SCAN_SECONDS)


def damaged(target: Path) -> Step1XError:
    return Step1XError(Notice("downloads.damaged", name=target.name))


def _verify(transfer: Transfer, progress: Callable[[int], None]) -> None:
    digest = hashlib.sha256()
    with transfer.partial.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
            progress(transfer.size)
    if transfer.received != transfer.size or transfer.sha256 not in (None, digest.hexdigest()):
        transfer.partial.unlink()
        raise damaged(transfer.target)
