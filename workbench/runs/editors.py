"""Runs an image editor on a ComfyUI server, which stays up for the whole run."""

import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

from PIL import Image

from ...engine.common.errors import Step1XError
from ...engine.common.options import TURBO
from ...engine.imaging.files import from_png, to_png
from ..client.api import Graph, Server
from ..client.graphs import EditSettings, Models, edit_graph, encode_only
from ..client.messages import LoaderMessages
from ..client.weights import weights_in, weights_of
from .work import MODEL_FILES, RunError
from .workflow import Workflow

OpenServer = Callable[[], AbstractContextManager[tuple[Server, Models | None]]]


@dataclass(frozen=True)
class Request:
    source: Image.Image
    instruction: str
    seed: int
    mask: Image.Image | None = None
    subject: str = ""
    """Replaces {subject} in a workflow that has to find an object in the image."""


class Recipe(Protocol):
    def __call__(self, models: Any, request: Request, image: str, mask: str | None) -> Graph: ...


@dataclass(frozen=True)
class OurModel:
    settings: EditSettings

    def __call__(self, models: Models, request: Request, image: str, mask: str | None) -> Graph:
        return edit_graph(models, image, request.instruction, replace(self.settings, seed=request.seed), mask=mask)


@dataclass(frozen=True)
class AnyWorkflow:
    workflow: Workflow

    def __call__(self, models: None, request: Request, image: str, mask: str | None) -> Graph:
        return self.workflow.filled(image, request.instruction, request.seed, mask, request.subject)


class Editor:
    """An editor can be pickled and sent to another machine, but only before `start` is called."""

    _stack: ExitStack | None = None

    def __init__(self, open_server: OpenServer, recipe: Recipe) -> None:
        self._open_server, self._recipe = open_server, recipe
        self._loaders = LoaderMessages()

    def start(self) -> dict[str, Any]:
        self._stack, self._owner = ExitStack(), uuid.uuid4().hex
        self._server, self._models = self._stack.enter_context(self._open_server())
        if isinstance(self._recipe, AnyWorkflow):
            files = weights_in(self._server, self._recipe.workflow.graph)
        else:
            files = weights_of(self._server, self._models) if self._models else {}
        return ({"models": asdict(self._models)} if self._models else {}) | ({MODEL_FILES: files} if files else {})

    def stop(self) -> None:
        if self._stack:
            self._stack.close()

    def prepare(self, request: Request) -> None:
        """Encodes the request in advance. The encoder caches the result, so `edit` does not need to run the encoder."""
        settings = self._recipe.settings if isinstance(self._recipe, OurModel) else None
        if settings and not settings.choosing.rounds and settings.speed != TURBO:  # those two encode as they go
            self._server.run(encode_only(self._graph(request)[0]))

    def edit(self, request: Request) -> tuple[Image.Image, list[str]]:
        """Returns the image and any warnings. A private server that has died is restarted, once for each image."""
        try:
            return self._edit(request)
        except Step1XError as error:
            if self._server.is_up():
                raise
            if not self._server.log:
                raise RunError(f"{error} Finished rows are kept.") from None
        self.stop()
        try:
            self.start()
        except Step1XError as error:
            raise RunError(str(error)) from None
        return self._edit(request)

    def _graph(self, request: Request) -> tuple[Graph, list[str]]:
        image = self._server.upload(to_png(request.source), self._owner)
        mask = self._server.upload(to_png(request.mask.convert("RGB")), self._owner) if request.mask else None
        return self._recipe(self._models, request, image, mask), [image, *filter(None, [mask])]

    def _edit(self, request: Request) -> tuple[Image.Image, list[str]]:
        graph, uploads = self._graph(request)
        # Without a unique input, ComfyUI would answer a repeated workflow from its cache, with a file we have deleted.
        graph["result"]["inputs"]["step1x_call"] = uuid.uuid4().hex
        result = self._server.run(graph, allows_calls=isinstance(self._recipe, OurModel))
        self._loaders.print_once(graph, result)
        files = result.outputs.get("result", {}).get("images", [])
        if len(files) != 1:
            raise Step1XError(f"The workflow gave {len(files)} images for one row. Change it to give exactly one.")
        picture = from_png(self._server.fetch(files[0]))
        self._server.discard([files[0]["filename"], *uploads])
        self._server.tidy()
        return picture, list(dict.fromkeys(result.warnings))
