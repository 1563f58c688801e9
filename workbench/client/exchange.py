"""One image's way to a server and back: upload it, run the workflow, fetch the results, and leave nothing behind."""

import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Message
from ...engine.imaging.files import to_png
from .api import Graph, Listener, Result, Server
from .graphs import DRAWN_KEY, Request

Recipe = Callable[[Request, str, str | None], Graph]
"""Makes the workflow, given the names of the uploaded image and mask."""
Watch = Callable[[Graph], AbstractContextManager[Listener | None]]
"""Gives the listener for a workflow's run."""

_FETCHED = {"result": "images", "changed": "images", "latent": "latents"}
_LOADERS = ("Step1XLoadModel", "Step1XLoadEncoder", "Step1XLoadLoRA")


@dataclass(frozen=True)
class Reply:
    files: dict[str, bytes]
    """The file that each of the nodes "result", "changed" and "latent" gave, if the workflow has that node.

    With "changed" may come "drawn", the model's whole picture, whose alpha is 254 where a change was left out.
    """
    of_loaders: list[Message]
    """ComfyUI repeats these for every image."""
    outputs: Result
    """Those of the other nodes."""


def exchange(
    server: Server, request: Request, recipe: Recipe, watch: Watch | None = None, is_ours: bool = True
) -> Reply:
    """`is_ours` says that the workflow was made from the user's options, which agrees to its calls to a judge."""
    temporary = list[str]()
    try:
        temporary.append(image := server.upload(request.png, is_temporary=True))
        mask = server.upload(to_png(request.mask.convert("RGB")), is_temporary=True) if request.mask else None
        temporary += filter(None, [mask])
        graph = recipe(request, image, mask)
        wanted = [name for name in _FETCHED if name in graph and (is_ours or name == "result")]
        for name in wanted:  # or ComfyUI would answer a repeated workflow from its cache, with a file that is deleted
            graph[name]["inputs"]["step1x_call"] = uuid.uuid4().hex
        with watch(graph) if watch else nullcontext() as listener:
            outputs = server.run(graph, listener, allows_calls=is_ours).outputs
        files = {name: outputs.get(name, {}).get(_FETCHED[name], []) for name in wanted}
        files |= {"drawn": own} if (own := outputs.get("result", {}).get(DRAWN_KEY)) else {}
        temporary += (file["filename"] for own in files.values() for file in own)
        for own in (own for own in files.values() if len(own) != 1):
            raise Step1XError(f"The workflow gave {len(own)} images for one row. Change it to give exactly one.")
        fetched = {name: server.fetch(file) for name, (file,) in files.items()}
    finally:
        with suppress(Step1XError):  # the server may have gone, which the first error has said
            server.discard(temporary)
    loaders = {name: outputs[name] for name in graph if name in outputs and graph[name]["class_type"] in _LOADERS}
    others = {name: outputs[name] for name in [*graph, *outputs] if name in outputs and name not in loaders}
    return Reply(fetched, Result(loaders).messages, Result(others))
