"""Downloads one file, with cancelling, resuming and a checksum.

huggingface_hub's own downloader cannot be stopped from a node, and reports progress differently in each version that
ComfyUI allows. So huggingface_hub only supplies URLs, tokens and file listings, and this module transfers the bytes.
"""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import filelock
import requests

from ..common.errors import Step1XError

_CHUNK = 2**20
_TIMEOUT = 60
_ATTEMPTS = 4  # give up after this many attempts in a row bring no new bytes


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


def fetch(transfer: Transfer, headers: dict[str, str], progress: Callable[[int], None]) -> None:
    """`progress` receives the byte count so far. If it raises, the transfer stops and can be resumed later."""
    target = transfer.target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(target.with_name(f".{target.name}.lock"), timeout=0):
            _complete(transfer, headers, progress)
            _verify(transfer, progress)
            transfer.partial.replace(target)
    except filelock.Timeout:
        raise Step1XError(f"{target.name} is already being downloaded. Wait for that to finish.") from None
    except OSError as error:
        raise Step1XError(
            f"Cannot write {target}: {error.strerror}. Fix that and download again; it will resume."
        ) from None


def _complete(transfer: Transfer, headers: dict[str, str], progress: Callable[[int], None]) -> None:
    transfer.partial.touch()
    furthest, failures = transfer.received, 0
    while transfer.received < transfer.size:
        reason = "the connection closed early"
        try:
            _stream(transfer, headers, progress)
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            reason = f"HTTP {status}" if status else type(error).__name__
            if status in (401, 403, 404):
                raise Step1XError(
                    f"The hub refused {transfer.url} ({reason}). If it asks for a login, set HF_TOKEN."
                ) from None
        failures = 0 if transfer.received > furthest else failures + 1
        furthest = max(furthest, transfer.received)
        if failures == _ATTEMPTS:
            raise Step1XError(
                f"The download of {transfer.target.name} stopped: {reason}. Download again; it will resume."
            )
        time.sleep(0.5 * failures)


def _stream(transfer: Transfer, headers: dict[str, str], progress: Callable[[int], None]) -> None:
    headers = headers | {"Range": f"bytes={transfer.received}-", "Accept-Encoding": "identity"}
    with requests.get(transfer.url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        with transfer.partial.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_content(_CHUNK):
                file.write(chunk)
                if file.tell() > transfer.size:
                    return
                progress(file.tell())


def _verify(transfer: Transfer, progress: Callable[[int], None]) -> None:
    digest = hashlib.sha256()
    with transfer.partial.open("rb") as file:
        while chunk := file.read(16 * _CHUNK):
            digest.update(chunk)
            progress(transfer.size)
    if transfer.received != transfer.size or transfer.sha256 not in (None, digest.hexdigest()):
        transfer.partial.unlink()
        raise Step1XError(
            f"{transfer.target.name} arrived damaged: it does not match the hub's checksum. Download again."
        )
