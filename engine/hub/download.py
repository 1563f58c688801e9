"""Download a release or a judge: work out what is missing, check that it fits, and fetch it."""

import importlib.metadata
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.utils import build_hf_headers

from ..common.atomic import nearest_folder
from ..common.errors import Step1XError, first_line, pip_command
from . import texts
from .catalogue import Bundle, HubFile, Item, JudgeBundle
from .stream import waiting_for
from .transfer import Delivery, Transfer

Folders = Callable[[str], Sequence[Path]]
"""Maps a kind of model folder to the folders that are searched for it. New files go in the first one."""
Progress = Callable[[str, int, int], None]
"""A callback that receives the current file's name, the bytes downloaded so far and the total bytes.

The total is 0 until the hub has answered.
"""

_SPARE_BYTES = 256 * 2**20
_NOT_WEIGHTS = (".bin", ".pt", ".pth", ".ckpt", ".py")


class NoHubError(Step1XError):
    """The hub could not be reached, so nothing was checked or downloaded."""


def download(bundle: Bundle | JudgeBundle, folders: Folders, texts_folder: Path, progress: Progress) -> list[Path]:
    """Downloads the bundle's missing files, and returns their paths."""

    def prepare() -> list[Transfer]:
        if isinstance(bundle, JudgeBundle):
            check_transformers(bundle)
        for text in bundle.published_texts:  # first, because they are small and the weights are useless without them
            texts.load(text, texts_folder)
        return [transfer for item in bundle.items for transfer in missing(item, folders)]

    return deliver(waiting_for(prepare, partial(progress, "", 0, 0)), progress)


def deliver(deliveries: Sequence[Delivery], progress: Progress) -> list[Path]:
    check_space(deliveries)
    total, done = sum(each.size for each in deliveries), 0

    def report(name: str, before: int, received: int) -> None:
        progress(name, before + received, total)

    for each in deliveries:
        each.run(build_hf_headers(), partial(report, each.target.name, done))
        done += each.size
    return [each.target for each in deliveries]


def check_transformers(bundle: JudgeBundle) -> None:
    installed, least = importlib.metadata.version("transformers"), ".".join(map(str, bundle.least_transformers))
    if tuple(map(int, installed.split(".")[:2])) < bundle.least_transformers:
        raise Step1XError(
            f"{bundle.model.name} needs transformers {least} or newer, and this is {installed}. "
            f"Choose another judge, or run: {pip_command(f'transformers>={least}')}"
        )


def missing(item: Item, folders: Folders) -> Iterator[Transfer]:
    """Yields a transfer for each of the item's files that is not on disk."""
    places = [folder / item.name for folder in folders(item.folder)]
    for transfer in published(item, next((place for place in places if place.exists()), places[0])):
        target = transfer.target
        if not target.exists():
            yield transfer
        elif target.stat().st_size != transfer.size:
            raise Step1XError(
                f"{target} has {target.stat().st_size:,} bytes and the published file has {transfer.size:,}, so it is "
                "incomplete or a different file. It was left as it is. Move it away and download again."
            )


def published(item: Item, home: Path) -> Iterator[Transfer]:
    """Asks the hub for the item's files. `home` is where the file, or the repository's folder, belongs."""
    listing = _listing(item.repository)
    if isinstance(item, HubFile):
        wanted = {file.rfilename: (file, home) for file in listing.siblings if file.rfilename == item.path}
    else:
        wanted = {
            file.rfilename: (file, home / file.rfilename)
            for file in listing.siblings
            if item.holds(file.rfilename) and _is_safe(file.rfilename)
        }
    if not wanted:
        raise Step1XError(f"{item.repository} no longer contains {item.name}. Update this node pack.")
    for path, (file, target) in wanted.items():
        url = huggingface_hub.hf_hub_url(item.repository, path, revision=listing.sha)
        size, sha256 = (file.size, file.lfs and file.lfs["sha256"]) if file.size is not None else _asked_of(url)
        yield Transfer(url, target, size, sha256)


def _asked_of(url: str) -> tuple[int, str | None]:
    """Asks for one file's size and SHA-256, because some mirrors list only names.

    A large file's ETag is its SHA-256.
    """
    with _asking(url):
        found = huggingface_hub.get_hf_file_metadata(url)
    if found.size is None:
        raise Step1XError(f"The hub does not say how large {url} is. Set HF_ENDPOINT to another mirror, or unset it.")
    return found.size, found.etag if re.fullmatch("[0-9a-f]{64}", found.etag or "") else None


def _is_safe(path: str) -> bool:
    return ".." not in PurePosixPath(path).parts and not {"\\", ":"} & {*path} and not path.endswith(_NOT_WEIGHTS)


def _listing(repository: str) -> Any:
    with _asking(repository):
        return huggingface_hub.HfApi().model_info(repository, files_metadata=True, timeout=30)


@contextmanager
def _asking(subject: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # huggingface_hub's exception types differ between versions
        raise NoHubError(
            f"Cannot ask {constants.ENDPOINT} about {subject} ({first_line(error)}). "
            "Check the connection, or set HF_ENDPOINT to a mirror."
        ) from None


def check_space(transfers: Sequence[Delivery]) -> None:
    needed: Counter[int] = Counter()
    places = {}
    for transfer in transfers:
        place = nearest_folder(transfer.target)
        places[place.stat().st_dev] = place
        needed[place.stat().st_dev] += (
            transfer.size_on_disk * (transfer.size - transfer.received) // max(transfer.size, 1)
        )
    for disk, size in needed.items():
        free = shutil.disk_usage(places[disk]).free
        if size + _SPARE_BYTES > free:
            raise Step1XError(
                f"The download needs {(size + _SPARE_BYTES) / 1e9:.1f} GB in {places[disk]}, and {free / 1e9:.1f} GB "
                "is free. Free some space, or make a larger disk the default in extra_model_paths.yaml."
            )
