"""Downloads from inside a node, which always asks first."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import comfy.model_management

from ...engine.common.errors import Step1XError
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
    from ...engine.hub.download import listed

    with DownloadPanel(title) as panel:
        return listed(ask_the_hub, panel)


def download_items(
    title: str, items: Sequence[Item], folders: "Folders", prompts: Sequence[texts.PublishedText], command: str = ""
) -> list[str]:
    """Download the missing files of `items` if the user agrees. Return warnings."""
    from ...engine.hub.download import missing

    deliveries = planned(title, lambda: [each for item in items for each in missing(item, folders)])
    return download_if_agreed(title, deliveries, prompts, command)


def download_if_agreed(
    title: str,
    deliveries: Sequence["Delivery"],
    prompts: Sequence[texts.PublishedText],
    command: str = "",
    notes: Sequence[str] = (),
) -> list[str]:
    """Return warnings. `command` makes the same download, for a run that was not queued from the editor."""
    from ...engine.hub.download import check_space, deliver, fetch_texts

    if not deliveries:
        return []
    check_space(deliveries)
    question = _question(title, deliveries)
    question["notes"] = [*notes, *(doubt for each in deliveries for doubt in each.doubts)]
    if agreement.ask(question, "Nothing was downloaded.", check_cancel) == "nobody":
        files = "; ".join(f"{each['name']} in {each['folder']}" for each in question["files"])
        raise Step1XError(
            f"{title} needs a download of {question['download'] / 1e9:.1f} GB ({files}). "
            f"Run this workflow in ComfyUI's editor and agree there{f', or run `{command}`' if command else ''}."
        )
    with DownloadPanel(title) as panel:
        deliver(deliveries, panel)
        try:
            fetch_texts(prompts, texts_folder(), panel, is_unattended=True)
        except Step1XError as error:
            # The node that reads a text fetches it too, or says why it cannot. A warning here would be cached with the
            # loader's outputs, and repeated long after the text had arrived.
            logging.warning("Step1X-Edit: %s", error)
    return panel.said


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
