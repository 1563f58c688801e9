"""Download a release or a judge: work out what is missing, check that it fits, and fetch it."""

import importlib.metadata
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import huggingface_hub
from huggingface_hub import constants
from packaging.version import Version

from ..common.atomic import nearest_folder
from ..common.errors import Step1XError, pip_command
from ..common.notices import Notice, note
from . import texts
from .catalogue import OLD_WEIGHTS, Bundle, HubFile, HubPipeline, Item, JudgeBundle
from .meter import DownloadMeter
from .network import explaining
from .outages import NoHubError, Outage, OutageError
from .partial import is_being_downloaded
from .stream import Value, waiting_for
from .transfer import Delivery, Transfer

Folders = Callable[[str], Sequence[Path]]
"""Maps a kind of model folder to the folders that are searched for it. New files go in the first one."""

_SPARE_BYTES = 256 * 2**20
_NOT_WEIGHTS = (".bin", ".pt", ".pth", ".ckpt", ".py")
_SETTINGS = ("config.json", "adapter_config.json")


def download(bundle: Bundle | JudgeBundle, folders: Folders, texts_folder: Path, meter: DownloadMeter) -> list[Path]:
    """Downloads the bundle's missing files, and returns their paths."""
    if isinstance(bundle, JudgeBundle):
        check_transformers(bundle)
    fetched = deliver(lacking(bundle.items, folders, meter), meter)
    fetch_texts(bundle.published_texts, texts_folder, meter, is_unattended=bool(fetched))
    return fetched


def lacking(items: Sequence[Item], folders: Folders, meter: DownloadMeter) -> list[Transfer]:
    """Asks the hub which files are missing. Someone who is offline and has the files is not made to wait for it."""

    def ask() -> list[Transfer]:
        return [transfer for item in items for transfer in missing(item, folders)]

    if not all(_seems_whole(item, folders) for item in items):
        return listed(ask, meter)
    try:
        return waiting_for(ask, partial(meter.progress, "", 0, 0))
    except NoHubError as error:
        note(Notice("downloads.not_compared", reason=error.reason))
        return []


def listed(ask: Callable[[], Value], meter: DownloadMeter) -> Value:
    """Makes a short call that needs the network, and waits out an outage."""
    outage = Outage(partial(meter.progress, "", 0, 0), meter.waiting)
    while True:
        try:
            return waiting_for(ask, outage.tick)
        except OutageError as error:
            outage.wait_after(error)


def _seems_whole(item: Item, folders: Folders) -> bool:
    home = _home(item, folders)
    if isinstance(item, HubFile):
        return home.exists()
    parts = [home / name for name in item.contents if name.endswith("/")]
    has_weights = all(
        any(folder.glob("*.safetensors")) or (folder / OLD_WEIGHTS).exists() for folder in parts or [home]
    )
    return has_weights and not is_being_downloaded(home, "**/*.part")


def deliver(deliveries: Sequence[Delivery], meter: DownloadMeter) -> list[Path]:
    check_space(deliveries)
    total, done = sum(each.size for each in deliveries), 0

    def report(name: str, before: int, received: int) -> None:
        meter.progress(name, before + received, total)

    for each in deliveries:
        each.run(partial(report, each.target.name, done), meter.waiting)
        done += each.size
    return [each.target for each in deliveries]


def fetch_texts(wanted: Sequence[texts.PublishedText], folder: Path, meter: DownloadMeter, is_unattended: bool) -> None:
    """Call this after the weights, which must not wait for the texts' host. It is blocked in some countries."""
    for text in wanted:
        if is_unattended:
            listed(partial(texts.load, text, folder), meter)
        else:
            waiting_for(partial(texts.load, text, folder), partial(meter.progress, "", 0, 0))


def check_transformers(bundle: JudgeBundle) -> None:
    installed, least = importlib.metadata.version("transformers"), ".".join(map(str, bundle.least_transformers))
    if Version(installed).release < bundle.least_transformers:
        name, command = bundle.model.name, pip_command(f"transformers>={least}")
        raise Step1XError(
            Notice("downloads.old_transformers", name=name, least=least, installed=installed, command=command)
        )


def missing(item: Item, folders: Folders) -> Iterator[Transfer]:
    """Yields a transfer for each of the item's files that is not on disk."""
    for transfer in published(item, _home(item, folders)):
        target = transfer.target
        if not target.exists():
            yield transfer
        elif target.stat().st_size != transfer.size:
            raise Step1XError(
                Notice("downloads.other_size", target=target, size=target.stat().st_size, published=transfer.size)
            )


def _home(item: Item, folders: Folders) -> Path:
    places = [folder / item.name for folder in folders(item.folder)]
    return next((place for place in places if place.exists()), places[0])


def published(item: Item, home: Path) -> Iterator[Transfer]:
    """Asks the hub for the item's files. `home` is where the file, or the repository's folder, belongs."""
    listing = _listing(item.repository)
    if isinstance(item, HubFile):
        wanted = {file.rfilename: (file, home) for file in listing.siblings if file.rfilename == item.path}
    else:
        # A folder is listed as a model once it has its settings, so those come last.
        files = sorted(listing.siblings, key=lambda file: file.rfilename in _SETTINGS)
        wanted = {file.rfilename: (file, home / file.rfilename) for file in files if _belongs(file.rfilename, item)}
        if "model.safetensors" in wanted:
            wanted.pop(OLD_WEIGHTS, None)
    if not wanted:
        raise Step1XError(Notice("downloads.gone", repository=item.repository, name=item.name))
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
        raise Step1XError(Notice("downloads.no_size", url=url))
    return found.size, found.etag if re.fullmatch("[0-9a-f]{64}", found.etag or "") else None


def _belongs(path: str, item: HubPipeline) -> bool:
    """Code and pickles are left out, unless the catalogue names that very file."""
    is_inside = ".." not in PurePosixPath(path).parts and not {"\\", ":"} & {*path}
    return path in item.contents or (item.holds(path) and is_inside and not path.endswith(_NOT_WEIGHTS))


def _listing(repository: str) -> Any:
    with _asking(repository):
        return huggingface_hub.HfApi().model_info(repository, files_metadata=True, timeout=30)


def _asking(subject: str) -> AbstractContextManager[None]:
    failed = Notice("downloads.cannot_ask", hub=constants.ENDPOINT, subject=subject)
    return explaining(constants.ENDPOINT, failed, Notice("downloads.check_connection"))


def disk_needed(delivery: Delivery) -> int:
    """The bytes of disk that the rest of the download takes."""
    return delivery.size_on_disk * (delivery.size - delivery.received) // max(delivery.size, 1)


def check_space(transfers: Sequence[Delivery]) -> None:
    needed: Counter[int] = Counter()
    places = {}
    for transfer in transfers:
        place = nearest_folder(transfer.target)
        places[place.stat().st_dev] = place
        needed[place.stat().st_dev] += disk_needed(transfer)
    for disk, size in needed.items():
        free = shutil.disk_usage(places[disk]).free
        if size + _SPARE_BYTES > free:
            raise Step1XError(
                Notice(
                    "downloads.no_space",
                    needed=(size + _SPARE_BYTES) / 1e9,
                    folder=places[disk],
                    free=free / 1e9,
                )
            )
