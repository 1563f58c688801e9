"""Downloads from inside a node, which always asks first."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import comfy.model_management

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, Words, in_every_language, listed, sentences
from ...engine.hub import texts
from ...engine.hub.catalogue import Item
from ..common import texts_folder
from . import agreement
from .download_panel import DownloadPanel

if TYPE_CHECKING:  # the modules that download are imported late, so that ComfyUI starts faster
    from ...engine.hub.download import Folders
    from ...engine.hub.transfer import Delivery

Value = TypeVar("Value")
check_cancel = comfy.model_management.throw_exception_if_processing_interrupted


def planned(title: str, ask_the_hub: Callable[[], Value]) -> Value:
    """Returns the call's result. If the hub is away, the panel shows the wait."""
    from ...engine.hub import download

    with DownloadPanel(title) as panel:
        return download.listed(ask_the_hub, panel)


def download_items(
    title: str, items: Sequence[Item], folders: "Folders", prompts: Sequence[texts.PublishedText], command: str = ""
) -> None:
    """Download the missing files of `items` if the user agrees."""
    from ...engine.hub.download import missing

    deliveries = planned(title, lambda: [each for item in items for each in missing(item, folders)])
    download_if_agreed(title, deliveries, prompts, command)


def download_if_agreed(
    title: str,
    deliveries: Sequence["Delivery"],
    prompts: Sequence[texts.PublishedText],
    command: str = "",
    notes: Sequence[Words] = (),
) -> None:
    """`command` makes the same download, for a run that was not queued from the editor."""
    from ...engine.hub.download import check_space, deliver, fetch_texts

    if not deliveries:
        return
    check_space(deliveries)
    question = _question(title, deliveries)
    doubts = (doubt for each in deliveries for doubt in each.doubts)
    question["notes"] = [in_every_language(each) for each in (*notes, *doubts)]
    if agreement.ask(question, Notice("downloads.declined"), check_cancel) == "nobody":
        files = listed(
            Notice("downloads.file_in", name=each["name"], folder=each["folder"]) for each in question["files"]
        )
        needed = Notice("downloads.needed", title=title, gigabytes=question["download"] / 1e9, files=files)
        remedy = Notice("downloads.agree_or_run", command=command) if command else Notice("downloads.agree")
        raise Step1XError(sentences(needed, remedy))
    with DownloadPanel(title) as panel:
        deliver(deliveries, panel)
        try:
            fetch_texts(prompts, texts_folder(), panel, is_unattended=True)
        except Step1XError as error:
            # The node that reads a text fetches it too, or says why it cannot. A warning here would be cached with the
            # loader's outputs, and repeated long after the text had arrived.
            logging.warning("Step1X-Edit: %s", error)


def _question(title: str, deliveries: Sequence["Delivery"]) -> dict[str, Any]:
    """Lists each file. A repository's many files are listed as their folder."""
    by_folder: dict[Path, list[Delivery]] = defaultdict(list)
    for each in deliveries:
        by_folder[each.target.parent].append(each)
    files = []
    for folder, inside in by_folder.items():
        place = inside[0].target if len(inside) == 1 else folder
        files.append({"name": place.name, "folder": str(place.parent), "size": sum(e.size_on_disk for e in inside)})
    return {
        "kind": "download",
        "title": title,
        "files": files,
        "download": sum(each.size - each.received for each in deliveries),
        "converts": any(each.size != each.size_on_disk for each in deliveries),
    }
