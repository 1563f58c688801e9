"""Downloads from inside a node: asking first, and showing the bytes, the rate and the time left."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import comfy.model_management
import comfy.utils
from comfy_execution.utils import get_executing_context

from ...engine.common.errors import Step1XError
from ...engine.hub import texts
from ...engine.hub.catalogue import Item
from ...engine.hub.meter import DownloadMeter
from ..common import running_server, texts_folder
from . import agreement

if TYPE_CHECKING:  # the modules that download are imported late, so that ComfyUI starts faster
    from ...engine.hub.download import Folders, Progress
    from ...engine.hub.transfer import Delivery

check_cancel = comfy.model_management.throw_exception_if_processing_interrupted
_SHOWN_EVERY = 0.5  # seconds


def download_items(
    title: str, items: Sequence[Item], folders: "Folders", prompts: Sequence[texts.PublishedText], command: str = ""
) -> list[str]:
    """Download the missing files of `items` if the user agrees. Return warnings."""
    from ...engine.hub.download import missing
    from ...engine.hub.stream import waiting_for

    deliveries = waiting_for(lambda: [each for item in items for each in missing(item, folders)], check_cancel)
    return download_if_agreed(title, deliveries, prompts, command)


def download_if_agreed(
    title: str,
    deliveries: Sequence["Delivery"],
    prompts: Sequence[texts.PublishedText],
    command: str = "",
    notes: Sequence[str] = (),
) -> list[str]:
    """Return warnings. `command` makes the same download, for a run that was not queued from the editor."""
    from ...engine.hub.download import check_space, deliver
    from ...engine.hub.stream import waiting_for

    if not deliveries:
        return []
    check_space(deliveries)
    question = _question(title, deliveries)
    answer = agreement.ask(question | {"notes": list(notes)})
    if answer == "no":
        raise comfy.model_management.InterruptProcessingException
    if answer == "nobody":
        files = "; ".join(f"{each['name']} in {each['folder']}" for each in question["files"])
        raise Step1XError(
            f"{title} needs a download of {question['download'] / 1e9:.1f} GB ({files}). "
            f"Run this workflow in ComfyUI's editor and agree there{f', or run `{command}`' if command else ''}."
        )
    warnings = []
    for text in prompts:
        try:
            waiting_for(partial(texts.load, text, texts_folder()), check_cancel)
        except Step1XError as error:  # they come from another host, which is no reason to go without the weights
            warnings.append(str(error))
    with showing_progress(title) as progress:
        deliver(deliveries, progress)
    return warnings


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
        "title": title,
        "files": files,
        "download": sum(each.size - each.received for each in deliveries),
        "converts": any(each.size != each.size_on_disk for each in deliveries),
    }


@contextmanager
def showing_progress(title: str) -> Iterator["Progress"]:
    bar, shown_at, send = comfy.utils.ProgressBar(1), 0.0, _sender(title)
    with DownloadMeter() as meter:

        def progress(file: str, done: int, total: int) -> None:
            nonlocal shown_at
            check_cancel()
            meter(file, done, total)
            if total and time.monotonic() - shown_at > _SHOWN_EVERY:
                shown_at = time.monotonic()
                bar.update_absolute(done, total)
                send({"file": file, "done": done, "total": total, "rate": meter.rate})

        try:
            yield progress
        finally:
            send({"ended": True})


def _sender(title: str) -> Callable[[dict[str, Any]], None]:
    server, running = running_server(), get_executing_context()

    def send(state: dict[str, Any]) -> None:
        if server and running:
            state |= {"title": title, "prompt_id": running.prompt_id}
            server.send_sync("step1x.download", state, server.client_id)

    return send
